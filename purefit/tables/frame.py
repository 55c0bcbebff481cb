"""The model frame, as R calls it: the features, the targets, and all else that belongs to a row.

>>> from .inputs import read
>>> from ..backends import PYTHON
>>> given = Arguments([1, 2, 3], [2, 4, 7], sample_weight=[1, 0, 2], exposure=1)
>>> frame = read_frame(PYTHON, read(PYTHON, given.X, "X"), read(PYTHON, given.y, "y"), given)
>>> frame.data, frame.kept
(Data(X=[[1.0, 3.0]], Y=[[2.0, 7.0]], w=[1.0, 2.0], n=2, offset=[0.0, 0.0]), [0, 2])
"""

from __future__ import annotations

import math

from ..numerics.core.columns import apply_function, least_or_nan, select
from ..numerics.core.records import Data, Record
from ..reference.errors import DataError
from .inputs import read_beside, refuse_non_finite
from .libraries import check_same_order
from .parameters import choice
from .weights import NoWeight, read_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..backends import Backend
    from ..numerics.core.records import Vector
    from ..numerics.inference.robust import Clusters
    from .inputs import Input


class Arguments(Record):
    """What the user passed to `fit`, `score` or `diagnostics`, before any of it is read."""

    X: Any
    y: Any
    sample_weight: Any = None
    exposure: Any = None
    groups: Any = None


class Frame(Record):
    """The arguments, read. Only `features` and `targets` still have any rows of weight 0."""

    features: Input
    targets: Input
    data: Data  # The columns of both, with the weights and the offset.
    weight_unit: float = 1.0  # The user's weights are those of `data` times this.
    kept: list[int] | None = None  # The user's number of each row of `data`, if any were left out.
    clusters: Clusters | None = None  # From the `groups`.

    def in_user_terms(self, error: DataError) -> DataError:
        """An error from the fit of `data`, in terms of the user's rows and columns.

        The fit is the first to notice NaN or infinity, and only here is it sought out.
        """
        refuse_non_finite(self.features, "X")
        refuse_non_finite(self.targets, "y")
        if self.kept and error.row is not None:
            return DataError(error.reason, self.kept[error.row])
        return error


def read_frame(backend: Backend, features: Input, targets: Input, given: Arguments) -> Frame:
    """Join X and y, which have been read, with the weights, the exposure and the groups."""
    n = features.rows
    if targets.rows != n:
        raise DataError(f"X has {n} rows, but y has {targets.rows}")
    labels = targets.labels if features.labels is None else features.labels
    offset = read_offset(backend, given.exposure, n, labels)
    check_same_order(targets.labels, "y", features.labels, "X")
    data = Data(features.columns, targets.columns, None, n, offset)
    unit, kept, clusters = 1.0, None, None
    if given.sample_weight is not None:
        weights = read_weights(backend, given.sample_weight, n, labels)
        data, unit, kept = data.replace(w=weights.scaled), weights.unit, weights.kept
        if kept == []:
            raise NoWeight(n)
        if kept:
            data = select(data, kept)
    if given.groups is not None:
        from .groups import read_groups

        clusters = read_groups(backend, given.groups, n, labels, kept)
    return Frame(features, targets, data, unit, kept, clusters)


def read_offset(backend: Backend, exposure: object, rows: int, labels: object) -> Vector | None:
    """The logarithm of each row's exposure, if there is one."""
    if exposure is None:
        return None
    given = read_beside(backend, exposure, "exposure", rows, labels)
    check_at_least(given, "exposure", math.ulp(0.0), "must be above 0")
    return apply_function("log", given.columns[0])


def check_at_least(given: Input, name: str, least: float, reason: str) -> None:
    """Raise an error for the first value of a column that is below `least`, or is not finite."""
    if not least_or_nan(given.columns[0]) >= least:
        refuse_non_finite(given, name)
        row, value = next((i, x) for i, x in enumerate(given.columns[0]) if x < least)
        raise DataError(f"{name} is {value:g}, but {reason}", row)


def check_errors(errors: str, frame: Frame, robust_kinds: Sequence[str]) -> None:
    """Refuse a kind of standard errors that is not offered, or that does not go with the groups."""
    choice("errors", errors, "classical", *robust_kinds)
    if errors == "cluster" and not frame.clusters:
        raise ValueError('errors="cluster" needs the cluster of each row: fit(X, y, groups=...)')
    if errors != "cluster" and frame.clusters:
        raise ValueError(f'groups are only for errors="cluster", but errors is {errors!r}')
