"""Robust regression: `reference.m_estimation`, from the least-squares fit.

A function marked `@kernel` has a twin in C.

>>> from ..core.records import Data
>>> from ..design.terms import linear_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0, 5.0]], [[3.0, 5.0, 70.0, 9.0, 11.0]], None, 5)
>>> found = robust_fit(data, linear_terms(1, True), "huber", 1.345)
>>> [round(c, 12) for c in found.fit.predictor.coefficients[0]], found.scale
([1.0, 2.0], 0.0)
"""

from __future__ import annotations

from itertools import compress

from ...reference import m_estimation
from ...reference.cleveland import SUM_ERROR
from ..core.algebra import product, weighted_sum
from ..core.columns import ones
from ..core.kernels import kernel, with_progress
from ..core.records import Record
from ..design.loops import UNWEIGHTED, DoubleDouble, design
from ..linear.covariance import covariance_of
from ..linear.least_norm import fit_of
from .columns import equation_of, for_every_term, independent, sampled_deviation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Data, Matrix, Vector
    from ..design.coefficients import Fit
    from ..design.terms import Terms
    from ..linear.covariance import Covariance

psi_sums = kernel(m_estimation.psi_sums)


class RobustFit(Record):
    fit: Fit
    covariance: Covariance  # That of least squares. Its basis may have scaled y.
    scale: float  # In the units of that basis.
    rounding: float  # A residual within this is 0.
    psi_sums: Vector  # For the standard errors. It is empty if the scale is 0.
    steps: int


@kernel
def settled(
    Z: Matrix, y: Vector, w: Vector, c: Vector, loss: str, k: float, size: float
) -> tuple[Vector, float, int]:
    """Reweight and refit from c on, until the fit settles: c, the scale, and the steps taken."""
    turns = with_progress(range(m_estimation.MOST_REWEIGHTINGS), typical=15)
    return m_estimation.settled(Z, y, w, c, loss, k, size, turns)


def robust_fit(data: Data, terms: Terms, loss: str, k: float) -> RobustFit:
    equation = equation_of(data, terms)
    columns, w = design(data, equation.basis, UNWEIGHTED), data.w or ones(data.n)
    Z, y, elimination = independent(columns, equation), columns[-1], equation.elimination
    start, size = list(compress(elimination.solutions[0], elimination.pivots)), sampled_deviation(y)
    c, scale, steps = m_estimation.m_estimate(settled, Z, y, w, start, loss, k, size)
    residuals = weighted_sum([1.0, -1.0], [y, product(Z, [c])[0]])
    return RobustFit(
        fit=fit_of(equation, DoubleDouble.of([for_every_term(c, equation)])),
        covariance=covariance_of(equation),
        scale=scale,
        rounding=k * SUM_ERROR * size,
        psi_sums=psi_sums(residuals, w, loss, k * scale) if scale else (),
        steps=steps,
    )
