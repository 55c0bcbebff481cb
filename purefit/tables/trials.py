"""y successes in so many trials. Such a row is fitted as its proportion, with the trials as weight.

>>> from ..backends import PYTHON
>>> as_proportions(PYTHON, Data([], [[1.0, 3.0]], None, 2), 1.0, [4, 3], None)[0]
Data(X=[], Y=[[0.25, 1.0]], w=[4.0, 3.0], n=2, offset=None)
"""

from __future__ import annotations

import math
from operator import truediv

from ..numerics.core.algebra import scaled_rows, weighted_sum
from ..numerics.core.columns import extremes
from ..numerics.core.records import Data, Record
from ..reference.errors import DataError
from .inputs import check_at_least, is_single, read, read_beside
from .subsets import Subset
from .weights import checked_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..backends import Backend
    from ..numerics.core.records import Vector


class Trials(Record):
    """The rows as they were given."""

    successes: Vector
    failures: Vector
    counts: Vector  # The trials: the sum of both.
    w: Vector | None  # The weights before they were multiplied by those.
    weight_unit: float


def as_proportions(
    backend: Backend, data: Data, weight_unit: float, trials: Any, labels: Any
) -> tuple[Data, Trials, float]:
    """The rows with proportions for y; their counts; and the unit of their new weights."""
    given = read_beside(backend, trials, "trials", data.n, labels)
    check_at_least(given, "trials", math.ulp(0.0), "must be above 0")
    (successes,), (counts,) = data.Y, given.columns
    failures = weighted_sum([1.0, -1.0], [counts, successes])
    if extremes(failures)[0] < 0:
        row = next(i for i, x in enumerate(failures) if x < 0)
        raise too_many(successes[row], counts[row], row)
    if extremes(successes)[1] <= 1 < extremes(counts)[1] and any(y % 1 for y in successes):
        raise DataError("y holds proportions, but with trials it is the number of successes")
    w = given.columns if data.w is None else scaled_rows([counts], data.w)
    weights = checked_weights(given.replace(columns=w))
    proportions = read(backend, list(map(truediv, successes, counts)), "y").columns
    as_given = Trials(successes, failures, counts, data.w, weight_unit)
    return data.replace(Y=proportions, w=weights.scaled), as_given, weight_unit * weights.unit


def too_many(successes: float, trials: float, row: int) -> DataError:
    return DataError(f"y has more successes than trials: {successes:g} of {trials:g}", row)


def rows_with_trials(backend: Backend, y: Any, trials: Any) -> Subset | None:
    """The rows that have any trials, unless all have. The others tell nothing."""
    if is_single(trials):
        return None
    counts = read(backend, trials, "trials").columns[0]
    if extremes(counts)[0] != 0:
        return None
    for row, (successes, count) in enumerate(zip(read(backend, y, "y").columns[0], counts)):
        if successes and not count:
            raise too_many(successes, count, row)
    kept = [row for row, count in enumerate(counts) if count]
    if not kept:
        raise DataError("trials is 0 in every row")
    return Subset(kept, len(counts))
