"""How near predictions come to what was observed, in rows that may have weights.

>>> curve = roc_curve([0.1, 0.4, 0.4, 0.8], [0.0, 1.0, 0.0, 1.0], None)
>>> curve
RocCurve(false_rates=[0.0, 0.0, 0.5, 1.0], true_rates=[0.0, 0.5, 1.0, 1.0])
>>> curve.area()
0.875
"""

from __future__ import annotations

import math
from itertools import accumulate, compress
from operator import add, mul, ne, sub

from ..core.algebra import weighted_sum
from ..core.columns import sort_order, take
from ..core.records import Data, Record, Vector
from ..design.moments import column_moments, weighted_mean
from ..design.terms import linear_terms


def mean_errors(y: Vector, predicted: Vector, w: Vector | None) -> tuple[float, float]:
    """The root of the mean squared error, and the mean absolute error."""
    halves = weighted_sum([0.5, -0.5], [y, predicted])  # Whole errors could overflow.
    _, (mean,), (sd,) = column_moments(Data([halves], [], w, len(y)), linear_terms(1, True))
    return 2 * math.hypot(mean, sd), 2 * weighted_mean(list(map(abs, halves)), w)


class RocCurve(Record):
    """As a threshold falls, the shares of the negative and of the positive rows above it."""

    false_rates: list[float]
    true_rates: list[float]

    def area(self) -> float:
        """The chance that a positive row scores above a negative one. A tie counts half."""
        x, y = self
        return math.fsum(map(mul, map(sub, x[1:], x), map(add, y[1:], y))) / 2 if x else math.nan


def roc_curve(scores: Vector, is_positive: Vector, w: Vector | None) -> RocCurve:
    """The receiver operating characteristic. It is empty unless there are rows of both kinds."""
    falling = sort_order([weighted_sum([-1.0], [scores])])
    scores, is_positive, w = take([scores, is_positive, w or [1.0] * len(scores)], falling)
    positives = list(map(mul, w, is_positive))
    ends_ties = [*map(ne, scores[1:], scores), True]
    false, true = (
        [0.0, *compress(accumulate(weights), ends_ties)]
        for weights in (map(sub, w, positives), positives)
    )
    if not (false[-1] and true[-1]):
        return RocCurve([], [])
    return RocCurve([x / false[-1] for x in false], [y / true[-1] for y in true])


def confusion_matrix(actual: Vector, chosen: Vector, w: Vector, classes: int) -> list[list[float]]:
    """The weight of the rows of each actual class, split up by the class that was chosen."""
    matrix = [[0.0] * classes for _ in range(classes)]
    for row, column, weight in zip(map(int, actual), map(int, chosen), w):
        matrix[row][column] += weight
    return matrix
