"""Exponential forgetting: each row multiplies the weights of the rows before it by a factor.

A row's age is the number of rows after it, and its weight is multiplied by factor^age. Such weights
fall without end, and two things keep them within floating point. They are measured in a unit that
falls with them, and a row that the others outweigh beyond all effect is left out.

>>> data, unit = faded_rows(Data([[1.0, 2.0, 3.0]], [], None, 3), range(2, -1, -1), 0.5)
>>> data.w, unit
([0.25, 0.5, 1.0], 1.0)
"""

from __future__ import annotations

import math

from ..core.columns import check_all_finite, select
from ..core.records import LEAST_WEIGHT_UNIT, Data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: A weight below this share of another counts as 0. Its square is still far from underflow.
FORGOTTEN = 1e-100
#: A weight that fades below this is rescaled, since the solver expects weights near 1.
SMALL_WEIGHT = 1e-6


def fading(factor: float, age: int, weight: float) -> tuple[float, float]:
    """factor^age as the product of a multiplier and a unit.

    The unit is 1 while `weight` times the multiplier stays above SMALL_WEIGHT. After that it keeps
    their product near 1, but does not itself underflow. It is a power of four, so that square roots
    of weights are rescaled without rounding.

    >>> fading(0.5, 3, 1.0), fading(0.5, 100, 1.0) == (0.25, 4.0**-49)
    ((0.125, 1.0), True)
    """
    fade = max(factor**age, FORGOTTEN**2)  # Forgotten whatever its weight, but never 0.
    if factor == 1 or fade * weight > SMALL_WEIGHT:
        return fade, 1.0
    unit = max(4.0 ** ((math.frexp(fade)[1] + math.frexp(weight)[1]) // 2), LEAST_WEIGHT_UNIT)
    return fade / unit, unit


def faded_rows(data: Data, ages: Sequence[int], factor: float) -> tuple[Data, float]:
    """The rows, oldest first, with their weights times factor^age / unit; and that unit.

    The factor is above 0 and below 1.
    """
    # At this age a row has faded to FORGOTTEN², and is forgotten even at a weight of 1/FORGOTTEN.
    oldest = 1 + int(2 * math.log(FORGOTTEN) / math.log(factor))
    if data.n > oldest:
        data, ages = only_rows(data, range(data.n - oldest, data.n)), ages[-oldest:]
    youngest = ages[-1]
    w = [weight * factor ** (age - youngest) for weight, age in zip(data.weights(), ages)]
    fade, unit = fading(factor, youngest, max(w))
    return remembered_rows(data.replace(w=[weight * fade for weight in w])), unit


def remembered_rows(data: Data) -> Data:
    """The rows whose weight is more than FORGOTTEN times the greatest."""
    w = data.weights()
    least = FORGOTTEN * max(w)
    if min(w) > least:
        return data
    return only_rows(data, [i for i, weight in enumerate(w) if weight > least])


def only_rows(data: Data, rows: Sequence[int]) -> Data:
    """The given rows of the data. NaN or infinity is an error even in a row that is left out."""
    check_all_finite(data)
    return select(data, rows)
