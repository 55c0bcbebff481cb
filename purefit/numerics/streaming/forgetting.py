"""Exponential forgetting: each row multiplies the weights of the rows before it by a factor.

So a row that has k rows after it has its weight times factorᵏ. Such weights fall without end, and
two things keep them within floating point: a common power of two is taken out of them, and a row
that the others outweigh beyond all effect is left out.

>>> data, doublings = faded_rows(Data([[1.0, 2.0, 3.0]], [], None, 3), range(2, -1, -1), 0.5)
>>> data.w, doublings
([0.25, 0.5, 1.0], 0)
"""

from __future__ import annotations

import math

from ..core.columns import finite_ranges, select
from ..core.records import Data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: A weight below this share of another is as good as 0.
FORGOTTEN = 1e-100


def fading(factor: float, age: int, weight: float) -> tuple[float, int]:
    """factor^age, as a number times 2 to an even power. That number keeps `weight` near 1."""
    fade = max(factor**age, FORGOTTEN**2)
    if factor == 1 or fade * weight > 1e-6:
        return fade, 0
    doublings = (math.frexp(fade)[1] + math.frexp(weight)[1]) // 2 * 2
    return math.ldexp(fade, -doublings), doublings


def faded_rows(data: Data, ages: Sequence[int], factor: float) -> tuple[Data, int]:
    """The rows with their faded weights, and the power of two that was taken out of those."""
    youngest, memory = ages[-1], 1 + int(2 * math.log(FORGOTTEN) / math.log(factor))
    if data.n > memory:  # No weight could make up for the age of the others.
        data, ages = kept_rows(data, range(data.n - memory, data.n)), ages[-memory:]
    w = [weight * factor ** (age - youngest) for weight, age in zip(data.weights(), ages)]
    fade, doublings = fading(factor, youngest, max(w))
    return remembered_rows(data.replace(w=[weight * fade for weight in w])), doublings


def remembered_rows(data: Data) -> Data:
    w = data.weights()
    least = FORGOTTEN * max(w)
    return data if min(w) > least else kept_rows(data, [i for i, x in enumerate(w) if x > least])


def kept_rows(data: Data, rows: Sequence[int]) -> Data:
    finite_ranges(data)  # NaN is an error even in a row that is forgotten.
    return select(data, rows)
