"""The residuals of the training rows, and their influence: see `reference.influence`.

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
    """y - Z·u for each target, in the scale of the basis. If u needed double-double, they do."""
    targets = range(len(data.Y))
    high = [[-x for x in u.high[t]] + [float(k == t) for k in targets] for t in targets]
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
    """Each row's leverage, studentized residual and Cook's distance. `norms` are zᵀA⁻¹z."""
    ones, rows = [1.0] * len(residuals), []
    for r, v, norm, w_i in zip(residuals, variances or ones, norms, w or ones):
        h = w_i * v * norm
        z = standardized_residual(w_i, r, v, s, h)
        rows.append((h, studentized_residual(z, df), cooks_distance(z, h, parameters)))
    return [list(column) for column in zip(*rows)]
