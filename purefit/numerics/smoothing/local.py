"""Locally weighted regression, as reference/local.py defines it, of degree 0, 1 or 2.

The rows are sorted, and those with the same x pooled into one point. Each distinct query then goes
to the normal equation. If that may lack its digits, the query goes to an LU method, which
eliminates on the weighted design itself.

A term is a pair (j, k), for uⱼ·uₖ with u₀ = 1 and uⱼ for feature j. The thresholds are PRECISE for
predictions, and rougher while tau is chosen. Their `reach` is the squared distance, in units of
tau, beyond which a point is skipped.

>>> smoother = prepare(Data([[0.0, 1.0, 2.0, 3.0]], [[0.0, 1.0, 4.0, 9.0]], None, 4), 1)
>>> [round(y, 9) for y in smooth(smoother, [0.5], [[300.0, 1.5]], False)[0]]
[1494.0, 2.53597242]
"""

from __future__ import annotations

import math

from ...reference.errors import DataError
from ..core.columns import extremes, finite_ranges, take
from ..core.records import FEW_ULPS, Data, Matrix, Record, Vector
from .collinearity import independent_basis, near_copies
from .gauss_transform import gauss_transform_fits
from .normal_equation import direct_fits
from .polynomials import LocalPolynomial, Terms, polynomial_terms
from .thresholds import PRECISE, LocalThresholds
from .ties import distinct, pool, sorted_copy
from .weighted_lu import lu_fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: Beside a range that is this many times the width of the other values, as with a fill value, those
#: look alike. So no test over the whole table can tell which terms are dependent.
REMOTE = 1e5
#: So many points are enough for the median gap between a feature's values.
WIDTH_ROWS = 500


class Smoother(Record):
    """The rows of a locally weighted regression, and what is known of them before tau is."""

    data: Data  # Sorted, and without constant features.
    features: list[int]  # Which of the original features these are.
    points: Data  # The same, with the ties pooled.
    degree: int
    terms: Terms  # Without those that are known to be dependent in the data.
    spans: list[float]  # The range of each feature.
    log_weight_ratio: float  # Of the heaviest point to the lightest.


def prepare(data: Data, degree: int) -> Smoother:
    """Sort and pool the rows, and find the independent terms of a polynomial of this degree.

    Constant features are left out: they scale all weights alike, and add nothing to the fit.
    """
    low, _, high = finite_ranges(data)
    features = [j for j in range(len(data.X)) if high[j] - low[j] > FEW_ULPS * abs(high[j])]
    if not features:  # The loops need one, and a constant does no harm.
        features = [0]
    spans = [high[j] - low[j] or 1.0 for j in features]
    data = sorted_copy(data.replace(X=[data.X[j] for j in features]))
    points, _ = pool(data)
    lightest, heaviest = extremes(points.weights())
    if has_remote_values(points.X, spans):
        terms = polynomial_terms(len(features), degree)
    else:
        terms = independent_basis(points.X, degree, spans)
    return Smoother(
        data=data,
        features=features,
        points=points,
        degree=degree,
        terms=terms,
        spans=spans,
        log_weight_ratio=math.log(heaviest) - math.log(lightest),
    )


def has_remote_values(X: Matrix, spans: Vector) -> bool:
    """Whether the range of some feature is far wider than most of its values need."""
    return any(span > REMOTE * (typical_width(x) or span) for x, span in zip(X, spans))


def typical_width(x: Vector) -> float:
    """The range of the distinct values, if all gaps between them were the median one.

    >>> typical_width([1.0, 2.0, 3.0, 1e37])
    3.0
    """
    values = sorted(set(x[:: 1 + len(x) // WIDTH_ROWS]))
    gaps = sorted(b - a for a, b in zip(values, values[1:]) if b - a > FEW_ULPS * abs(b))
    return len(gaps) * gaps[(len(gaps) - 1) // 2] if gaps else 0.0


def nearly_dependent_features(smoother: Smoother) -> list[int]:
    """The features that others give to more than 5 digits, but not exactly.

    The square of what sets such a feature apart is lost in the rounding of the other squares.
    """
    X, spans = smoother.points.X, smoother.spans
    if len(X) == 1 or has_remote_values(X, spans):
        return []
    independent = [k - 1 for j, k in smoother.terms[1:] if j == 0]  # Features, as terms (0, k).
    copies = near_copies([X[j] for j in independent]) if len(independent) > 1 else []
    return [smoother.features[independent[k]] for k in copies]


def smooth(smoother: Smoother, tau: Vector, queries: Matrix, variances: bool) -> Matrix:
    """Columns of each target's values at the queries, of their leverages and of their variances.

    `tau` and the queries have only the features that vary. A variance is that of a value, in
    units of the noise's, and may be 0 unless the `variances` are asked for.
    """
    queries, places = distinct(queries)
    terms = polynomial_terms(len(tau), smoother.degree)
    if len(smoother.terms) < len(terms):
        # Dependent terms add nothing, as long as they depend in the same way at the queries.
        both = [[*x, *q] for x, q in zip(smoother.points.X, queries)]
        if len(independent_basis(both, smoother.degree, smoother.spans)) == len(smoother.terms):
            terms = smoother.terms
    polynomial, thresholds = at_bandwidth(smoother, terms, tau, PRECISE)
    fits = normal_equation_fits(polynomial, queries, None, thresholds, variances)
    fits = refit_failures(fits, smoother, polynomial, queries, None, thresholds)
    if math.isnan(sum(fits[0])):
        raise DataError(
            "a query is so far from the rows, in units of tau, that its fit overflows: "
            "check the query, or use a larger tau"
        )
    return take(fits, places)


def at_bandwidth(
    smoother: Smoother, terms: Terms, tau: Vector, thresholds: LocalThresholds
) -> tuple[LocalPolynomial, LocalThresholds]:
    """The local polynomial for this tau, and thresholds that allow for the sample weights."""
    unit = list(map(min, tau, smoother.spans))  # Offsets are divided by this, to be near 1.
    polynomial = LocalPolynomial(points=smoother.points, terms=terms, tau=tau, unit=unit)
    # A far point may make up for its distance by its sample weight.
    return polynomial, thresholds.replace(reach=thresholds.reach + 2 * smoother.log_weight_ratio)


def normal_equation_fits(
    polynomial: LocalPolynomial,
    queries: Matrix,
    left_out: Sequence[int] | None,
    thresholds: LocalThresholds,
    variances: bool,
) -> Matrix:
    """Values, leverages and variances at sorted queries, with NaN where they may lack digits.

    With `left_out`, query i does without the point `left_out[i]`.
    """
    if left_out is not None:
        return direct_fits(polynomial, queries, left_out, thresholds, variances)
    if len(polynomial.tau) == 1:
        return gauss_transform_fits(polynomial, queries[0], thresholds, variances)
    return direct_fits(polynomial, queries, [-1] * len(queries[0]), thresholds, variances)


def refit_failures(
    fits: Matrix,
    smoother: Smoother,
    polynomial: LocalPolynomial,
    queries: Matrix,
    left_out: Sequence[int] | None,
    thresholds: LocalThresholds,
) -> Matrix:
    """The columns of `normal_equation_fits`, with its NaN replaced by fits of the LU method."""
    if not math.isnan(sum(fits[0])):
        return fits
    failed = [i for i, value in enumerate(fits[0]) if math.isnan(value)]
    without = [-1 if left_out is None else left_out[i] for i in failed]
    # Which terms are best left out differs from query to query, so the LU method gets them all.
    polynomial = polynomial.replace(terms=polynomial_terms(len(queries), smoother.degree))
    refits = lu_fits(polynomial, take(queries, failed), without, thresholds)
    columns = [list(column) for column in fits]
    for column, new in zip(columns, refits):
        for i, value in zip(failed, new):
            column[i] = value
    return columns
