"""When an estimate of the noise is no more than the rounding of the fit.

The residuals of an exact fit are not quite 0. Nor are their totals in a cluster that has a
coefficient of its own. A standard error that is made of them is tiny, and means nothing.

>>> from ..linear.refinement import least_squares
>>> from ..linear.reduced_rows import reduced
>>> from ..design.terms import linear_terms
>>> data = Data([[1.0, 2.0, 3.0]], [[0.1, 0.2, 0.3], [0.1, 0.2, 0.3000001]], None, 3)
>>> rows = reduced(least_squares(data, linear_terms(1, True)), (), 3.0)
>>> is_exact(rows, 0), is_exact(rows, 1)
(True, False)
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ..core.algebra import dots, squared_lengths, weighted_sum
from ..core.records import TIE, Data, Vector
from ..design.moments import sums_of
from ..design.replacements import before_replacements, unreplaced_columns
from ..linear.covariance import Covariance
from ..linear.dependence import PRINTED, rank_tolerances
from ..linear.reduced_rows import ReducedRows
from .robust import cluster_scores

#: A robust error below this share of the classical one is no more than the error of the fit.
LEAST_SHARE = 1e-7
#: The relative error of a mean, exp(score), whose score may be in the hundreds.
MEAN_ERROR = 1e-12
#: One far row can hide the residuals of all others in its rounding. So the residuals of an exact
#: fit must also be below this share of an ordinary y.
SMALL_RESIDUAL = 1e-9


def is_exact(rows: ReducedRows, t: int) -> bool:
    """Whether the rounding of the data could explain all the residuals of least squares."""
    basis, rss = rows.covariance.basis, rows.minimum[t]
    column, (shift, scale) = basis.terms.width + t, basis.targets()[t]
    low, middle, high = (values[column] * scale for values in rows.ranges)
    ordinary = abs(middle) + min(middle - low, high - middle)
    if ordinary and math.sqrt(rss / rows.weight) > SMALL_RESIDUAL * ordinary:
        return False
    columns = unreplaced_columns(rows.triangle[: basis.terms.size], basis)
    lengths = list(map(math.sqrt, squared_lengths(columns)))
    b = before_replacements(basis, rows.u).high[t]
    of_terms = dot(multiply(b, b), rank_tolerances(basis, lengths, True))
    of_target = PRINTED * math.sqrt(rows.total_squares[t])
    of_target += TIE * abs(shift * scale) * math.sqrt(rows.weight)
    return rss <= of_terms + of_target * of_target


def rounding_of_likelihood(
    covariance: Covariance, rows: Data, residuals: Vector, variances: Vector
) -> float:
    """`Uncertainty.rounding` for logistic and Poisson regression.

    It is the greatest of three: a share of the size of the scores, the rounding of the means, and
    how far the iteration stopped from the optimum, in classical errors.
    """
    basis, root, _ = covariance
    information, squared_variances = sums_of(variances, rows.w)
    squared_residuals, weight = sums_of(residuals, rows.w)[1], rows.total_weight() / rows.n
    one_cluster = weighted_sum([0.0], [residuals])
    gradient = [total for (total,) in cluster_scores(rows, basis, residuals, one_cluster, 1)]
    return max(
        LEAST_SHARE * math.sqrt(weight * squared_residuals / information),
        MEAN_ERROR * math.sqrt(weight * squared_variances / information),
        3 * math.hypot(*dots(root, gradient)),  # The corrections for few clusters are below 3.
    )
