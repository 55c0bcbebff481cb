"""Cross-products by the law of cosines, for CPython before 3.12.

Those versions have one compiled loop over two vectors, `math.dist`, which takes a quarter of the
time of a dot product. If d is the distance between the unit vectors along a and b, then

    a·b = ‖a‖·‖b‖·(1 - d²/2).

Like a sum of products, this is off by a few roundings of ‖a‖·‖b‖.

>>> [[round(x, 12) for x in column] for column in by_cosines([[3.0, 4.0], [1.0, 2.0]], None)]
[[25.0, 11.0], [11.0, 5.0]]
"""

from __future__ import annotations

import math
import sys

from ..reference.arithmetic import multiply
from ..reference.matrices import cross_products
from .records import Floats, Matrix, Vector

SLOW_DOT = sys.implementation.name == "cpython" and not hasattr(math, "sumprod")
#: With fewer rows or columns, making the unit vectors costs more than it saves.
LEAST_ROWS, LEAST_COLUMNS = 100, 5


def quick_products(Z: Matrix, w: Vector | None) -> Floats:
    """ZᵀWZ, in whichever way is quicker."""
    large = len(Z) >= LEAST_COLUMNS and len(Z[0]) >= LEAST_ROWS
    if SLOW_DOT and large and (not w or min(w) >= 0):
        return by_cosines(Z, w)
    return cross_products(Z, w)


def by_cosines(Z: Matrix, w: Vector | None) -> Floats:
    if w:
        roots = list(map(math.sqrt, w))
        Z = [multiply(roots, z) for z in Z]
    lengths = [math.hypot(*z) for z in Z]
    units = [tuple([x / length for x in z] if length else z) for z, length in zip(Z, lengths)]
    A = [[0.0] * len(Z) for _ in Z]
    for j, u in enumerate(units):
        for k, v in enumerate(units[: j + 1]):
            d = math.dist(u, v)
            A[j][k] = A[k][j] = lengths[j] * lengths[k] * (1 - d * d / 2)
    return A
