"""Each row's leverage, studentized residual and Cook's distance; and Durbin and Watson's d.

Z is the design matrix, and z one of its rows. A is ZᵀWZ for the weights W, or the Hessian of a
generalised linear model. The formulas are in `reference.influence`.
A function marked `@kernel` has a twin in C.

>>> influence([0.5, -0.5], [0.25, 0.25], [2.0, 2.0], None, 1.0, math.inf, 1)[0]
[0.5, 0.5]
"""

from __future__ import annotations

import math

from ...reference.influence import cooks_distance, standardized_residual, studentized_residual
from ..core.algebra import squared_lengths, weighted_sum
from ..core.columns import extremes
from ..core.kernels import kernel
from ..core.records import Matrix, Vector


@kernel
def influence(
    residuals: Vector,
    variances: Vector | None,
    norms: Vector,
    w: Vector | None,
    s: float,
    df: float,
    parameters: int,
) -> Matrix:
    """Three columns: each row's leverage, studentized residual and Cook's distance.

    `variances` are the information of each row in a generalised linear model, and w the weights;
    None stands for ones. `norms` are zᵀA⁻¹z. s is the residual standard error, on df degrees of
    freedom.
    """
    ones = [1.0] * len(residuals)
    rows = []
    for r, variance, norm, w_i in zip(residuals, variances or ones, norms, w or ones):
        leverage = w_i * variance * norm
        standardized = standardized_residual(w_i, r, variance, s, leverage)
        studentized = studentized_residual(standardized, df)
        rows.append((leverage, studentized, cooks_distance(standardized, leverage, parameters)))
    return [list(column) for column in zip(*rows)]


def durbin_watson(residuals: Vector) -> float:
    """Σ (rᵢ - rᵢ₋₁)² / Σ rᵢ². It is near 2 if neighbouring rows are not correlated, and 0 if fully.

    >>> durbin_watson([1.0, -1.0, 1.0, -1.0])
    3.0
    """
    size = max(map(abs, extremes(residuals)))
    if len(residuals) < 2 or not 1e-300 < size < math.inf:
        return math.nan
    r = weighted_sum([1 / size], [residuals])  # Their squares must not overflow.
    steps = weighted_sum([1.0, -1.0], [r[1:], r[:-1]])
    return squared_lengths([steps])[0] / squared_lengths([r])[0]
