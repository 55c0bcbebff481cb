"""Sample weights: checked, without their zeros, and near 1 in size."""

from __future__ import annotations

import math

from ..numerics.algebra import weighted_sum
from ..numerics.columns import ranges, select
from ..numerics.records import Data, Record
from ..reference.errors import DataError
from .containers import NoRows
from .inputs import locate, read_beside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..backends import Backend
    from ..numerics.records import Vector
    from .inputs import Input


class NoWeight(NoRows):
    """There are rows, but none has any weight."""

    rows = 0


class NoNewWeights(DataError):
    """A prediction interval lacks the weights of its rows."""


class Weighted(Record):
    data: Data
    doublings: int  # The user's weights are those of `data` times 2 to this even power.
    kept: list[int] | None  # The user's number of each row, if any were left out.


def read_weights(
    backend: Backend, sample_weight: object, rows: int, labels: object
) -> tuple[Vector, float, float]:
    """The weights, the least and the greatest. `labels` are those of the rows, if they have any."""
    given = read_beside(backend, sample_weight, "sample_weight", rows, labels)
    w = given.columns[0]
    (least,), _, (greatest,) = ranges(Data(given.columns, [], None, rows), 1)
    if not least >= 0:
        locate(given, "sample_weight")
        row = next(i for i, weight in enumerate(w) if weight < 0)
        raise DataError(f"sample_weight is negative ({w[row]:g})", row)
    return w, least, greatest


def new_weights(backend: Backend, X: Input, sample_weight: object, doublings: int) -> Vector:
    """Those of the rows of a prediction interval, in the scale of the weights of the fit."""
    if sample_weight is None:
        raise NoNewWeights(
            "after a weighted fit, a prediction interval needs the weight of each new row: pass "
            'sample_weight, such as sample_weight=1, or ask for kind="confidence"'
        )
    w, least, _ = read_weights(backend, sample_weight, X.rows, X.labels)
    if not least * 0.5**doublings:
        row = list(w).index(least)
        raise DataError(f"the sample_weight of a new row must be above 0, not {least:g}", row)
    return weighted_sum([0.5**doublings], [w])


def weigh(backend: Backend, data: Data, sample_weight: object, labels: object = None) -> Weighted:
    w, least, greatest = read_weights(backend, sample_weight, data.n, labels)
    if not greatest:
        error = NoWeight("every weight is zero")
        error.rows = data.n
        raise error
    # Weights far from 1 would overflow, or fall off the end of fixed point.
    doublings = 0 if 1e-6 < greatest < 1e6 else max(math.frexp(greatest)[1] // 2 * 2, -1000)
    if doublings:
        w, least = weighted_sum([0.5**doublings], [w]), least * 0.5**doublings
    data = data.replace(w=w)
    kept = None if least else [i for i, weight in enumerate(w) if weight]
    return Weighted(select(data, kept) if kept else data, doublings, kept)
