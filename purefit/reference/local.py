"""Locally weighted regression: at each query q, a least-squares plane with the weights

    wᵢ = exp(-‖uᵢ‖²/2),    uᵢ = (xᵢ - q) / tau.

The query is at u = 0. So if the plane is written in u, its value there is its intercept.
"""

from __future__ import annotations

import math

from .arithmetic import dot, multiply
from .matrices import as_row, columns_and_weights, cross_products, gauss_jordan, transposed_times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector


def locally_weighted(X: Matrix, y: Vector, query: Vector, tau: float | Vector) -> float:
    """The value of the plane at the row `query`. `tau` is one number, or one for each feature.

    >>> round(locally_weighted([[0], [1], [2], [3]], [0, 1, 4, 9], [1.5], 0.5), 9)
    2.53597242
    """
    columns, ones = columns_and_weights(X, y, None)
    query = as_row(query)
    widths: Vector = tau if hasattr(tau, "__len__") else [tau] * len(columns)  # type: ignore[assignment]
    if not len(query) == len(widths) == len(columns) > 0 or not all(t > 0 for t in widths):
        raise ValueError("each feature needs a value in the query, and a tau above 0")
    U = scaled_offsets(columns, query, widths)
    w = gaussian_weights(squared_lengths(U))
    Z = [list(ones)] + U
    inverse = gauss_jordan(cross_products(Z, w))
    return dot(inverse[0], transposed_times(Z, multiply(w, y)))


def scaled_offsets(columns: Matrix, origin: Vector, units: Vector) -> list[list[float]]:
    """The columns (x - origin) / unit."""
    return [[(x_i - a) / unit for x_i in x] for x, a, unit in zip(columns, origin, units)]


def squared_lengths(U: Matrix) -> list[float]:
    """‖uᵢ‖² of each row."""
    squares = [0.0] * len(U[0])
    for u in U:
        squares = [square + u_i * u_i for square, u_i in zip(squares, u)]
    return squares


def gaussian_weights(squares: Vector) -> list[float]:
    """exp(-‖uᵢ‖²/2), divided by the greatest, so that they cannot all underflow."""
    least = min(squares)
    return [math.exp((least - square) / 2) for square in squares]
