"""One more row for least squares, in O(terms²): Givens rotations into a triangle.

A rotation of two rows changes no cross-product, and so no fit. It can be chosen to clear one entry.
So a table [Z, y] can be rotated into an upper triangle [R, t], and rows that are 0 but for y. The
squares of those add up to the RSS, and the coefficients solve

    R·b = t,    from the last row up.

Here R is a list of rows, each followed by its t for every target. A column whose pivot Rⱼⱼ is 0
depends on the earlier ones, and is passed over.

>>> R = [[3.0, 6.0]]  # The row x = 3, y = 6. Then x = 4, y = 13.
>>> left = rotate_in(R, [4.0, 13.0])
>>> [[round(x, 12) for x in row] for row in (R[0], left, back_substitute(R, 0))]
[[5.0, 14.0], [3.0], [2.8]]
"""

from __future__ import annotations

import math

from .arithmetic import dot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector


def rotate_in(R: list[list[float]], row: Vector) -> list[float]:
    """Add a row of terms and targets to R, in place. Return what is left of its targets."""
    z = list(row)
    for j, r in enumerate(R):
        if r[j] and z[j]:
            length = math.sqrt(r[j] * r[j] + z[j] * z[j])
            cos, sin = r[j] / length, z[j] / length
            for k in range(j, len(z)):
                r[k], z[k] = cos * r[k] + sin * z[k], cos * z[k] - sin * r[k]
    return z[len(R) :]


def back_substitute(R: Matrix, target: int) -> list[float]:
    """The coefficients b for this target."""
    p = len(R)
    b = [0.0] * p
    for j in range(p - 1, -1, -1):
        if R[j][j]:
            b[j] = (R[j][p + target] - dot(R[j][j + 1 : p], b[j + 1 :])) / R[j][j]
    return b
