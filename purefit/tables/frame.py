"""The model frame, as R calls it: the features, the targets, and all else that belongs to a row.

>>> from .inputs import read
>>> from ..backends import PYTHON
>>> given = Selected([1, 3], [2, 7], sample_weight=[1, 2], exposure=1)
>>> read_frame(PYTHON, read(PYTHON, given.X, "X"), read(PYTHON, given.y, "y"), given).data
Data(X=[[1.0, 3.0]], Y=[[2.0, 7.0]], w=[1.0, 2.0], n=2, offset=[0.0, 0.0])
"""

from __future__ import annotations

import math
from types import MappingProxyType

from ..numerics.core.columns import apply_function
from ..numerics.core.records import Data, Record
from ..options import option
from ..reference.errors import DataError
from .inputs import check_at_least, is_single, read_beside, refuse_non_finite
from .libraries import check_same_order
from .parameters import choice, whole
from .subsets import Subset
from .weights import NoWeight, read_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from ..backends import Backend
    from ..numerics.core.records import Vector
    from ..numerics.inference.robust import Clusters
    from .inputs import Input
    from .trials import Trials


NO_NAMES: Mapping[str, str] = MappingProxyType({})


class Arguments(Record):
    """What the user passed to `fit`, `score` or `diagnostics`, before any of it is read."""

    X: Any
    y: Any = None
    sample_weight: Any = None
    exposure: Any = None
    groups: Any = None
    trials: Any = None

    def names_columns(self) -> bool:
        """Whether any of them is the name of a column of X."""
        return any(isinstance(value, str) for value in self[1 : len(Arguments.fields)])

    def may_name_targets(self) -> bool:
        """Whether y is a list of texts, which for a regression can only be names."""
        return type(self.y) in (list, tuple) and bool(self.y) and type(self.y[0]) is str


class Selected(Arguments):
    """The arguments with only the rows that count, and which those are. None stands for all."""

    complete: Subset | None = None  # Among the user's rows, those that miss no value.
    weighted: Subset | None = None  # Among the complete rows, those of a weight above 0.
    names: Mapping[str, str] = NO_NAMES  # By argument, the name or the term that it was given as.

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
    trials: Trials | None = None  # With them, y is a proportion, and each weight is multiplied.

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
    frame = Frame(given, features, targets, data, unit, clusters)
    if given.trials is None:
        return frame
    from .trials import as_proportions

    rows, trials, unit = as_proportions(backend, data, unit, given.trials, labels)
    targets = targets.replace(flat=False, classes=[0, 1])
    return frame.replace(targets=targets, data=rows, weight_unit=unit, trials=trials)


def read_offset(backend: Backend, exposure: object, rows: int, labels: object) -> Vector | None:
    """The logarithm of each row's exposure, if there is one."""
    if exposure is None:
        return None
    given = read_beside(backend, exposure, "exposure", rows, labels)
    check_at_least(given, "exposure", math.ulp(0.0), "must be above 0")
    return apply_function("log", given.columns[0])


class ErrorChoice(Record):
    """Which standard errors are wanted, checked."""

    kind: str
    clusters: Clusters | None  # If the kind is "cluster".
    lags: int | None  # If it is "HAC".


def checked_errors(errors: str, lags: object, frame: Frame, others: Sequence[str]) -> ErrorChoice:
    """Refuse a kind that is neither classical nor among the `others`, or lacks what it needs."""
    choice("errors", errors, "classical", *others)
    if errors == "cluster" and not frame.clusters:
        raise ValueError('errors="cluster" needs the cluster of each row: fit(X, y, groups=...)')
    if errors != "cluster" and frame.clusters:
        raise ValueError(f'groups are only for errors="cluster", but errors is {errors!r}')
    if errors != "HAC":
        if lags is not None:
            raise ValueError(f"{option('lags')} is only for {option('errors', 'HAC')}")
        return ErrorChoice(errors, frame.clusters, None)
    from ..reference.robust import usual_lags

    n = frame.data.n
    count = min(usual_lags(n), n - 1) if lags is None else whole("lags", lags, 0)
    if count >= n:
        raise DataError(f"lags is {count:,}, but must be less than the {n:,} rows")
    return ErrorChoice(errors, None, count)


def check_taken(model: Any, **arguments: object) -> None:
    """Refuse an argument with a value for each row that the model's `fit` does not take."""
    for name, value in arguments.items():
        if value is not None and name not in (model.fit.__kwdefaults__ or ()):
            raise TypeError(f"{type(model).__name__} has no {name}")
