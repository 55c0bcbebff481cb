"""When the residuals of a fit are only rounding, and so say nothing about the noise in y.

The residuals of an exact fit are not quite 0. Nor are their totals in a cluster that has a
coefficient of its own. A standard error that is made of them is tiny, and means nothing.

A fit works in a basis, which shifts and scales the terms and the targets, and may replace nearly
collinear columns by their residuals. `ReducedRows` is what least squares keeps of its rows: their
sums, each column's least, median and greatest value, the Cholesky factor, or triangle, of their
cross-products, and the solution u, in double-double as high + low. A "classical" standard error is
one that is not robust.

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
from ..core.records import FEW_ULPS, Data, Matrix
from ..design.moments import sums_of
from ..design.replacements import before_replacements, unreplaced_columns
from ..linear.covariance import Covariance
from ..linear.dependence import DATA_ROUNDING, rank_tolerances
from ..linear.reduced_rows import ReducedRows
from .robust import cluster_gradients

#: A robust error below this share of the classical one is no more than the error of the fit.
LEAST_SHARE = 1e-7
#: The relative rounding of a fitted mean, the exp of a linear predictor of up to some hundreds.
MEAN_ERROR = 1e-12
#: One far row can hide the residuals of all others in its rounding. So the residuals of an exact
#: fit must also be below this share of an ordinary y.
SMALL_RESIDUAL = 1e-9
#: The correction of a standard error for few clusters is a factor below this.
MOST_CORRECTION = 3


def is_exact(rows: ReducedRows, t: int) -> bool:
    """Whether the rounding of the data could explain all the residuals of target t."""
    basis = rows.covariance.basis
    rss = rows.minimum[t]
    shift, scale = basis.targets()[t]
    column = basis.terms.feature_count + t
    low, middle, high = (values[column] * scale for values in rows.ranges)
    ordinary = abs(middle) + min(middle - low, high - middle)  # A size of y that no outlier sets.
    if ordinary and math.sqrt(rss / rows.weight) > SMALL_RESIDUAL * ordinary:
        return False
    # The columns of the triangle are as long as those of the design matrix.
    columns = unreplaced_columns(rows.triangle[: basis.terms.column_count], basis)
    lengths = list(map(math.sqrt, squared_lengths(columns)))
    b = before_replacements(basis, rows.u).high[t]  # The coefficients of the shifted terms.
    # The sum of squares that the rounding of the terms could leave, as they were unshifted.
    of_terms = dot(multiply(b, b), rank_tolerances(basis, lengths, with_shifts=True))
    # The length of the rounding of y: that of its variation, and the last bits of its level.
    of_target = DATA_ROUNDING * math.sqrt(rows.total_squares[t])
    of_target += FEW_ULPS * abs(shift * scale) * math.sqrt(rows.weight)
    return rss <= of_terms + of_target * of_target


def rounding_of_likelihood(
    covariance: Covariance, rows: Data, residuals: Matrix, variances: Matrix
) -> float:
    """The ratio of a robust to a classical error that mere rounding could give a likelihood fit.

    Each score has a column of residuals, and one of their `variances`. The ratio is the greatest of
    three: a share of the size of the residuals, the rounding of the means, and how far the
    iteration stopped from the optimum, in classical errors.
    """
    information, squared_variances = map(sum, zip(*(sums_of(v, rows.w) for v in variances)))
    squared_residuals = sum(sums_of(r, rows.w)[1] for r in residuals)
    mean_weight = rows.total_weight() / rows.n
    # The gradient is the total of one cluster, number 0, that has all the rows.
    zeros = weighted_sum([0.0], residuals[:1])
    totals = (cluster_gradients(rows, covariance.basis, r, zeros, 1) for r in residuals)
    gradient = [total for of_score in totals for (total,) in of_score]
    # With F·Fᵀ the inverse of the Hessian, ‖Fᵀ·gradient‖ is Newton's step in classical errors.
    distance_to_optimum = math.hypot(*dots(covariance.root, gradient))
    return max(
        LEAST_SHARE * math.sqrt(mean_weight * squared_residuals / information),
        MEAN_ERROR * math.sqrt(mean_weight * squared_variances / information),
        MOST_CORRECTION * distance_to_optimum,
    )
