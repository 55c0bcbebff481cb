"""Choosing the strength of a penalty by cross-validation: what every model's search shares.

The rows are sorted by y and go to five folds in turn. So each fold covers the whole range of y,
or has its share of each class, and the order in which the rows came does not matter. A path is a
sequence of ever weaker penalties, and a trial is how one of them fared on the held-out rows.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.

>>> data = Data(X=[], Y=[[5.0, 1.0, 4.0, 2.0, 3.0, 0.0]], w=None, n=6)
>>> [list(rows) for rows in assign_folds(data)]
[[5, 0], [1], [3], [4], [2]]
"""

from __future__ import annotations

import math
from functools import reduce
from operator import attrgetter

from ...reference.arithmetic import dot, multiply
from ...reference.errors import DataError
from ..core.columns import select, sort_order
from ..core.kernels import with_progress
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import unscaled_basis
from ..design.loops import UNWEIGHTED, design
from ..design.moments import column_moments, pooled
from ..design.terms import Terms, linear_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

FOLDS = 5
#: Held-out errors within this share of each other are equal, so that rounding picks no strength.
EQUAL = 1e-6
#: An error below this share of that under the strongest penalty is the rounding of an exact fit.
EXACT_FIT = 1e-24
#: A path has at most so many strengths. At 10 to a decade, that is 300 decades.
LONGEST = 3000
#: Most paths end within so many decades. Only the report of progress uses this.
TYPICAL_DECADES = 5
#: A strength outside these bounds is about to underflow or overflow.
LEAST_STRENGTH, GREATEST_STRENGTH = 1e-305, 1e305
#: Pooling the folds of a constant term leaves less than this share of a real standard deviation.
NO_SPREAD = 1e-10
OUT_OF_RANGE = "the best {} is beyond floating point: change the units of X or y"


class Trial(Record):
    """How one strength of the penalty fared."""

    strength: float
    coefficients: Matrix  # Fitted to all the rows: for each target or class, without the intercept.
    error: float  # The weighted mean loss of the held-out rows.
    std_error: float  # Of that mean.


def assign_folds(data: Data) -> list[Sequence[int]]:
    """The row numbers of each fold. Ties in y are broken by the offset, the weight, and then X."""
    keys = [*data.Y, *(column for column in (data.offset, data.w) if column is not None)]
    # All that is wanted is one matrix of the keys and then X. `design` makes that in C's memory, if
    # it is given the keys for features and X for targets, and told to shift and scale nothing.
    basis = unscaled_basis(linear_terms(len(keys), intercept=False), targets=len(data.X))
    order = sort_order(design(Data(keys, data.X, None, data.n), basis, UNWEIGHTED))
    count = min(FOLDS, data.n)
    return [order[k::count] for k in range(count)]


def training_rows(folds: list[Sequence[int]], k: int) -> list[int]:
    """The row numbers of all folds but the kth."""
    return [i for other, rows in enumerate(folds) if other != k for i in rows]


def spread_ratios(data: Data, terms: Terms, folds: list[Sequence[int]]) -> list[list[float]]:
    """For each fold, each term's standard deviation in its training rows, over that in all rows.

    A standardised penalty is multiplied by these, so that it knows nothing of the held-out rows. A
    term that is constant in the training rows keeps its penalty, and so stays out of their fit.
    """
    features = data.without_targets()
    parts = [column_moments(select(features, rows), terms) for rows in folds]
    overall = reduce(pooled, parts).deviations
    training = (reduce(pooled, parts[:k] + parts[k + 1 :]).deviations for k in range(len(parts)))
    return [
        [own / sd if own > NO_SPREAD * sd > 0 else 1.0 for own, sd in zip(deviations, overall)]
        for deviations in training
    ]


def descending(name: str, first: float, per_decade: int) -> Iterator[float]:
    """Ever weaker strengths, from `first` down. `name` is the parameter's, for an error message."""
    for k in with_progress(
        range(LONGEST), share_of_work=0.999, typical=TYPICAL_DECADES * per_decade
    ):
        strength = first * 10 ** (-k / per_decade)
        check_strength(name, strength)
        yield strength


def check_strength(name: str, strength: float) -> None:
    """Refuse a strength that floating point can barely hold."""
    if not LEAST_STRENGTH < strength < GREATEST_STRENGTH:
        raise DataError(OUT_OF_RANGE.format(name))


def trial(strength: float, coefficients: Matrix, losses: Vector, weights: Vector) -> Trial:
    """The trial of a strength, from each fold's total held-out loss and its total weight."""
    error = sum(losses) / sum(weights)
    deviations = [loss / weight - error for loss, weight in zip(losses, weights)]
    mean_square = dot(weights, multiply(deviations, deviations)) / sum(weights)
    variance = mean_square / max(len(losses) - 1, 1)
    return Trial(strength, coefficients, error, math.sqrt(variance))


def without_slopes(term_count: int, target_count: int) -> tuple[float, list[Trial]]:
    """The strength and the path to report if no term can add anything at any strength."""
    zeros = [[0.0] * term_count for _ in range(target_count)]
    return 1.0, [Trial(strength=1.0, coefficients=zeros, error=0.0, std_error=0.0)]


def best(path: list[Trial]) -> Trial:
    """The trial with the least error. Of equals, the one with the strongest penalty."""
    strength = attrgetter("strength")
    least = min(map(attrgetter("error"), path))
    strongest = max(path, key=strength)
    limit = least + EQUAL * abs(least) + EXACT_FIT * abs(strongest.error)
    return max([each for each in path if each.error <= limit], key=strength)
