"""Cross-products by the law of cosines, for CPython before 3.12.

Those versions have one compiled loop over two vectors, `math.dist`, which takes a quarter of the
time of a dot product. If d is the distance between the unit vectors along a and b, then

    a·b = ‖a‖·‖b‖·(1 - d²/2).

Like a sum of products, this is off by a few roundings of ‖a‖·‖b‖.

>>> [[round(x, 12) for x in column] for column in by_cosines([[3.0, 4.0]], [[1.0, 2.0]], None)]
[[25.0], [11.0]]
"""

from __future__ import annotations

import math
import sys

from ..reference.arithmetic import multiply
from ..reference.matrices import cross_products, transposed_times
from .records import Floats, Matrix, Vector

SLOW_DOT = sys.implementation.name == "cpython" and not hasattr(math, "sumprod")
#: With fewer rows or columns, making the unit vectors costs more than it saves.
LEAST_ROWS, LEAST_COLUMNS = 100, 5


def quick_products(Z: Matrix, Y: Matrix, w: Vector | None) -> Floats:
    """The columns of ZᵀWZ and then of ZᵀWY, in whichever way is quicker."""
    large = len(Z) >= LEAST_COLUMNS and len(Z[0]) >= LEAST_ROWS
    if SLOW_DOT and large and (not w or min(w) >= 0):
        return by_cosines(Z, Y, w)
    return cross_products(Z, w) + [transposed_times(Z, multiply(w, y) if w else y) for y in Y]


def by_cosines(Z: Matrix, Y: Matrix, w: Vector | None) -> Floats:
    p, columns = len(Z), [*Z, *Y]
    if w:
        roots = list(map(math.sqrt, w))
        columns = [multiply(roots, z) for z in columns]
    lengths = [math.hypot(*z) for z in columns]
    units = [tuple([x / size for x in z] if size else z) for z, size in zip(columns, lengths)]

    def product(j: int, k: int) -> float:
        d = math.dist(units[j], units[k])
        return lengths[j] * lengths[k] * (1 - d * d / 2)

    lower = [[product(j, k) for k in range(min(j + 1, p))] for j in range(len(columns))]
    return [row + [below[j] for below in lower[j + 1 : p]] for j, row in enumerate(lower)]
