"""How `fit` read its table. This is saved with the model, so that `predict` reads the next alike.

The model itself knows its features' kinds and categories.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ..tables.dates import KINDS
from ..tables.features import CATEGORY, UNUSED, Feature
from .arguments import Options
from .cells import DATE, NUMBER, TEXT
from .columns import Column
from .dataset import Dataset
from .dates import order_of
from .messages import InputError

# The flags that hold for any file from the same source, and their types when given.
_REMEMBERED = {
    "encoding": str,
    "separator": str,
    "decimal": str,
    "header": bool,
    "comments": bool,
    "missing": list,
    "date_format": list,
}


class Recipe(NamedTuple):
    features: list[Column]  # each at its position in the training table
    targets: list[str]  # empty if they are not known
    has_header: bool
    width: int
    separator: str
    decimal: str  # empty if no cell showed it
    flags: dict[str, Any]

    def names(self) -> list[str]:
        return [column.name for column in self.features]

    def with_flags(self, options: Options) -> Options:
        """The flags of `fit`, unless `predict` is given its own. Missing words add up."""
        unset = {name: x for name, x in self.flags.items() if getattr(options, name) in (None, [])}
        missing = [*options.missing, *self.flags.get("missing", ())]
        return options._replace(**{**unset, "missing": missing, "header": options.header})


def to_json(data: Dataset) -> dict[str, Any]:
    table = data.table
    flags = {name: getattr(table.options, name) for name in _REMEMBERED}
    return {
        "features": [{"position": c.position, "symbol": c.symbol} for c in data.features],
        "targets": [column.name for column in data.targets],
        "has_header": bool(table.header),
        "width": table.width,
        "separator": table.separator,
        "decimal": data.converter.decimal,
        "flags": {name: value for name, value in flags.items() if value not in (None, [])},
    }


def recipe_for(model: Any, stored: Any) -> Recipe:
    """The stored recipe, checked against the model. A model from the library has none."""
    features = model.features_
    if stored is None:
        columns = [_column(f, j) for j, f in enumerate(features) if f.kind != UNUSED]
        return Recipe(columns, [], hasattr(model, "feature_names_in_"), len(features), ",", "", {})
    places = _field(stored, "features", list)
    recipe = Recipe(
        [
            _column(feature, _field(place, "position", int), _field(place, "symbol", str, ""))
            for feature, place in zip(features, places)
        ],
        _field(stored, "targets", list),
        _field(stored, "has_header", bool),
        _field(stored, "width", int),
        _field(stored, "separator", str),
        _field(stored, "decimal", str, ""),
        _field(stored, "flags", dict, {}),
    )
    positions = {
        column.position for column in recipe.features if 0 <= column.position < recipe.width
    }
    _require(len(positions) == len(features) == len(places))
    _require(all(type(value) is _REMEMBERED.get(name) for name, value in recipe.flags.items()))
    lists = [recipe.targets, *(value for value in recipe.flags.values() if type(value) is list)]
    _require(all(type(text) is str for texts in lists for text in texts))
    _require({recipe.decimal, recipe.flags.get("decimal", "")} <= {"", ".", ","})
    _require(len(recipe.flags.get("separator", ",")) == 1)
    return recipe


def _column(feature: Feature, position: int, symbol: str = "") -> Column:
    is_date = feature.kind in KINDS and feature.kind != "duration"  # That is a number of days.
    column = Column(feature.name, position, TEXT if feature.kind == CATEGORY else NUMBER)
    column.is_trained, column.symbol = True, symbol
    column.categories = {category: code for code, category in enumerate(feature.categories)}
    if is_date:
        column.kind, column.date_kind = DATE, feature.kind
        column.date_format = feature.text_format or ""
        column.date_order = order_of(column.date_format)
    return column


def _field(fields: Any, key: str, kind: type, default: Any = None) -> Any:
    """Only what format 1 did not store has a default."""
    _require(isinstance(fields, dict) and type(fields.get(key, default)) is kind)
    return fields.get(key, default)


def _require(holds: bool) -> None:
    if not holds:
        raise InputError("the saved model is damaged: its record of the table's columns is invalid")
