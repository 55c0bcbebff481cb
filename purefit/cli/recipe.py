"""How a table's columns became a model's input: saved with the model, and used by `predict`."""

from __future__ import annotations

from typing import Any, NamedTuple

from .columns import KINDS, NUMBER, TEXT, Column
from .messages import InputError


class Recipe(NamedTuple):
    features: list[Column]
    targets: list[str]  # empty if they are not known
    has_header: bool  # this and the next two describe the training table
    width: int
    separator: str
    date_format: str | None

    def names(self) -> list[str]:
        return [column.name for column in self.features]


def to_json(recipe: Recipe) -> dict[str, Any]:
    return {**recipe._asdict(), "features": list(map(_column_to_json, recipe.features))}


def _column_to_json(column: Column) -> dict[str, Any]:
    fields: dict[str, Any] = {"name": column.name, "position": column.position, "kind": column.kind}
    if column.kind == TEXT:
        fields.update(categories=sorted(column.categories), baseline=column.baseline)
    return fields


def recipe_for(model: Any, stored: object) -> Recipe:
    """The stored recipe, checked against the model. A model from the library has none."""
    names = list(getattr(model, "feature_names_in_", ()))
    if stored is None:
        labels = names or [f"x{i + 1}" for i in range(model.n_features_in_)]
        features = [Column(name, position, NUMBER) for position, name in enumerate(labels)]
        recipe = Recipe(features, [], bool(names), len(labels), ",", None)
    else:
        recipe = _from_json(stored)
        _require([name for column in recipe.features for name in column.names()] == names)
    for column in recipe.features:
        column.is_closed = True
    return recipe


def _from_json(stored: object) -> Recipe:
    recipe = Recipe(
        [_column_from_json(fields) for fields in _field(stored, "features", list)],
        _texts(stored, "targets"),
        _field(stored, "has_header", bool),
        _field(stored, "width", int),
        _field(stored, "separator", str),
        _field(stored, "date_format", str, type(None)),
    )
    positions = {column.position for column in recipe.features}
    _require(len(positions) == len(recipe.features))
    _require(all(0 <= position < recipe.width for position in positions))
    return recipe


def _column_from_json(fields: object) -> Column:
    name, kind = _field(fields, "name", str), _field(fields, "kind", str)
    _require(kind in KINDS)
    column = Column(name, _field(fields, "position", int), kind)
    if kind == TEXT:
        column.categories = {text: code for code, text in enumerate(_texts(fields, "categories"))}
        column.baseline = _field(fields, "baseline", str, type(None))
        _require(column.baseline is None or column.baseline in column.categories)
    return column


def _field(fields: Any, key: str, *types: type) -> Any:
    _require(isinstance(fields, dict) and key in fields and type(fields[key]) in types)
    return fields[key]


def _texts(fields: object, key: str) -> list[str]:
    texts: list[str] = _field(fields, key, list)
    _require(all(isinstance(text, str) for text in texts))
    return texts


def _require(holds: bool) -> None:
    if not holds:
        raise InputError("the saved model is damaged: its record of the table's columns is invalid")
