"""The training rows, read again by what the model says of its features."""

from __future__ import annotations

from ..backends import PYTHON
from ..numerics.records import Record
from ..reference.errors import DataError
from ..tables.categories import Categorical, as_list
from ..tables.containers import open_table
from ..tables.features import Schema
from ..tables.inputs import locate, read, read_beside
from ..tables.matching import match
from ..tables.weights import read_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Rows(Record):
    X: Any
    columns: list[list[float]]
    Y: list[list[float]]
    w: list[float]
    exposure: list[float] | None
    numbers: list[int]


def read_rows(model: Any, X: Any, y: Any, sample_weight: Any, per_row: dict[str, Any]) -> Rows:
    schema = Schema(tuple(model.features_), hasattr(model, "feature_names_in_"))
    given = match(PYTHON, open_table(X, "X", []), schema, False)
    n = given.rows
    if hasattr(model, "classes_"):
        classes = as_list(model.classes_)
        Y = [[float(classes.index(a)) for a in as_list(y)]]
    else:
        Y = list(map(list, read(PYTHON, y, "y").columns))
    w = (
        [1.0] * n
        if sample_weight is None
        else list(read_weights(PYTHON, sample_weight, n, None)[0])
    )
    e = per_row.get("exposure")
    return Rows(
        X,
        list(map(list, given.columns)),
        Y,
        w,
        None if e is None else list(map(float, e)),
        list(range(n)),
    )


def as_columns(answers: Any) -> list[list[float]]:
    """What a model has predicted, as a column for each target or class."""
    rows = as_list(answers)
    return list(map(list, zip(*rows))) if isinstance(rows[0], list) else [rows]
