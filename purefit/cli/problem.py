"""A table that has been read, put as the X, y and weights that a model takes."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

from .columns import TEXT, Column, model_input
from .dataset import Dataset
from .messages import InputError, quoted
from .roles import Roles

MAX_DUMMY_CELLS = 500_000_000  # 4 GB of doubles, from a file that may be a hundredth of that


class Problem(NamedTuple):
    data: Dataset
    roles: Roles
    features: dict[str, array[float]]
    y: Any  # one column, a dict of columns, or a list of labels
    weights: array[float] | None


def is_classifier(model: Any) -> bool:
    return hasattr(model, "predict_proba")


def pose(data: Dataset, roles: Roles, model: Any) -> Problem:
    texts = [column for column in roles.features if column.kind == TEXT]
    # The intercept stands for one category of each column. Without it, one column keeps them all.
    has_intercept = model.get_params().get("fit_intercept", True)
    for column in texts if has_intercept else texts[1:]:
        column.baseline = min(column.categories)
    _check_dummies(data, roles.features, texts)
    features = model_input(roles.features, [data.values[column] for column in roles.features])
    y = _labels(data, roles.targets) if is_classifier(model) else _targets(data, roles.targets)
    weights = data.values[roles.weights[0]] if roles.weights else None
    return Problem(data, roles, features, y, weights)


def _check_dummies(data: Dataset, features: list[Column], texts: list[Column]) -> None:
    names = [name for column in features for name in column.names()]
    if not names:
        raise InputError("there is nothing to fit from: each feature holds a single category")
    if len(set(names)) < len(names):
        raise InputError("a dummy column, named column=category, clashes with another. Rename one")
    if data.rows * sum(len(column.names()) for column in texts) > MAX_DUMMY_CELLS:
        largest = max(texts, key=lambda column: len(column.categories))
        raise InputError(
            f"the dummy columns would pass the limit of {MAX_DUMMY_CELLS:,} cells. "
            f"Leave out the largest with --ignore {data.table.argument(largest.position)}"
        )


def _targets(data: Dataset, targets: list[Column]) -> array[float] | dict[str, array[float]]:
    for column in targets:
        if column.kind == TEXT:
            first = next(iter(column.categories))
            raise InputError(
                f"line {data.line_of(0)}, {data.table.describe(column.position)}: the target holds "
                f"text, such as {quoted(first)}. Classify it with --model logistic, "
                "or choose another column with --target"
            )
    if len(targets) == 1:
        return data.values[targets[0]]
    return {column.name: data.values[column] for column in targets}


def _labels(data: Dataset, targets: list[Column]) -> list[str] | array[float]:
    if len(targets) > 1:
        raise InputError("--model logistic takes one --target")
    values, categories = data.values[targets[0]], list(targets[0].categories)
    return [categories[int(code)] for code in values] if categories else values


def label_text(label: object) -> str:
    """A class as the table wrote it: 1, not the 1.0 that it was read as."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def predicted_columns(predictions: Any) -> list[Sequence[float]]:
    """What a model has predicted, as one column for each value in a row."""
    rows = plain(predictions)
    return list(zip(*rows)) if isinstance(rows[0], (list, tuple)) else [rows]


def plain(value: Any) -> Any:
    """A list in place of the array that a classifier gives once scikit-learn is loaded."""
    return value.tolist() if hasattr(value, "tolist") else value
