"""Sample weights: checked, without their zeros, and near 1 in size."""

from __future__ import annotations

import math

from ..numerics.core.algebra import weighted_sum
from ..numerics.core.columns import ranges, select
from ..numerics.core.records import Data, Record
from ..reference.errors import DataError
from .containers import NoRows
from .inputs import check_beside, locate, read_beside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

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


class Weighted(Record):
    data: Data
    doublings: int  # The user's weights are those of `data` times 2 to this even power.
    kept: list[int] | None  # The user's number of each row, if any were left out.


class Weights(Record):
    """Sample weights that have been read and checked."""

    given: Input
    scaled: Vector  # Near 1 in size: those given are these times 2 to the power `doublings`.
    doublings: int
    kept: list[int] | None  # The rows that have weight, unless all have.


class WithWeights(Record):
    """The weights, passed on with one more argument that has a value for each row."""

    sample_weight: Any


def checked_weights(given: Input) -> Weights:
    w = given.columns[0]
    (least, *_), _, (greatest, *_) = ranges(Data(given.columns, [], None, given.rows), 1)
    if not least >= 0:
        locate(given, "sample_weight")
        row = next(i for i, weight in enumerate(w) if weight < 0)
        raise DataError(f"sample_weight is negative ({w[row]:g})", row)
    # Weights far from 1 would overflow, or fall off the end of fixed point.
    doublings = 0 if 1e-6 < greatest < 1e6 else max(math.frexp(greatest)[1] // 2 * 2, -1000)
    if doublings:
        w, least = weighted_sum([0.5**doublings], [w]), least * 0.5**doublings
    kept = None if least else [i for i, weight in enumerate(w) if weight]
    return Weights(given, w, doublings, kept)


def read_weights(backend: Backend, sample_weight: object, rows: int, labels: object) -> Weights:
    """A weight for each row of X. `labels` are those of the rows, if they have any."""
    if isinstance(sample_weight, Weights):
        check_beside(sample_weight.given, "sample_weight", rows, labels)
        return sample_weight
    return checked_weights(read_beside(backend, sample_weight, "sample_weight", rows, labels))


def new_weights(backend: Backend, X: Input, sample_weight: object, doublings: int) -> Vector:
    """Those of the rows of a prediction interval, in the scale of the weights of the fit."""
    if sample_weight is None:
        raise NoNewWeights(
            "after a weighted fit, a prediction interval needs the weight of each new row: pass "
            "sample_weight by the rule that gave the weights of the fit, such as 1/x² if those "
            'were 1/x². Or ask for kind="confidence", the interval of the mean'
        )
    (given,) = read_weights(backend, sample_weight, X.rows, X.labels).given.columns
    w = weighted_sum([0.5**doublings], [given])
    if not all(w):
        row = list(w).index(0)
        raise DataError(f"the sample_weight of a new row must be above 0, not {given[row]:g}", row)
    return w


def weigh(backend: Backend, data: Data, sample_weight: object, labels: object = None) -> Weighted:
    """The rows that have weight."""
    _, w, doublings, kept = read_weights(backend, sample_weight, data.n, labels)
    if kept == []:
        raise NoWeight(data.n)
    data = data.replace(w=w)
    return Weighted(select(data, kept) if kept else data, doublings, kept)
