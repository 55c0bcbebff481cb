"""The training rows, read again by what the model says of its features."""

from __future__ import annotations

from collections.abc import Iterator

from ..backends import PYTHON
from ..numerics.core.records import Data, Record
from ..reference.errors import DataError
from ..tables.categories import Categorical, as_list
from ..tables.cells import listed
from ..tables.containers import Labelled, open_table
from ..tables.features import Schema
from ..tables.frame import Arguments, Selected
from ..tables.inputs import Input, read, read_beside, refuse_non_finite
from ..tables.libraries import as_array, check_same_order, plain_column
from ..tables.matching import match, used_places, wrong_width
from ..tables.selection import Reading, on_selected_rows
from ..tables.subsets import Subset, repeatable
from ..tables.trials import as_proportions
from ..tables.weights import read_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

#: Under `forgetting`, a row with this share of the weight of another no longer counts.
FORGOTTEN = 1e-100


class Rows(Record):
    """The rows that count. Each column has an entry for each of them."""

    X: Any  # The rows as they were given, the forgotten ones too.
    given: int  # How many those are.
    numbers: Sequence[int]  # Where these are among them.
    columns: list[list[float]]  # A category is its 0/1 columns.
    Y: list[list[float]]  # A class is its place in `classes_`.
    w: list[float]
    exposure: list[float]

    def answers(self, method: Any) -> list[Any]:
        """What a method such as `predict` gives for each row."""
        return picked(as_list(method(self.X)), self.numbers)

    def thinned(self, step: int) -> Rows:
        """For asking at every step-th row alone: in X, those in between repeat it."""
        sources = [self.numbers[0]] * self.given
        for i, number in enumerate(self.numbers):
            sources[number] = self.numbers[i - i % step]
        return self.replace(X=Subset(sources, self.given).of(self.X, "X"))

    def predictions(self, model: Any) -> list[list[float]]:
        """A column for each target."""
        columns = as_columns(self.answers(model.predict))
        if len(columns) != len(self.Y):
            raise DataError(f"y has {len(self.Y)} targets, but the model has {len(columns)}")
        return columns


def read_rows(model: Any, given: Arguments) -> Rows:
    schema = Schema(tuple(model.features_), hasattr(model, "feature_names_in_"))
    known = schema.names() if schema.named else []
    how = Reading(model.missing == "drop", lambda table: used_places(table, schema), known)
    how = how.replace(takes_targets=not hasattr(model, "classes_"))
    given = given.replace(X=repeatable(given.X))  # It is read more than once.
    return on_selected_rows(PYTHON, lambda _, rows: as_numbers(model, schema, rows), given, how)


def as_numbers(model: Any, schema: Schema, selected: Selected) -> Rows:
    X, y, w, exposure = selected.X, selected.y, selected.sample_weight, selected.exposure
    features = read_features(model, schema, X)
    n, labels = features.rows, features.labels
    has_labels = hasattr(model, "classes_") and selected.trials is None
    targets = read_classes(model, y) if has_labels else read(PYTHON, y, "y")
    if targets.rows != n:
        raise DataError(f"X has {n} rows, but y has {targets.rows}")
    check_same_order(targets.labels, "y", labels, "X")
    exposures = read_beside(PYTHON, 1.0 if exposure is None else exposure, "exposure", n, labels)
    for given, name in (features, "X"), (targets, "y"), (exposures, "exposure"):
        refuse_non_finite(given, name)
    (w,) = read_weights(PYTHON, 1.0 if w is None else w, n, labels).given.columns
    if selected.trials is not None:  # A row stands for so many, with its proportion as their mean.
        data = Data([], targets.columns, w, n)
        data, _, unit = as_proportions(PYTHON, data, 1.0, selected.trials, labels)
        targets, w = targets.replace(columns=data.Y), [unit * w_i for w_i in data.weights()]
    forgetting = getattr(model, "forgetting", 1.0)
    places, total = selected.weighted or (range(n), n)  # Rows of weight 0 let the others fade too.
    w = [w_i * forgetting ** (total - 1 - i) for i, w_i in zip(places, w)]
    least = FORGOTTEN * max(w) if forgetting < 1 else 0.0
    kept = [i for i, w_i in enumerate(w) if w_i > least]
    columns, Y, (exposure,) = (
        [picked(column, kept) for column in given.columns]
        for given in (features, targets, exposures)
    )
    if min(exposure) <= 0:
        raise DataError("exposure must be above 0", kept[exposure.index(min(exposure))])
    return Rows(X, n, kept, columns, Y, picked(w, kept), exposure)


def as_columns(rows: list[Any]) -> list[list[float]]:
    return list(map(list, zip(*rows))) if isinstance(rows[0], list) else [rows]


def picked(values: Sequence[Any], numbers: Sequence[int]) -> list[Any]:
    return list(map(values.__getitem__, numbers))


def read_features(model: Any, schema: Schema, X: Any) -> Input:
    table = open_table(X, "X", schema.names() if schema.named else [])
    given, width = match(PYTHON, table, schema), len(schema.column_names())
    if len(given.columns) != width:
        raise wrong_width(len(given.columns), given.flat, type(model).__name__, width)
    return given


def read_classes(model: Any, y: Any) -> Input:
    y = list(y) if isinstance(y, Iterator) else y
    table = open_table(y, "y")
    if table.width != 1:
        raise DataError(f"y must hold one label for each row, but has {table.width} columns")
    if isinstance(table, Labelled) and not table.flat:
        y = table.fetch(0)
    if isinstance(column := plain_column(y), Categorical):
        labels = column.cells()
    elif hasattr(y, "__array__"):
        labels = list(as_array(y).ravel())
    else:
        labels = as_list(table.columns([0])[0])
    places = {label: k for k, label in enumerate(model.classes_)}
    for row, label in enumerate(labels):
        if label not in places:
            known = listed(as_list(model.classes_))
            raise DataError(f"y has the class {label!r}, but the model's are {known}", row)
    return read(PYTHON, list(map(places.get, labels)), "y").replace(labels=table.index)
