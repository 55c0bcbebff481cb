"""The twins of the loops in numerics/core/columns.py."""

from __future__ import annotations

import math

from ..numerics.core.columns import FUNCTIONS, SAMPLE
from ..numerics.core.kernels import with_progress
from .buffers import DOUBLES, NOTHING, CMatrix, copied, new
from .checks import choice, indices, number, require, rows, table, twin, vector, whole
from .library import c, ffi
from .threads import pieces, share
from .work import check, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..numerics.core.columns import Ranges
    from ..numerics.core.records import Matrix, Vector
    from .checks import Sizes


@twin(data=rows, step=whole(1))
def ranges(size: Sizes, data: Any, step: int) -> Ranges:
    require(size["n"], "the rows")
    width, n, step = size["m"] + size["t"], size["n"], min(step, size["n"])
    spans, sample_step = pieces(n, width * 0.3 / step, 256 * step), -(-n // SAMPLE)
    if len(spans) == 1:
        out = new(DOUBLES, 3 * width)
        check(c.ranges(data, step, sample_step, 0, n, out))
        found = ffi.unpack(out, 3 * width)
        return found[:width], found[width : 2 * width], found[2 * width :]
    outs = [new(DOUBLES, 3 * width) for _ in spans]
    share(lambda k: check(c.ranges(data, step, sample_step, *spans[k], outs[k])), len(spans), 0.05)
    parts = list(zip(*[ffi.unpack(out, 3 * width) for out in outs]))
    low = [math.nan if any(map(math.isnan, part)) else min(part) for part in parts[:width]]
    return low, ffi.unpack(outs[0] + width, width), list(map(max, parts[2 * width :]))


@twin(keys=table("n", "m"))
def sort_order(size: Sizes, keys: CMatrix) -> Sequence[int]:
    require(size["m"], "the keys")
    n = size["n"]
    first_keys, order = new(DOUBLES, 2 * n), new("int64_t[]", 2 * n)
    for doublings in with_progress(range(max(n - 1, 1).bit_length()), 0.1):
        c.sort_order(keys.c, 1 << doublings, first_keys, order)
    return memoryview(ffi.buffer(order)).cast("q")[:n]


@twin(data=rows)
def complete_rows(size: Sizes, data: Any) -> Sequence[int]:
    require(size["m"], "the columns")
    numbers = new("int64_t[]", size["n"])
    return memoryview(ffi.buffer(numbers)).cast("q")[: c.complete_rows(data, numbers)]


def rows_of_table(size: Sizes, value: Sequence[int]) -> Any:
    """Of a table without columns, no row is read."""
    return indices("k", "n")(size, value if size["m"] else ())


@twin(columns=table("n", "m"), rows=rows_of_table)
def take(size: Sizes, columns: CMatrix, rows: Any) -> Matrix:
    return fill(c.take, (columns.c, rows, size["k"]), size["k"], size["m"], size["m"])


@twin(columns=table("n", "m"))
def transpose(size: Sizes, columns: CMatrix) -> Matrix:
    if not size["m"]:
        return NOTHING
    whole = copied(columns) if columns.c.columns else columns
    t = whole.c
    layout = t.base, t.width, t.rows, t.column_step, t.row_step, t.single
    return copied(CMatrix(whole, layout, False))


@twin(name=choice(*FUNCTIONS), column=vector("n"))
def apply_function(size: Sizes, name: int, column: Any) -> Vector:
    return fill(c.apply_function, (FUNCTIONS[name].encode(), column), size["n"], 1, 10)[0]


@twin(column=vector("n"), a=number, b=number, c=number)
def bends(size: Sizes, column: Any, *knots: float) -> Vector:
    return fill(c.bends, (column, *knots), size["n"], 1, 2)[0]


@twin(column=vector("n"))
def sum_of_logs(size: Sizes, column: Any) -> float:
    return float(c.sum_of_logs(column, size["n"]))
