"""The model frame, as R calls it: the features, the targets, and all else that belongs to a row.

>>> from .inputs import read
>>> from ..backends import PYTHON
>>> given = Selected([1, 3], [2, 7], sample_weight=[1, 2], exposure=1)
>>> read_frame(PYTHON, read(PYTHON, given.X, "X"), read(PYTHON, given.y, "y"), given).data
Data(X=[[1.0, 3.0]], Y=[[2.0, 7.0]], w=[1.0, 2.0], n=2, offset=[0.0, 0.0])
"""

from __future__ import annotations

import math

from ..numerics.core.columns import apply_function, least_or_nan
from ..numerics.core.records import Data, Record
from ..reference.errors import DataError
from .inputs import is_single, read_beside, refuse_non_finite
from .libraries import check_same_order
from .parameters import choice
from .subsets import Subset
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
    y: Any = None
    sample_weight: Any = None
    exposure: Any = None
    groups: Any = None

    def names_columns(self) -> bool:
        """Whether any of them is the name of a column of X."""
        return any(
            isinstance(x, str) for x in (self.y, self.sample_weight, self.exposure, self.groups)
        )


class Selected(Arguments):
    """The arguments with only the rows that count, and which those are. None stands for all."""

    complete: Subset | None = None  # Among the user's rows, those that miss no value.
    weighted: Subset | None = None  # Among the complete rows, those of a weight above 0.
    target: str | None = None  # The name that y was given as.

    def per_row(self) -> dict[str, Any]:
        """By name, the arguments that have a value for each row."""
        given = zip(Arguments.fields, self)
        return {what: value for what, value in given if value is not None and not is_single(value)}

    def dropped(self) -> int:
        """How many rows were left out for a missing value."""
        return self.complete.total - len(self.complete.numbers) if self.complete else 0

    def user_row(self, row: int) -> int:
        """The user's number for one of these rows."""
        for subset in filter(None, (self.weighted, self.complete)):
            row = subset.numbers[row]
        return row

    def renumbered(self, error: DataError) -> DataError:
        """An error about one of these rows, with the user's number for it."""
        return error if error.row is None else DataError(error.reason, self.user_row(error.row))


class Frame(Record):
    """The arguments, read."""

    given: Selected
    features: Input
    targets: Input
    data: Data  # The columns of both, with the weights and the offset.
    weight_unit: float = 1.0  # The user's weights are those of `data` times this.
    clusters: Clusters | None = None  # From the `groups`.

    def refuse_non_finite(self) -> None:
        """Raise an error that names the first NaN or infinity in X or y, if there is one."""
        refuse_non_finite(self.features, "X")
        refuse_non_finite(self.targets, "y")

    def places(self) -> Subset:
        """Where these rows are among the complete ones, which include those of weight 0."""
        return self.given.weighted or Subset(range(self.data.n), self.data.n)


def read_frame(backend: Backend, features: Input, targets: Input, given: Selected) -> Frame:
    """Join X and y, which have been read, with the weights, the exposure and the groups."""
    n = features.rows
    if targets.rows != n:
        raise DataError(f"X has {n} rows, but y has {targets.rows}")
    labels = targets.labels if features.labels is None else features.labels
    offset = read_offset(backend, given.exposure, n, labels)
    check_same_order(targets.labels, "y", features.labels, "X")
    data = Data(features.columns, targets.columns, None, n, offset)
    unit, clusters = 1.0, None
    if given.sample_weight is not None:
        weights = read_weights(backend, given.sample_weight, n, labels)
        data, unit = data.replace(w=weights.scaled), weights.unit
        if weights.kept == []:
            raise NoWeight(n)
    if given.groups is not None:
        from .groups import read_groups

        clusters = read_groups(backend, given.groups, n, labels)
    return Frame(given, features, targets, data, unit, clusters)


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
