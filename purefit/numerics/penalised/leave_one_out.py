"""Ridge's exact leave-one-out errors, for many values of alpha in one pass over the rows.

If row i has the residual rᵢ and the leverage hᵢ, a fit without it would miss it by rᵢ / (1 - hᵢ).

Let the centred design have the singular values σₖ, and the left singular vectors Uₖ, which are
orthonormal under the weights w. The target's projection on Uₖ is pₖ = Σ wᵢ·Uᵢₖ·yᵢ. Ridge takes the
share fₖ = alpha / (σₖ² + alpha) of that off the least-squares fit. So with rᵢ and hᵢ those of least
squares, ridge has

    the residual  rᵢ + Σ fₖ·pₖ·Uᵢₖ    and the leverage  hᵢ - wᵢ·Σ fₖ·Uᵢₖ².

The functions here take rows whose X holds the Uₖ, and whose Y holds each target's r. Both are
lists of columns.

A function marked `@kernel` has a twin in C.

>>> rows = Data(X=[[-0.5, -0.5, 0.5, 0.5]], Y=[[1.0, -1.0, 1.0, -1.0]], w=None, n=4)
>>> rows, one_minus_leverage = with_leverages(rows, intercept=True)
>>> shares, projections = [[0.0]], [[3.0]]  # Least squares itself misses each row by 2.
>>> leave_one_out(rows, one_minus_leverage, shares, projections)
([16.0], [64.0])
"""

from __future__ import annotations

from operator import add, truediv

from ...reference.arithmetic import dot, multiply, sumprod
from ...reference.matrices import transposed_times
from ..core.columns import least_or_nan, take, transpose
from ..core.kernels import kernel
from ..core.records import Data, Matrix, Vector
from ..design.basis import identity_basis
from ..design.loops import chunks, design_times

#: Found by subtraction, 1 - h has too few digits below this.
LEAST_DIFFERENCE = 1e-5


@kernel
def leave_one_out(
    data: Data, one_minus_leverage: Vector, shares: Matrix, projections: Matrix
) -> tuple[list[float], list[float]]:
    """Σ wᵢ·eᵢ and Σ wᵢ·eᵢ² for each alpha, where eᵢ is row i's squared leave-one-out error.

    `shares` has the vector f of each alpha, and `projections` the vector p of each target. The
    targets' squared errors are added.
    """
    sums, sums_of_squares = [0.0] * len(shares), [0.0] * len(shares)
    start = 0
    for chunk in chunks(data):
        w = chunk.weights()
        rows = list(zip(*chunk.X))
        weighted_squares = list(zip(*(multiply(multiply(w, u), u) for u in chunk.X)))
        complements = one_minus_leverage[start : start + chunk.n]
        start += chunk.n
        for a, f in enumerate(shares):
            # Ridge's 1 - h.
            divisors = list(map(add, complements, transposed_times(weighted_squares, f)))
            errors: Vector = ()
            for residuals, p in zip(chunk.Y, projections):
                ridge_residuals = map(add, residuals, transposed_times(rows, multiply(f, p)))
                misses = list(map(truediv, ridge_residuals, divisors))
                squares = multiply(misses, misses)
                errors = list(map(add, errors, squares)) if errors else squares
            weighted = multiply(w, errors) if chunk.w else errors
            sums[a] += sum(weighted)
            sums_of_squares[a] += sumprod(weighted, errors)
    return sums, sums_of_squares


def with_leverages(rows: Data, intercept: bool) -> tuple[Data, Vector]:
    """The rows, and 1 - h for each, with care where the fit all but passes through a row.

    There both r and 1 - h are differences that have lost their digits, so they are found anew. The
    hat matrix H, whose diagonal is h, is a projection. So hᵢ(1 - hᵢ) = Σ Hᵢₘ·Hₘᵢ and
    hᵢrᵢ = -Σ Hᵢₘrₘ over the other rows m, and those sums have no 1 to cancel.
    """
    constant = 1 / rows.total_weight() if intercept else 0.0  # The intercept's part of Hᵢₘ / wₘ.
    U = rows.without_targets()
    complements = complement_of_leverage(U, constant)
    if least_or_nan(complements) >= LEAST_DIFFERENCE:
        return rows, complements

    complements = list(complements)
    residuals = [list(r) for r in rows.Y]
    w = rows.weights()
    weighted_residuals = [multiply(w, r) for r in residuals]
    high = [i for i, complement in enumerate(complements) if complement < LEAST_DIFFERENCE]
    # For each row i of high leverage, Σₖ Uᵢₖ·Uₘₖ for every row m.
    products = design_times(U, identity_basis(len(rows.X)), transpose(take(rows.X, high)))
    for i, with_each_row in zip(high, products):
        hat = [x + constant for x in with_each_row]  # Hᵢₘ / wₘ.
        leverage = w[i] * hat[i]
        hat[i] = 0.0
        complements[i] = w[i] * dot(multiply(w, hat) if rows.w else hat, hat) / leverage
        for r, weighted in zip(residuals, weighted_residuals):
            r[i] = -dot(hat, weighted) / leverage
    return rows.replace(Y=residuals), complements


@kernel
def complement_of_leverage(rows: Data, constant: float) -> Vector:
    """1 - hᵢ for each row, as 1 - wᵢ·(constant + Σ Uᵢₖ²)."""
    return [1 - w * (constant + dot(row, row)) for w, row in zip(rows.weights(), zip(*rows.X))]
