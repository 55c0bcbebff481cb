"""Least squares and ridge: minimise Σ wᵢ(yᵢ - c₀ - xᵢ·c)² + alpha·‖c‖².

The best intercept c₀ puts the fit through the means. With Z and t for X and y less their means,
the gradient in c vanishes where

    (ZᵀWZ + alpha·I)·c = ZᵀWt,    the normal equation.
"""

from __future__ import annotations

from .arithmetic import dot, multiply
from .matrices import (
    add_diagonal,
    as_row,
    centre,
    check_not_negative,
    columns_and_weights,
    cross_products,
    gauss_jordan,
    times,
    transposed_times,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector


def least_squares(
    X: Matrix, y: Vector, alpha: float = 0, weights: Vector | None = None
) -> list[float]:
    """[intercept, *coefficients]. It only adds, multiplies and divides: on Fractions it is exact.

    >>> least_squares([[1], [2], [3]], [3, 5, 7])
    [1.0, 2.0]
    """
    check_not_negative("alpha", alpha)
    columns, w = columns_and_weights(X, y, weights)
    Z, x_means = centre(columns, w)
    (t,), (y_mean,) = centre([y], w)
    A = add_diagonal(cross_products(Z, w), [alpha] * len(Z))
    c = times(gauss_jordan(A), transposed_times(Z, multiply(w, t)))
    return [y_mean - dot(x_means, c)] + c


def predict(coefficients: Vector, row: Vector | float) -> float:
    """intercept + row·coefficients, for the [intercept, *coefficients] of any fit.

    >>> predict([1.0, 2.0], [10]), predict([1.0, 2.0], 10)
    (21.0, 21.0)
    """
    x = as_row(row)
    if len(x) != len(coefficients) - 1:
        raise ValueError("the row needs a number for each coefficient but the intercept")
    return coefficients[0] + dot(coefficients[1:], x)


def held_out_residual(residual: float, one_minus_leverage: float) -> float:
    """What a row's residual would be if the fit were made without that row: rᵢ / (1 - hᵢ).

    The leverage is hᵢ = wᵢ/Σw + wᵢ·zᵢᵀA⁻¹zᵢ, with A the matrix of the normal equation. So one fit
    gives the leave-one-out error, by which `Ridge("auto")` chooses alpha.
    """
    return residual / one_minus_leverage
