"""Locally weighted regression, as reference/local.py defines it, of degree 0, 1 or 2.

Each distinct query goes to the normal equation. Where that may lack its digits, rotations take it.

>>> smoother = prepare(Data([[0.0, 1.0, 2.0, 3.0]], [[0.0, 1.0, 4.0, 9.0]], None, 4), 1)
>>> [round(y, 9) for y in smooth(smoother, [0.5], [[300.0, 1.5]], False)[0]]
[1494.0, 2.53597242]
"""

from __future__ import annotations

import math

from ...reference.errors import DataError
from ..core.columns import finite_ranges, ranges, take
from ..core.records import TIE, Data, Matrix, Record, Vector
from .collinearity import Substitution, independent_basis, substituted, substitution
from .gauss_transform import series_fits
from .normal_equation import plain_fits
from .polynomials import PRECISE, Problem, Terms, Tolerances, polynomial_terms
from .rotations import rotated_fits
from .ties import distinct, pool, sorted_copy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: Beside a range that is this many times the width of the other values, as with a fill value, those
#: look alike. So no test over the whole table can tell which terms are dependent.
REMOTE = 1e5
#: In a unit of more than so many widths, the squares in a rotation would be too small.
GREATEST_UNIT = 2.0**32
#: A fit whose variance is so many times a row's is made twice. The two may differ by this share.
LONG_KERNEL, UNSTEADY = 2.0, 1e-4
#: A feature's width is judged from about so many points.
WIDTH_ROWS = 500


class Smoother(Record):
    data: Data  # Sorted, and without constant features.
    features: list[int]  # Which of the original features these are.
    points: Data  # The same, with the ties pooled.
    degree: int
    terms: Terms  # Without those that are known to be dependent in the data.
    substitution: Substitution | None  # For those among them that are nearly dependent.
    spans: list[float]  # The range of each feature.
    widths: list[float]  # The range that it would have without remote values, roughly.
    log_weight_ratio: float  # Of the heaviest point to the lightest.


def prepare(data: Data, degree: int) -> Smoother:
    """Leave out constant features: they scale all weights alike, and their least slope is 0."""
    low, _, high = finite_ranges(data)
    features = [j for j in range(len(data.X)) if high[j] - low[j] > TIE * abs(high[j])] or [0]
    spans = [high[j] - low[j] or 1.0 for j in features]
    sizes = [max(high[j], -low[j]) for j in features]
    data = sorted_copy(data.replace(X=[data.X[j] for j in features]))
    points, _ = pool(data)
    (lightest,), _, (heaviest,) = ranges(Data([points.weights()], [], None, points.n), 1)
    ratio = math.log(heaviest) - math.log(lightest)
    widths = [typical_width(x) or span for x, span in zip(points.X, spans)]
    terms, change = polynomial_terms(len(features), degree), None
    if all(span <= REMOTE * width for span, width in zip(spans, widths)):
        terms = independent_basis(points.X, degree, spans)
        change = substitution(points, terms, sizes)
    return Smoother(data, features, points, degree, terms, change, spans, widths, ratio)


def typical_width(x: Vector) -> float:
    """The range of the distinct values, if all gaps between them were the median one.

    >>> typical_width([1.0, 2.0, 3.0, 1e37])
    3.0
    """
    values = sorted(set(x[:: 1 + len(x) // WIDTH_ROWS]))
    gaps = sorted(b - a for a, b in zip(values, values[1:]) if b - a > TIE * abs(b))
    return len(gaps) * gaps[(len(gaps) - 1) // 2] if gaps else 0.0


def near_copies(smoother: Smoother) -> list[int]:
    """The features that others give to more than 5 digits, but not exactly.

    The square of what sets such a feature apart is lost in the rounding of the other squares.
    """
    change = prepare(smoother.points, 1).substitution if len(smoother.features) > 1 else None
    if change is None:
        return []
    return [smoother.features[j] for j, span in zip(change.replaced, change.spans) if span < 1e-5]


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
    fits = normal_fits(smoother, problem, queries, None, limits, variances)
    return take(complete(fits, smoother, problem, queries, None, limits), places)


def pose(
    smoother: Smoother, terms: Terms, tau: Vector, limits: Tolerances
) -> tuple[Problem, Tolerances]:
    """The problem in units in which the rows that matter are near 1, and the limits to suit it."""
    unit = list(map(min, tau, smoother.spans))
    if smoother.substitution:
        limits = limits.for_rounding(smoother.substitution.rounding)
    limits = limits.replace(reach=limits.reach + 2 * smoother.log_weight_ratio)
    return Problem(smoother.points, terms, tau, unit), limits


def normal_fits(
    smoother: Smoother,
    problem: Problem,
    queries: Matrix,
    left_out: Sequence[int] | None,
    limits: Tolerances,
    variances: bool,
) -> Matrix:
    """The fits at sorted queries by the normal equation, with NaN where it fails."""
    if len(queries) == 1 and left_out is None:
        return series_fits(problem, queries[0], limits, variances)
    if smoother.substitution and problem.terms == smoother.terms:
        problem, queries = substituted(smoother.substitution, problem, queries)
    return plain_fits(problem, queries, left_out or [-1] * len(queries[0]), limits, variances)


def complete(
    fits: Matrix,
    smoother: Smoother,
    problem: Problem,
    queries: Matrix,
    left_out: Sequence[int] | None,
    limits: Tolerances,
) -> Matrix:
    """The fits, with those that are NaN made by rotations."""
    if not math.isnan(sum(fits[0])):
        return fits
    failed = [i for i, value in enumerate(fits[0]) if math.isnan(value)]
    without = [-1 if left_out is None else left_out[i] for i in failed]
    # Any row may matter to them, however far.
    widths = map(max, smoother.widths, problem.tau)
    unit = [min(s, GREATEST_UNIT * width) for s, width in zip(smoother.spans, widths)]
    problem, queries = problem.replace(unit=unit), take(queries, failed)
    rotated = rotated_fits(problem, queries, without, limits)
    if left_out is None:
        check_steady(rotated, problem, queries, limits)
    columns = [list(column) for column in fits]
    for column, new in zip(columns, rotated):
        for i, value in zip(failed, new):
            column[i] = value
    return columns


def check_steady(fits: Matrix, problem: Problem, queries: Matrix, limits: Tolerances) -> None:
    """Refuse fits that are mostly rounding, as among many features that are all but dependent.

    Such a fit has a long equivalent kernel, as has a true one far from the rows. But it changes in
    another unit, which rounds every term anew.
    """
    lightest = min(problem.points.weights())
    long = [i for i, variance in enumerate(fits[-1]) if not variance * lightest <= LONG_KERNEL]
    if not long:
        return
    problem = problem.replace(unit=[0.9 * unit for unit in problem.unit])
    again = rotated_fits(problem, take(queries, long), [-1] * len(long), limits)
    for y, first, second in zip(problem.points.Y, take(fits, long), again):
        spread = max(y) - min(y)
        if any(abs(a - b) > UNSTEADY * (abs(a) + spread) for a, b in zip(first, second)):
            raise DataError(
                "some features are so nearly combinations of others that rounding decides a local "
                "fit: leave some out, or use a lower degree"
            )
