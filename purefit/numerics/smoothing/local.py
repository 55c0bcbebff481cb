"""Locally weighted regression, as reference/local.py defines it, of degree 0, 1 or 2.

Each distinct query goes to the normal equation. Where that may lack its digits, rotations take it.

>>> smoother = prepare(Data([[0.0, 1.0, 2.0, 3.0]], [[0.0, 1.0, 4.0, 9.0]], None, 4), 1)
>>> [round(y, 9) for y in smooth(smoother, [0.5], [[300.0, 1.5]], False)[0]]
[1494.0, 2.53597242]
"""

from __future__ import annotations

import math

from ..columns import finite_ranges, ranges, take
from ..records import TIE, Data, Matrix, Record, Vector
from .collinearity import Substitution, independent_basis, substituted, substitution
from .gauss_transform import series_fits
from .normal_equation import plain_fits
from .polynomials import PRECISE, Problem, Terms, Tolerances, polynomial_terms
from .rotations import rotated_fits
from .ties import distinct, pool, sorted_copy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Smoother(Record):
    data: Data  # Sorted, and without constant features.
    features: list[int]  # Which of the original features these are.
    points: Data  # The same, with the ties pooled.
    degree: int
    terms: Terms  # Those that are independent in the data.
    substitution: Substitution | None  # For those among them that are nearly dependent.
    spans: list[float]  # The range of each feature.
    sizes: list[float]  # Its greatest absolute value.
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
    terms, ratio = (
        independent_basis(points.X, degree, spans),
        math.log(heaviest) - math.log(lightest),
    )
    change = substitution(points, terms, sizes)
    return Smoother(data, features, points, degree, terms, change, spans, sizes, ratio)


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
    rounding = TIE * max(size / u for size, u in zip(smoother.sizes, unit))
    rounding = max(rounding, smoother.substitution.rounding if smoother.substitution else 0.0)
    # Between two x that differ by rounding, l would have a slope of about 1 / rounding.
    steepness = limits.steepness / max(1.0, 30 * rounding * limits.steepness)
    limits = limits.replace(reach=limits.reach + 2 * smoother.log_weight_ratio, steepness=steepness)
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
    problem = problem.replace(unit=smoother.spans)  # Any row may matter to them, however far.
    columns = [list(column) for column in fits]
    for column, new in zip(columns, rotated_fits(problem, take(queries, failed), without, limits)):
        for i, value in zip(failed, new):
            column[i] = value
    return columns
