"""Powell's kernel sandwich, as R's `summary.rq(se="ker")` has it. See `reference.quantiles`.

A covariance is held as a root: a matrix F such that it is F·Fᵀ.
"""

from __future__ import annotations

import math

from ...reference.quantiles import powell_bandwidth, sample_quantile
from ..core.algebra import scaled_rows, weighted_sum
from ..core.columns import apply_function, ones
from ..core.order_statistics import quantile
from ..design.loops import DoubleDouble
from ..design.moments import sums_of
from ..design.replacements import before_replacements
from ..inference.robust import sandwich_root
from ..inference.tails import interval_multiplier
from ..linear.normal_equation import invert_in_order, summed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Data, Matrix, Vector
    from .quantiles import QuantileFit


def powell_root(data: Data, found: QuantileFit, tau: float) -> Matrix:
    """A root of the covariance of the coefficients of the fit's basis. It is 0 for an exact fit."""
    basis, features = found.equation.basis, data.without_targets()
    r, rounding = found.residuals, found.rounding
    if data.w is not None:
        r, squares = scaled_rows([r, data.w], data.w)
        features, rounding = features.replace(w=squares), rounding * data.total_weight() / data.n
    spread = spread_of(r, rounding)
    if not spread:
        return [[0.0] * basis.terms.column_count]
    h = spread * powell_bandwidth(tau, data.n, normal_quantile)
    x = weighted_sum([1 / h], [r])
    heights = apply_function("exp", weighted_sum([-0.5], scaled_rows([x], x)))  # φ(x)·√(2π).
    # H is the cross-products under those heights, and is inverted as for least squares.
    of_H = [features.replace(w=scaled_rows([heights], features.w)[0] if features.w else heights)]
    skip_collinear = found.equation.elimination.same_aliasing()
    final, inverted = invert_in_order(of_H, basis, summed(of_H, basis).products, skip_collinear)
    root = inverted.root
    # If that has recombined nearly collinear columns, bring the root back to the fit's own.
    if added := final.replacements[len(basis.replacements) :]:
        root = before_replacements(basis.replace(replacements=added), DoubleDouble.of(root)).high
    return sandwich_root(root, features, basis, tau * (1 - tau) * 2 * math.pi * h * h)


def spread_of(r: Vector, rounding: float) -> float:
    """The spread of the residuals. If the middle half are ties, it is their standard deviation."""
    n, w = len(r), ones(len(r))
    total, squares = sums_of(r)
    deviation = math.sqrt(max(squares - total * total / n, 0.0) / (n - 1))
    low, high = (sample_quantile(r, w, share, quantile) for share in (0.25, 0.75))
    return min((x for x in (deviation, (high - low) / 1.34) if x > rounding), default=0.0)


def normal_quantile(share: float) -> float:
    return math.copysign(interval_multiplier(abs(2 * share - 1), math.inf), share - 0.5)
