"""Locally weighted regression, as reference/local.py defines it, of degree 0, 1 or 2.

Each distinct query goes to the normal equation, or where that may lack digits, to an LU method.

>>> smoother = prepare(Data([[0.0, 1.0, 2.0, 3.0]], [[0.0, 1.0, 4.0, 9.0]], None, 4), 1)
>>> [round(y, 9) for y in smooth(smoother, [0.5], [[300.0, 1.5]], False)[0]]
[1494.0, 2.53597242]
"""

from __future__ import annotations

import math

from ...reference.errors import DataError
from ..core.columns import finite_ranges, ranges, take
from ..core.records import TIE, Data, Matrix, Record, Vector
from .collinearity import independent_basis, near_copies
from .gauss_transform import series_fits
from .normal_equation import plain_fits
from .polynomials import PRECISE, Problem, Terms, Tolerances, polynomial_terms
from .ties import distinct, pool, sorted_copy
from .weighted_lu import lu_fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: Beside a range that is this many times the width of the other values, as with a fill value, those
#: look alike. So no test over the whole table can tell which terms are dependent.
REMOTE = 1e5
#: A feature's width is judged from about so many points.
WIDTH_ROWS = 500


class Smoother(Record):
    data: Data  # Sorted, and without constant features.
    features: list[int]  # Which of the original features these are.
    points: Data  # The same, with the ties pooled.
    degree: int
    terms: Terms  # Without those that are known to be dependent in the data.
    spans: list[float]  # The range of each feature.
    log_weight_ratio: float  # Of the heaviest point to the lightest.


def prepare(data: Data, degree: int) -> Smoother:
    """Leave out constant features: they scale all weights alike, and their least slope is 0."""
    low, _, high = finite_ranges(data)
    features = [j for j in range(len(data.X)) if high[j] - low[j] > TIE * abs(high[j])] or [0]
    spans = [high[j] - low[j] or 1.0 for j in features]
    data = sorted_copy(data.replace(X=[data.X[j] for j in features]))
    points, _ = pool(data)
    (lightest,), _, (heaviest,) = ranges(Data([points.weights()], [], None, points.n), 1)
    ratio = math.log(heaviest) - math.log(lightest)
    terms = polynomial_terms(len(features), degree)
    if not has_remote_values(points.X, spans):
        terms = independent_basis(points.X, degree, spans)
    return Smoother(data, features, points, degree, terms, spans, ratio)


def has_remote_values(X: Matrix, spans: Vector) -> bool:
    """Whether the range of some feature is far wider than most of its values need."""
    return any(span > REMOTE * (typical_width(x) or span) for x, span in zip(X, spans))


def typical_width(x: Vector) -> float:
    """The range of the distinct values, if all gaps between them were the median one.

    >>> typical_width([1.0, 2.0, 3.0, 1e37])
    3.0
    """
    values = sorted(set(x[:: 1 + len(x) // WIDTH_ROWS]))
    gaps = sorted(b - a for a, b in zip(values, values[1:]) if b - a > TIE * abs(b))
    return len(gaps) * gaps[(len(gaps) - 1) // 2] if gaps else 0.0


def nearly_dependent_features(smoother: Smoother) -> list[int]:
    """The features that others give to more than 5 digits, but not exactly.

    The square of what sets such a feature apart is lost in the rounding of the other squares.
    """
    X, spans = smoother.points.X, smoother.spans
    if len(X) == 1 or has_remote_values(X, spans):
        return []
    independent = [k - 1 for j, k in smoother.terms[1:] if j == 0]
    copies = near_copies([X[j] for j in independent]) if len(independent) > 1 else []
    return [smoother.features[independent[k]] for k in copies]


def smooth(smoother: Smoother, tau: Vector, queries: Matrix, variances: bool) -> Matrix:
    """The table of fits. `tau` and the queries are for the features that vary."""
    queries, places = distinct(queries)
    terms = polynomial_terms(len(tau), smoother.degree)
    if len(smoother.terms) < len(terms):
        # Dependent terms add nothing, as long as they depend in the same way at the queries.
        both = [[*x, *q] for x, q in zip(smoother.points.X, queries)]
        if len(independent_basis(both, smoother.degree, smoother.spans)) == len(smoother.terms):
            terms = smoother.terms
    problem, limits = pose(smoother, terms, tau, PRECISE)
    fits = normal_fits(problem, queries, None, limits, variances)
    fits = complete(fits, smoother, problem, queries, None, limits)
    if math.isnan(sum(fits[0])):
        raise DataError(
            "a query is so far from the rows, in units of tau, that its fit overflows: "
            "check the query, or use a larger tau"
        )
    return take(fits, places)


def pose(
    smoother: Smoother, terms: Terms, tau: Vector, limits: Tolerances
) -> tuple[Problem, Tolerances]:
    """The problem in units in which the rows that matter are near 1, and the limits to suit it."""
    unit = list(map(min, tau, smoother.spans))
    limits = limits.replace(reach=limits.reach + 2 * smoother.log_weight_ratio)
    return Problem(smoother.points, terms, tau, unit), limits


def normal_fits(
    problem: Problem,
    queries: Matrix,
    left_out: Sequence[int] | None,
    limits: Tolerances,
    variances: bool,
) -> Matrix:
    """The fits at sorted queries by the normal equation, with NaN where it fails."""
    if len(queries) == 1 and left_out is None:
        return series_fits(problem, queries[0], limits, variances)
    return plain_fits(problem, queries, left_out or [-1] * len(queries[0]), limits, variances)


def complete(
    fits: Matrix,
    smoother: Smoother,
    problem: Problem,
    queries: Matrix,
    left_out: Sequence[int] | None,
    limits: Tolerances,
) -> Matrix:
    """The fits, with those that are NaN made by the LU method."""
    if not math.isnan(sum(fits[0])):
        return fits
    failed = [i for i, value in enumerate(fits[0]) if math.isnan(value)]
    without = [-1 if left_out is None else left_out[i] for i in failed]
    # Which terms are best left out differs from query to query, so the LU method gets them all.
    problem = problem.replace(terms=polynomial_terms(len(queries), smoother.degree))
    refits = lu_fits(problem, take(queries, failed), without, limits)
    columns = [list(column) for column in fits]
    for column, new in zip(columns, refits):
        for i, value in zip(failed, new):
            column[i] = value
    return columns
