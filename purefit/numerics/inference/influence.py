"""The residuals of the training rows, and their leverage, studentized residual and Cook's distance.

Z is the design matrix in the fit's basis, which shifts and scales the terms and the targets y so
that they lose fewer digits. z is one of its rows, and u are its coefficients. A is ZᵀWZ for the
weights W, or the Hessian of a generalised linear model. The formulas are in `reference.influence`.
A function marked `@kernel` has a twin in C.

>>> import math
>>> influence([0.5, -0.5], [0.25, 0.25], [2.0, 2.0], None, 1.0, math.inf, 1)[0]
[0.5, 0.5]
"""

from __future__ import annotations

from ...reference.influence import cooks_distance, standardized_residual, studentized_residual
from ..core.kernels import kernel
from ..core.records import Data, Matrix, Vector
from ..design.basis import Basis
from ..design.loops import Precise, combine, precise_combine


def scaled_residuals(data: Data, basis: Basis, u: Precise) -> Matrix:
    """y - Z·u for each target, in the scale of the basis.

    u is high + low. If the low parts are not all 0, the sums are taken to 32 digits.
    """
    # The targets follow the terms as columns, so a residual has the coefficients -u, and 1 for y.
    targets = range(len(data.Y))
    high = [[-x for x in u.high[t]] + [1.0 if k == t else 0.0 for k in targets] for t in targets]
    low = [[-x for x in u.low[t]] + [0.0 for _ in targets] for t in targets]
    if any(map(any, low)):
        return precise_combine(data, basis, Precise(high, low)).high
    return combine(data, basis, high)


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

    `variances` are those of a generalised linear model at each fitted mean, and w the weights; None
    stands for ones. `norms` are zᵀA⁻¹z. s is the residual standard error, on df degrees of freedom.
    """
    ones = [1.0] * len(residuals)
    rows = []
    for r, variance, norm, w_i in zip(residuals, variances or ones, norms, w or ones):
        leverage = w_i * variance * norm
        standardized = standardized_residual(w_i, r, variance, s, leverage)
        studentized = studentized_residual(standardized, df)
        rows.append((leverage, studentized, cooks_distance(standardized, leverage, parameters)))
    return [list(column) for column in zip(*rows)]
