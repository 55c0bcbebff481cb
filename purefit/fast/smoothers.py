"""The twins of the smoothers' loops."""

from __future__ import annotations

import math

from .buffers import DOUBLES, new
from .checks import (
    agree,
    indices,
    number,
    optional,
    packed,
    packed_rows,
    require,
    twin,
    vector,
    whole,
)
from .library import c, ffi
from .work import check, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.local import Smoother
    from ..numerics.records import Matrix, Vector
    from ..numerics.rotations import Triangle
    from .checks import Sizes


def smoother(size: Sizes, value: Smoother) -> Any:
    data, degree = packed_rows(size, value.data), whole(0)(size, value.degree)
    require(size["n"] and size["m"] and degree <= 2, "the smoother")
    agree(size, "p", math.comb(size["m"] + degree, degree))
    return data, degree, vector("p")(size, value.held)


@twin(
    smoother=smoother,
    tau=vector("m"),
    queries=packed("k", "m"),
    left_out=optional(indices("k", "n")),
    reach=number,
    floor=number,
)
def local_fits(
    size: Sizes, smoother: Any, tau: Any, queries: Any, left_out: Any, reach: float, floor: float
) -> Matrix:
    cost = 300 + size["n"] * (0.3 + (size["p"] + size["t"]) ** 2 / 30)
    return fill(
        c.local_fits,
        (*smoother, tau, queries.c, left_out, reach, floor),
        size["k"],
        size["t"] + 2,
        cost,
        1,
    )


@twin(
    data=packed_rows,
    degree=whole(0),
    tau=vector("m"),
    unit=vector("m"),
    q=vector("m"),
    rows=lambda size, value: value,
    left_out=whole(-1),
)
def rotate_rows(
    size: Sizes, data: Any, degree: int, tau: Any, unit: Any, q: Any, rows: range, left_out: int
) -> Triangle:
    from ..numerics.rotations import Triangle

    require(0 <= rows.start < rows.stop <= size["n"] and degree <= 2, "the rows")
    p = math.comb(size["m"] + degree, degree)
    width = p + size["t"]
    found, pivots, depth = new("ptrdiff_t[]", p + 2), new(DOUBLES, p * width), new("double *")
    check(
        c.rotate_rows(
            data, degree, tau, unit, q, rows.start, rows.stop, left_out, found, pivots, depth
        )
    )
    pivot_rows = [ffi.unpack(pivots + k * width, width) for k in range(found[1])]
    return Triangle(found[0], ffi.unpack(found + 2, found[1]), pivot_rows, depth[0])


@twin(x=vector("n"), y=vector("n"), w=vector("n"), k=whole(1, "n"), queries=vector("q"))
def lowess_fits(size: Sizes, x: Any, y: Any, w: Any, k: int, queries: Any) -> Vector:
    return fill(c.lowess_fits, (x, y, w, size["n"], k, queries), size["q"], 1, 50 + k / 5, 1)[0]
