"""Recursive least squares: Givens rotations add one row at a time to the triangle R of a QR.

An update costs O(terms²), and so does a prediction. Both start from the last full solution, whose
solver has found the dependent columns, and a basis (the terms, shifted and scaled) in which R is
well conditioned. A row is rotated in only while both still hold. Any other row goes to the full
solver, which chooses a basis afresh.

The targets that are rotated in are the residuals from that solution, so R gives only a correction
to it, and rounding touches nothing else. The solution has the coefficients `u`, and each target's
residual sum of squares (RSS) as its `minimum`. Its `covariance` holds the basis, and a null vector
for each dependent column.

With a forgetting factor, R is not faded. Each new row is made heavier instead, which gives the same
weights but for a common factor.

A double-double has 32 digits, as the sum of two doubles: high + low.

>>> from ..least_squares import LeastSquaresProblem, fit_rows
>>> from ..design.terms import linear_terms
>>> model = LeastSquaresProblem(linear_terms(1, True))
>>> kept = fit_rows(Data([[1.0, 2.0, 3.0]], [[2.0, 3.0, 5.0]], None, 3), model).statistics
>>> stream = with_row(stream_from(kept.rows, None), [4.0, 6.0], 1.0, 1.0)
>>> round(predict_from_stream(stream, [10.0])[0], 12)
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
from ..design.loops import DoubleDouble, design_times
from ..design.moments import Moments, pooled
from ..design.terms import Terms
from ..least_squares import SufficientStatistics
from ..linear.reduced_rows import ReducedRows
from .one_row import Baseline, add_row, corrected_prediction

#: The most rows between two full solutions. So many rotations lose under two digits to rounding,
#: and take far longer than one solution does.
MOST_ROWS = 1000
#: An entry this many times the length of its whole column could make R ill conditioned.
MOST_GROWTH = 10
#: Once the solved rows have faded to this share, the data may have drifted from the shifts.
LEAST_FADE = 0.05


class Stream(Record):
    """A full solution, and the single rows that have been rotated into its triangle since."""

    start: ReducedRows  # That solution.
    baseline: Baseline  # Its basis and coefficients, and the limits on a row's entries.
    rows: int  # How many rows have come since. The fields below cover the earlier rows too.
    R: Matrix  # The triangle's rows, each with its targets; then a row with each RSS's growth.
    ranges: Matrix  # The least, a central and the greatest value of each feature and target.
    weight: float  # The sum of the weights.
    origin: list[float]  # The means at the start. Measured from here, later ones keep their digits.
    moments: Moments | None  # Means and standard deviations, if the model needs them.


def stream_from(start: ReducedRows, moments: Moments | None) -> Stream:
    """A stream that goes on from a full solution, and has no rows of its own yet."""
    basis, targets = start.covariance.basis, len(start.minimum)
    p = basis.terms.column_count
    columns = start.triangle[:p]
    # A dependent column has a 0 on the diagonal. It needs no limit: `keeps_dependence` checks it.
    squares = [x if columns[j][j] else math.inf for j, x in enumerate(squared_lengths(columns))]
    limits = [MOST_GROWTH * math.sqrt(x) for x in squares + start.total_squares]
    baseline = Baseline(basis, start.u.high, limits)
    R = [[*row, *[0.0] * targets] for row in transpose(columns)]
    R.append([0.0] * (p + targets))
    origin: list[float] = []
    if moments is not None:
        origin = moments.means
        moments = moments.replace(means=[0.0] * len(origin))
    return Stream(
        start=start,
        baseline=baseline,
        rows=0,
        R=R,
        ranges=start.ranges,
        weight=start.weight,
        origin=origin,
        moments=moments,
    )


def with_row(stream: Stream, row: list[float], weight: float, forgetting: float) -> Stream | None:
    """The stream with one more row of features and targets; None if that needs the full solver."""
    start, baseline, rows, R, ranges, total, origin, moments = stream
    terms, fade = baseline.basis.terms, forgetting ** (rows + 1)
    if rows >= MOST_ROWS or fade < LEAST_FADE or weight == 0:
        return None
    weight /= fade
    total += weight
    # A model without an intercept has the constant 1 as a last target. If its terms span that, its
    # R² is measured about the mean.
    values = row if terms.intercept else [*row, 1.0]
    added = add_row(baseline, R, ranges, values, weight, weight / total)
    if added is None or not keeps_dependence(start, row, weight):
        return None
    R, ranges = added
    if moments is not None:
        moments = pooled(moments, moments_of_row(row, weight, terms, origin))
    return Stream(start, baseline, rows + 1, R, ranges, total, origin, moments)


def moments_of_row(row: list[float], weight: float, terms: Terms, origin: Vector) -> Moments:
    """One row's moments about `origin`: of its terms, if they are standardised, and its targets."""
    features = terms.feature_count
    values = row[features:]
    has_terms = len(origin) > len(values)
    if has_terms:
        values = [math.prod(row[c] for c in product) for product in terms.products] + values
    return Moments(weight, list(map(sub, values, origin)), [0.0] * len(values))


def keeps_dependence(start: ReducedRows, row: Vector, weight: float) -> bool:
    """Whether the columns that were dependent are so in this row too, but for rounding."""
    basis, null = start.covariance.basis, start.covariance.null
    if not null:
        return True
    # Each null vector v has z·v = 0 in the earlier rows, to within its tolerance.
    data = Data([[x] for x in row[: basis.terms.feature_count]], [], None, 1)
    products = design_times(data, basis.without_replacements(), [v for v, _ in null])
    return all(
        math.sqrt(weight) * abs(product) <= tolerance
        for (product,), (_, tolerance) in zip(products, null)
    )


def predict_from_stream(stream: Stream, row: Vector) -> list[float]:
    """The prediction of each target for one row of features.

    It is empty if the row breaks a dependence among the columns. The answer then depends on which
    least-squares solution is taken, and only the full solver finds the one of least norm.
    """
    if not keeps_dependence(stream.start, row, 1.0):
        return []
    values = corrected_prediction(stream.baseline, stream.R, row)
    return values if stream.baseline.basis.terms.intercept else values[:-1]  # Not the constant's.


def statistics_of_stream(stream: Stream) -> SufficientStatistics:
    """All the rows of a stream as one triangle, for the full solver.

    Its covariance and total sums of squares are still those of the start: the solver makes its own.
    """
    start, (*R, last_row) = stream.start, stream.R
    corrected = [list(map(two_sum, u, back_substitute(R, t))) for t, u in enumerate(start.u.high)]
    rss_growth = last_row[len(R) :]
    rows = start.replace(
        triangle=transpose(R),
        u=DoubleDouble.of_pairs(corrected),
        minimum=list(map(add, start.minimum, rss_growth)),
        ranges=tuple(map(list, stream.ranges)),
        weight=stream.weight,
    )
    moments = stream.moments
    if moments is not None:
        moments = moments.replace(means=list(map(add, stream.origin, moments.means)))
    return SufficientStatistics(rows, moments)
