"""Tables of numbers become columns of doubles for a backend.

Shapes and types are checked here. Whether the numbers are finite is left to the first pass of the
fit, which sees them all anyway; `refuse_non_finite` then says where the bad one is.
"""

from __future__ import annotations

import itertools
import math
import struct
import sys

from ..numerics.core.columns import full_ranges, least_or_nan
from ..numerics.core.records import Data, Record
from ..reference.errors import DataError
from .categories import Categorical
from .cells import missing_value, not_a_number, numpy_kind
from .containers import Block, PandasFrame, Table, open_table, place
from .dates import Dates
from .libraries import check_same_order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..backends import Backend
    from ..numerics.core.records import Matrix, Vector
    from .features import Schema

#: Numbers are converted this many at a time: they stay in the cache, and Ctrl-C acts in between.
BATCH = 5000
#: How a file spells a boolean, which to a model that was fitted in Python is a number.
TRUTHS = {"true": 1.0, "false": 0.0}
NOT_PACKED = (struct.error, OverflowError, TypeError)


class Input(Record):
    columns: Matrix
    rows: int
    names: list[str] | None
    flat: bool  # Whether it had one dimension.
    array: bool  # Whether it came from NumPy or a frame.
    labels: Any  # Of the rows: the index, if it came from pandas.
    schema: Schema | None  # Of the raw columns, if they were more than numbers.
    classes: Sequence[object] | None = None  # Of labels, sorted. The column has their numbers.


def read(backend: Backend, value: Any, what: str, wanted: list[str] | None = None) -> Input:
    """`what` names the argument. If it has named columns, the `wanted` ones are picked by name."""
    return borrow_array(backend, value) or numbers_of(
        backend, open_table(value, what, wanted), wanted
    )


def borrow_array(backend: Backend, value: Any) -> Input | None:
    """A short cut for a NumPy array of doubles, which saves a tenth of a one-row prediction."""
    if type(value) is not getattr(sys.modules.get("numpy"), "ndarray", None):
        return None
    is_doubles = value.dtype.char == "d" and value.dtype.isnative and value.flags.aligned
    if not (is_doubles and value.size and 0 < value.ndim < 3):
        return None
    return Input(backend.of_array(value), len(value), None, value.ndim == 1, True, None, None)


def is_single(value: object) -> bool:
    """Whether this is one number, and no sequence."""
    return hasattr(value, "__float__") and not getattr(value, "ndim", hasattr(value, "__len__"))


def read_beside(backend: Backend, value: Any, what: str, rows: int, labels: Any = None) -> Input:
    """One number for each row of X, whose `labels` are given. A single number serves for all."""
    given = read(backend, [value] * rows if is_single(value) else value, what)
    check_beside(given, what, rows, labels)
    return given


def check_beside(given: Input, what: str, rows: int, labels: Any) -> None:
    if not given.flat or given.rows != rows:
        shape = f"{given.rows} values" if given.flat else "two dimensions"
        raise DataError(f"{what} has {shape}, but needs one value for each of {rows} rows")
    check_same_order(given.labels, what, labels, "the other arguments")


def numbers_of(backend: Backend, table: Table, wanted: list[str] | None) -> Input:
    which = table.find(wanted) if table.names or wanted else None
    if which is None and isinstance(table, PandasFrame):
        table = table.whole() or table
    if which is None and isinstance(table, Block):
        columns, rows, names = of_block(backend, table), table.rows, table.names
    else:
        which = which or list(range(table.width))
        parts = [doubles(c, table, j) for j, c in zip(which, table.columns(which))]
        columns, rows = backend.of_columns(parts), len(parts[0])
        names = table.names and [table.names[j] for j in which]
    return Input(columns, rows, names, table.flat, table.array, table.index, None)


def of_block(backend: Backend, block: Block) -> Matrix:
    cells, width = block.cells, block.width
    if isinstance(cells, memoryview):
        return backend.of_rows(cells, width)
    if hasattr(cells, "dtype"):
        return backend.of_array(real_array(cells, block.what))
    if block.flat:
        return backend.of_rows(doubles(cells, block, 0), 1)  # type: ignore[arg-type]
    for j, cell in enumerate(cells[0]) if "numpy" in sys.modules else ():
        if type(cell) is not float:
            check_real(cell, block, j)
    pack, step = struct.Struct(f"{width}d").pack, 1 + BATCH // width
    packed, size = bytearray(8 * width * len(cells)), 8 * width
    try:
        for start in range(0, len(cells), step):
            batch = b"".join(itertools.starmap(pack, cells[start : start + step]))
            packed[size * start : size * start + len(batch)] = batch
    except NOT_PACKED:
        block.check_lengths()
        raise first_fault(cells, block, range(width)) from None
    return backend.of_rows(packed, width)


def real_array(array: Any, where: str) -> Any:
    """The array as aligned floats or doubles: itself, if it can be."""
    dtype = array.dtype
    if dtype.char in "df" and dtype.isnative and array.flags.aligned:
        return array
    if dtype.kind == "c":
        raise DataError(f"Complex data not supported: {where} must be real")
    if dtype.kind in "mM":
        raise DataError(f"{where} holds dates or durations, where numbers are due")
    return array.astype("d")


def doubles(column: Any, table: Table, j: int) -> Vector:
    """Column j of the table as contiguous doubles."""
    if isinstance(column, Dates):
        raise DataError(f"{table.place(j)} holds dates or durations, where numbers are due")
    if isinstance(column, Categorical):
        truths = [TRUTHS.get(str(value).lower(), value) for value in column.categories]
        column = (
            Categorical(column.codes, truths) if type(column) is Categorical else column
        ).cells()
    if isinstance(column, memoryview):
        return column
    if hasattr(column, "dtype"):
        if column.dtype.kind in "biufcmM":
            if column.dtype != "d" or column.strides != (8,) or column.data.format != "d":
                column = real_array(column, table.place(j)).astype("d", "C")
            return memoryview(column).cast("B").cast("d")
        column = column.tolist()
    check_real(column[0], table, j)
    packed = bytearray(8 * len(column))
    try:
        for start in range(0, len(column), BATCH):
            batch = column[start : start + BATCH]
            struct.pack_into(f"{len(batch)}d", packed, 8 * start, *batch)
    except NOT_PACKED:
        raise first_fault(list(zip(column)), table, [j]) from None
    return memoryview(packed).cast("d")


def check_real(cell: object, table: Table, j: int) -> None:
    """NumPy's complex numbers and dates would pass for real numbers."""
    if numpy_kind(cell) in "cmM":
        raise not_a_number(cell, table.place(j), 0)


def first_fault(rows: Sequence[Any], table: Table, which: Sequence[int]) -> Exception:
    for i, row in enumerate(rows):
        for j, cell in zip(which, row):
            try:
                struct.pack("d", cell)
            except NOT_PACKED:
                return not_a_number(cell, table.place(j), i)
    return DataError(f"{table.what} changed while it was read")


def refuse_non_finite(given: Input, what: str) -> None:
    """Raise an error for the first NaN or infinity, if there is one."""
    low = full_ranges(Data(given.columns, [], None, given.rows))[0]
    flaws = [
        next((i, j, x) for i, x in enumerate(given.columns[j]) if not math.isfinite(x))
        for j, least in enumerate(low)
        if not math.isfinite(least)
    ]
    if flaws:
        i, j, x = min(flaws)
        where = place(what, j, given.flat, given.names)
        if math.isnan(x):
            raise missing_value(f"{where} is NaN (missing or masked)", i) from None
        raise DataError(f"{where} is infinite", i) from None


def check_at_least(given: Input, name: str, least: float, reason: str) -> None:
    """Raise an error for the first value of a column that is below `least`, or is not finite."""
    if not least_or_nan(given.columns[0]) >= least:
        refuse_non_finite(given, name)
        row, value = next((i, x) for i, x in enumerate(given.columns[0]) if x < least)
        raise DataError(f"{name} is {value:g}, but {reason}", row)
