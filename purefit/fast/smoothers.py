"""The twins of the smoothers' loops."""

from __future__ import annotations

import math

from .buffers import (
    DOUBLES,
    NULL,
    doubles,
    new,
    packed,
    packed_data_of,
    row_numbers,
    smoother_of,
    terms_of,
)
from .library import c
from .twins import twin, unpack
from .work import check, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.local import Rows, Smoother
    from ..numerics.records import Data, Matrix, Vector
    from ..numerics.rotations import Triangle
    from ..numerics.terms import Terms


@twin
def local_fits(
    smoother: Smoother, tau: Vector, queries: Matrix, left_out: Rows, reach: float, floor: float
) -> Matrix:
    held, rows = packed(queries), NULL if left_out is None else row_numbers(left_out)
    given = (smoother_of(smoother), doubles(tau), held.c, rows, reach, floor)
    data, terms = smoother.data, smoother.terms
    p, x = len(terms.products) + len(data.Y), data.X[0]
    seen = min(1.0, 2 * math.sqrt(reach) * tau[0] / (x[-1] - x[0] or 1.0)) if len(tau) == 1 else 1.0
    # Rows may crowd where the queries are, so never count on skipping more than nine in ten.
    cost = 300 + data.n * max(seen, 0.1) * (0.3 + p * p / 30)
    return fill(c.local_fits, given, held.rows, len(data.Y) + 2, cost, 1)


@twin
def rotate_rows(
    data: Data, terms: Terms, tau: Vector, unit: Vector, q: Vector, rows: range, left_out: int
) -> Triangle:
    from ..numerics.rotations import Triangle

    p = len(terms.products) + 1
    width = p + len(data.Y)
    found, pivots, depth = new("ptrdiff_t[]", p + 2), new(DOUBLES, p * width), new("double *")
    given = (packed_data_of(data), terms_of(terms), doubles(tau), doubles(unit), doubles(q))
    check(c.rotate_rows(*given, rows.start, rows.stop, left_out, found, pivots, depth))
    pivot_rows = [unpack(pivots + k * width, width) for k in range(found[1])]
    return Triangle(found[0], unpack(found + 2, found[1]), pivot_rows, depth[0])


@twin
def lowess_fits(x: Vector, y: Vector, w: Vector, k: int, queries: Vector) -> Vector:
    given = (doubles(x), doubles(y), doubles(w), len(x), k, doubles(queries))
    return fill(c.lowess_fits, given, len(queries), 1, 50 + k / 5, 1)[0]
