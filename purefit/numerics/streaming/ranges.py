"""The range of each column of a stream, which stands in for the rows that are gone.

A column's range is its least value, a middle one and its greatest. The solver subtracts the middle
from the column, and scales it by the distance to the ends. Earlier rows are known only as
`ReducedRows`: the triangular Cholesky factor of their cross-products, their total weight, and these
ranges, of the features and then of the targets. A stream `forgets` if its old rows fade.
A fill value is a huge number, such as 1e37, that stands for a missing one.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.

>>> joined([[0.0], [1.0], [2.0]], [[4.0], [5.0], [6.0]], 0.25)
([0.0], [2.0], [6.0])
"""

from __future__ import annotations

import math

from ..core.columns import finite_ranges
from ..linear.normal_equation import SURE_MARGIN
from ..linear.reduced_rows import ReducedRows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.columns import Ranges
    from ..core.records import Data, Matrix


#: A value is an outlier if it lies this many times the range of the other rows away from them.
#: No ordinary tail reaches so far, and a shift by less costs a cubic under 9 digits, of the 32 that
#: double-double has.
OUTLIER = 1e3
#: Rows that have less than this share of the weight are outweighed. A column counts as surely
#: independent if its squared residual is SURE_MARGIN times what rounding could leave, and a smaller
#: share can undo that margin.
OUTWEIGHED = 1 / SURE_MARGIN
#: Earlier rows, and a factor by which their weights are to be multiplied.
Earlier = tuple[ReducedRows, float]


def with_faded_ranges(kept: ReducedRows, fade: float) -> ReducedRows:
    """The triangle with its ranges narrowed, for rows whose weights are multiplied by `fade`.

    The ranges set the scale of each column, so an old extreme must not stay in them for ever. Each
    end moves towards the middle, by the factor fade^(1 / 4·degree). That raises the square of the
    highest power by only 1/√fade, so that a faded row's part in the cross-products still shrinks.
    """
    degree = max(map(len, kept.covariance.basis.terms.products))  # Each lists its factors.
    share, (low, middle, high) = fade ** (1 / (4 * degree)), kept.ranges
    low, high = (
        [x if x == m else x * share + m * (1 - share) for x, m in zip(end, middle)]
        for end in (low, high)
    )
    finer = kept.finer  # The same rows may be kept a second time, with more of their digits.
    if isinstance(finer, ReducedRows):
        finer = with_faded_ranges(finer, fade)
    return kept.replace(ranges=(low, middle, high), finer=finer)


def combined_ranges(
    earlier: list[Earlier], data: Data | None, forgets: bool
) -> tuple[Ranges, float]:
    """The ranges of the earlier and the new rows together, and their total weight."""
    pieces = [(kept.ranges, kept.weight * factor) for kept, factor in earlier]
    if data is not None:
        pieces.append((finite_ranges(data), data.total_weight()))
    (first, first_weight), (last, _) = pieces[0], pieces[-1]
    ranges, weight = first, first_weight
    for more, more_weight in pieces[1:]:
        weight += more_weight
        ranges = joined(ranges, more, more_weight / weight)
    if forgets and first_weight < OUTWEIGHED * weight:
        return ranges, weight  # The new rows are no outliers: they are all that counts now.
    low, means, high = ranges
    middle = [robust_middle(*column) for column in zip(*first, last[1], means)]
    return (low, middle, high), weight


def joined(a: Matrix, b: Matrix, share: float) -> Ranges:
    """The ranges of tables a and b together, where b has this share of the weight."""
    middle = [x if x == y else x * (1 - share) + y * share for x, y in zip(a[1], b[1])]
    return list(map(min, a[0], b[0])), middle, list(map(max, a[2], b[2]))


def robust_middle(low: float, middle: float, high: float, latest: float, mean: float) -> float:
    """The value to shift a column by: one among most of its rows, so that they keep their digits.

    `low`, `middle` and `high` describe the earlier rows, and `latest` is the middle of the new
    ones. The weighted `mean` of the two middles will do, unless an outlier pulls it away.
    """
    reach = OUTLIER * (high - low)
    if not low - reach <= latest <= high + reach:
        # If the earlier rows are all alike they may be the outliers, and fill values are large.
        return middle if low < high else min(middle, latest, key=abs)
    if any(0 < OUTLIER * abs(latest - end) < abs(middle - end) for end in (low, high)):
        return latest  # The rows cluster at one end, so earlier outliers have pulled the middle.
    return mean


def sample_of_target(earlier: list[Earlier], data: Data | None, t: int) -> list[float]:
    """Distinct values of target t, in which to look for outliers now that most rows are gone.

    They are those of the new `data`, and the least, middle and greatest of each triangle. But if a
    target has stopped varying, its range fades far more slowly than its standard deviation. Such a
    range no longer describes any row, and is left out.
    """
    sample = set() if data is None else set(data.Y[t])
    for kept, _ in earlier:
        basis = kept.covariance.basis
        low, middle, high = (values[basis.terms.feature_count + t] for values in kept.ranges)
        _, scale = basis.targets()[t]  # The triangle has the target multiplied by this.
        deviation = math.sqrt(kept.total_squares[t] / kept.weight) / scale
        if high - low <= OUTLIER * deviation:
            sample |= {low, middle, high}
    return list(sample)
