"""The residuals of the training rows, and their influence: see `reference.influence`.

>>> means, residuals, variances = responses([1.0, 0.0], [0.0, 0.0], False)
>>> influence(residuals, variances, [2.0, 2.0], None, 1.0, math.inf, 1)[0]
[0.5, 0.5]
"""

from __future__ import annotations

import math

from ..reference.influence import cooks_distance, standardized_residual, studentized_residual
from ..reference.logistic import binomial, sigmoid
from ..reference.poisson import poisson
from .algebra import weighted_sum
from .basis import Basis, identity_basis
from .coefficients import Predictor, predict
from .design import Precise, combine, moments, precise_combine
from .kernels import kernel
from .records import Data, Matrix, Vector


def scaled_residuals(data: Data, basis: Basis, u: Precise) -> Matrix:
    """y - Z·u for each target, in the scale of the basis. If u needed double-double, they do."""
    targets = range(len(data.Y))
    high = [[-x for x in u.high[t]] + [float(k == t) for k in targets] for t in targets]
    low = [[-x for x in u.low[t]] + [0.0 for _ in targets] for t in targets]
    if any(map(any, low)):
        return precise_combine(data, basis, Precise(high, low)).high
    return combine(data, basis, high)


def sums_of(column: Vector, w: Vector | None = None) -> tuple[float, float]:
    """Σ wᵢ·xᵢ and Σ wᵢ·xᵢ²."""
    (total,), (squares,) = moments(Data([column], [], w, len(column)), identity_basis(1))
    return total, squares


def responses_of(data: Data, f: Predictor, is_poisson: bool) -> Matrix:
    """`responses`, for rows whose second target, if they have one, is an offset."""
    (scores,) = predict(f, data.X, data.n)
    if len(data.Y) > 1:
        scores = weighted_sum([1.0, 1.0], [scores, data.Y[1]])
    return responses(data.Y[0], scores, is_poisson)


@kernel
def responses(y: Vector, scores: Vector, is_poisson: bool) -> Matrix:
    """The mean μ, the residual y - μ and the variance of each row: Poisson, or else binomial."""
    _, residuals, variances = map(list, zip(*map(poisson if is_poisson else binomial, y, scores)))
    if not is_poisson:
        return [list(map(sigmoid, scores)), residuals, variances]
    means = [score if math.isnan(score) else mean for score, mean in zip(scores, variances)]
    return [means, residuals, variances]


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
    """Each row's leverage, studentized residual and Cook's distance. `norms` are zᵀA⁻¹z."""
    ones, rows = [1.0] * len(residuals), []
    for r, v, norm, w_i in zip(residuals, variances or ones, norms, w or ones):
        h = w_i * v * norm
        z = standardized_residual(w_i, r, v, s, h)
        rows.append((h, studentized_residual(z, df), cooks_distance(z, h, parameters)))
    return [list(column) for column in zip(*rows)]
