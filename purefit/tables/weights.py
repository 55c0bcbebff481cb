"""Sample weights: read, checked, and scaled to be near 1 in size."""

from __future__ import annotations

import math

from ..numerics.core.algebra import weighted_sum
from ..numerics.core.columns import full_ranges
from ..numerics.core.records import LEAST_WEIGHT_UNIT, Data, Record
from ..reference.errors import DataError
from .containers import NoRows
from .inputs import check_beside, read_beside, refuse_non_finite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..backends import Backend
    from ..numerics.core.records import Vector
    from .inputs import Input


class NoWeight(NoRows):
    """There are rows, but none has any weight."""

    def __init__(self, rows: int) -> None:
        super().__init__("every weight is zero")
        self.rows = rows

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return NoWeight, (self.rows,)


class NoNewWeights(DataError):
    """A prediction interval lacks the weights of its rows."""


class Weights(Record):
    """Sample weights that have been read and checked."""

    given: Input
    scaled: Vector  # Those given, divided by the `unit`, so that they are near 1 in size.
    unit: float  # A power of four, so that neither it nor its root rounds anything.
    kept: list[int] | None  # The rows that have weight, unless all have.


def checked_weights(given: Input) -> Weights:
    w = given.columns[0]
    (least, *_), _, (greatest, *_) = full_ranges(Data(given.columns, [], None, given.rows))
    if not least >= 0:
        refuse_non_finite(given, "sample_weight")
        row = next(i for i, weight in enumerate(w) if weight < 0)
        raise DataError(f"sample_weight is negative ({w[row]:g})", row)
    unit = 1.0
    if not 1e-6 < greatest < 1e6:  # Sums with weights far from 1 could overflow or underflow.
        unit = max(4.0 ** min(math.frexp(greatest)[1] // 2, 511), LEAST_WEIGHT_UNIT)
        w, least = weighted_sum([1 / unit], [w]), least / unit
    kept = None if least else [i for i, weight in enumerate(w) if weight]
    return Weights(given, w, unit, kept)


def read_weights(backend: Backend, sample_weight: object, rows: int, labels: object) -> Weights:
    """A weight for each row of X. `labels` are those of the rows, if they have any."""
    if isinstance(sample_weight, Weights):
        check_beside(sample_weight.given, "sample_weight", rows, labels)
        return sample_weight
    return checked_weights(read_beside(backend, sample_weight, "sample_weight", rows, labels))


def new_weights(backend: Backend, X: Input, sample_weight: object, unit: float) -> Vector:
    """The weights of the rows of a prediction interval, in the unit of the fit's weights."""
    if sample_weight is None:
        raise NoNewWeights(
            "after a weighted fit, a prediction interval needs the weight of each new row: pass "
            "sample_weight by the rule that gave the weights of the fit, such as 1/x² if those "
            'were 1/x². Or ask for kind="confidence", the interval of the mean'
        )
    (given,) = read_weights(backend, sample_weight, X.rows, X.labels).given.columns
    w = weighted_sum([1 / unit], [given])
    if not all(w):
        row = list(w).index(0)
        raise DataError(f"the sample_weight of a new row must be above 0, not {given[row]:g}", row)
    return w
