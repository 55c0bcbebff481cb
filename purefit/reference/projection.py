"""Least squares by modified Gram-Schmidt, for columns that may be dependent.

Each step takes one column, and subtracts from y and from the other columns their part along it.
What is left of y at the end is the residual. No coefficient is formed, so none can be huge.
"""

from __future__ import annotations

from .arithmetic import dot
from .matrices import add_multiple, norm

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector


def projected_out(Z: Matrix, roundings: Vector, y: Vector) -> tuple[Vector, float]:
    """The residuals of y on the columns Z, and how far the rounding of Z may have moved any.

    `roundings` has the length of each column's rounding error, above 0. The column that stands
    highest above its own goes next, and one that has fallen below it is dependent.

    >>> projected_out([[1, 1, 1, 1], [2, 2, 2, 2]], [1e-15, 2e-15], [1, 2, 3, 6])[0]
    [-2.0, -1.0, 0.0, 3.0]
    """
    columns, moved = list(zip(Z, roundings)), 0.0
    while columns:
        heights = [norm(z) / rounding for z, rounding in columns]
        height = max(heights)
        if height <= 1:
            break
        q, _ = columns.pop(heights.index(height))
        square = dot(q, q)
        moved += norm(y) / height
        y = add_multiple(y, -dot(q, y) / square, q)
        columns = [(add_multiple(z, -dot(q, z) / square, q), rounding) for z, rounding in columns]
    return y, moved
