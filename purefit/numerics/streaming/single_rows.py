"""Rows that come one at a time. Each is rotated into the triangle of the last solution.

That costs O(terms²), and so does a prediction. It is safe because little is asked of it. The solver
has chosen a basis in which the triangle is well conditioned, and has found the dependent columns. A
row is taken only while both still hold. The targets are the residuals of that solution, so rounding
touches only the correction to it. Any other row goes to the solver, which chooses a basis afresh.

Under forgetting the triangle is not faded. Each new row is made heavier instead, which is the same
but for a common factor.

>>> from ..ridge import RidgeModel, fit_rows
>>> from ..design.terms import linear_terms
>>> model = RidgeModel(linear_terms(1, True), 0.0, False, False)
>>> _, kept = fit_rows(Data([[1.0, 2.0, 3.0]], [[2.0, 3.0, 5.0]], None, 3), model)
>>> stream = with_row(started(kept.rows, None), [4.0, 6.0], 1.0, 1.0)
>>> round(prediction(stream, [10.0])[0], 12)
14.5
"""

from __future__ import annotations

import math
from operator import add, sub

from ...reference.rotations import back_substitute
from ..core.algebra import squared_lengths
from ..core.columns import transpose
from ..core.double_double import two_sum
from ..core.records import Data, Matrix, Record, Vector
from ..design.loops import Precise, combine
from ..design.moments import Moments, pooled
from ..design.terms import Terms
from ..ridge import Kept
from .one_row import Baseline, add_row, corrected_prediction
from .pieces import Reduced

#: The rounding of so many rotations costs under two digits, and a solution's cost is lost in them.
MOST_ROWS = 1000
#: A row that is this much longer than a whole column could spoil the basis.
MOST_GROWTH = 10
#: Once the old rows have faded so far, the shifts may no longer be near the middle of the data.
LEAST_FADE = 0.05


class Stream(Record):
    start: Reduced  # The last solution.
    baseline: Baseline  # The same, as the loops need it.
    rows: int  # How many have come since.
    R: Matrix  # See `add_row`. This and the rest are of all the rows, earlier and later.
    ranges: Matrix
    weight: float
    origin: list[
        float
    ]  # The moments are measured from here, so that their means keep their digits.
    moments: Moments | None


def started(start: Reduced, moments: Moments | None) -> Stream:
    basis, targets = start.covariance.basis, len(start.minimum)
    p = basis.terms.size
    columns = start.triangle[:p]
    # The null vectors watch over the dependent columns.
    squares = [x if columns[j][j] else math.inf for j, x in enumerate(squared_lengths(columns))]
    limits = [MOST_GROWTH * math.sqrt(x) for x in squares + start.total_squares]
    R = [[*r, *[0.0] * targets] for r in transpose(columns)] + [[0.0] * (p + targets)]
    baseline = Baseline(basis, start.u.high, limits)
    origin = moments.means if moments else []
    moments = moments and moments.replace(means=[0.0] * len(origin))
    return Stream(start, baseline, 0, R, start.ranges, start.weight, origin, moments)


def with_row(stream: Stream, row: list[float], weight: float, forgetting: float) -> Stream | None:
    """The stream with one more row of features and targets. None if that needs the solver."""
    start, baseline, rows, R, ranges, total, origin, moments = stream
    terms, fade = baseline.basis.terms, forgetting ** (rows + 1)
    if rows >= MOST_ROWS or fade < LEAST_FADE or not weight:
        return None
    weight /= fade
    total += weight
    values = row if terms.intercept else [*row, 1.0]  # See `ridge.with_constant`.
    added = add_row(baseline, R, ranges, values, weight, weight / total)
    if not (added and keeps_dependence(start, row, weight)):
        return None
    moments = moments and pooled(moments, moments_of_row(row, weight, terms, origin))
    return Stream(start, baseline, rows + 1, *added, total, origin, moments)


def moments_of_row(row: list[float], weight: float, terms: Terms, origin: Vector) -> Moments:
    """They are those of the targets, and perhaps before them of the terms."""
    values = row[terms.width :]
    if len(origin) > len(values):
        values[:0] = [math.prod(row[c] for c in product) for product in terms.products]
    return Moments(weight, list(map(sub, values, origin)), [0.0] * len(values))


def keeps_dependence(start: Reduced, row: Vector, weight: float) -> bool:
    """Whether the columns that were dependent are so in this row too, but for rounding."""
    basis, _, null = start.covariance
    if not null:
        return True
    data = Data([[x] for x in row[: basis.terms.width]], [], None, 1)
    gaps = combine(data, basis.unreplaced(), [v for v, _ in null])
    return all(math.sqrt(weight) * abs(gap) <= noise for (gap,), (_, noise) in zip(gaps, null))


def prediction(stream: Stream, row: Vector) -> list[float]:
    """For each target. Empty if it takes the least-norm solution to decide."""
    if not keeps_dependence(stream.start, row, 1.0):
        return []
    values = corrected_prediction(stream.baseline, stream.R, row)
    return values if stream.baseline.basis.terms.intercept else values[:-1]


def as_kept(stream: Stream) -> Kept:
    """All the rows, for `fit_together`, which needs neither the covariance nor the TSS."""
    start, (*R, squares) = stream.start, stream.R
    u = [list(map(two_sum, u, back_substitute(R, t))) for t, u in enumerate(start.u.high)]
    rows = start.replace(
        triangle=transpose(R),
        u=Precise.of_pairs(u),
        minimum=[a + b for a, b in zip(start.minimum, squares[len(R) :])],
        ranges=tuple(map(list, stream.ranges)),
        weight=stream.weight,
    )
    moments = stream.moments
    moments = moments and moments.replace(means=list(map(add, stream.origin, moments.means)))
    return Kept(rows, moments, [])
