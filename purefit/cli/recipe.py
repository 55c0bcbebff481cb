"""How `fit` read its table. This is saved with the model, so that `predict` reads the next alike.

The model itself knows its features' kinds and categories.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ..reading.body import Body
from ..reading.columns import Column
from ..reading.messages import InputError
from ..reading.options import Options
from ..reading.source import WHITE_SPACE, Chunk
from ..tables.dates import KINDS
from ..tables.features import CATEGORY, UNUSED, Feature, simple
from ..tables.named import is_term_text
from ..tables.terms import names_in
from ..tables.text_kinds import DATE, NUMBER, TEXT
from .roles import Roles

# The flags that hold for any file from the same source, and their types.
_FLAGS = {
    **dict.fromkeys(["encoding", "separator", "decimal"], str),
    **dict.fromkeys(["header", "comments"], bool),
    **dict.fromkeys(["missing", "date_format"], list),
}


def to_json(data: Roles) -> dict[str, Any]:
    def place(column: Column) -> dict[str, Any]:
        return {"position": column.position, "symbol": column.symbol, "numeric": column.drops_flags}

    table = data.table
    exposure = [column for keyword, column in data.per_row.items() if keyword == "exposure"]
    names = {keyword: column.name for keyword, column in data.per_row.items()}
    flags = {name: getattr(table.options, name) for name in _FLAGS}
    return {
        "features": list(map(place, data.features)),
        "exposure": [{"name": c.name, **place(c)} for c in exposure],
        "weights": names.get("sample_weight", ""),
        "trials": names.get("trials", ""),
        "targets": [column.name for column in data.targets],
        "target_term": bool(data.term),
        "has_header": bool(table.header),
        "log": table.is_log,
        "width": table.width,
        "separator": table.separator,
        "decimal": data.converter.decimal,
        "flags": {name: value for name, value in flags.items() if value not in (None, [])},
    }


class Recipe:
    """What `to_json` stored, checked against the model. A model from the library has nothing.

    One that was loaded and saved again has only what its features remember.
    """

    def __init__(self, model: Any, stored: Any) -> None:
        features = model.features_
        stored = _from_library(model) if stored is None else stored
        places = _field(stored, "features", list)
        _require(len(places) == len(features))
        self.features = [_column(*pair) for pair in zip(features, places) if pair[0].kind != UNUSED]
        exposures = _field(stored, "exposure", list, [])  # one or none
        self.exposure = [_column(simple(_field(x, "name", str)), x) for x in exposures]
        self.weights: str = _field(
            stored, "weights", str, ""
        )  # the name of their column, or a term
        self.trials: str = _field(stored, "trials", str, "")
        self.targets: list[str] = _field(stored, "targets", list)  # empty if they are not known
        self.has_target_term: bool = _field(stored, "target_term", bool, False)
        self.has_header: bool = _field(stored, "has_header", bool)
        # None if the file is from before a date was joined to its time.
        self.is_log: bool | None = _field(stored, "log", bool) if "log" in stored else None
        self.width: int = _field(stored, "width", int)
        self.separator: str = _field(stored, "separator", str)
        self.decimal: str = _field(stored, "decimal", str, "")  # empty if no cell showed it
        self.flags: dict[str, Any] = _field(stored, "flags", dict, {})
        _require(all(0 <= column.position < self.width for column in self.columns()))
        _require(all(type(value) is _FLAGS.get(name) for name, value in self.flags.items()))
        lists = [self.targets, *(value for value in self.flags.values() if type(value) is list)]
        _require(all(type(text) is str for texts in lists for text in texts))
        _require({self.decimal, self.flags.get("decimal", "")} <= {"", ".", ","})
        _require(len(self.flags.get("separator", ",")) == 1)

    def take_readings(self) -> None:
        """For `--inverse`: read the target in place of the features, or the columns of its term."""
        target = (self.targets or ["y"])[0]
        names = names_in(target) if self.has_target_term else [target]
        self.features = [_column(simple(name), {"position": j}) for j, name in enumerate(names)]
        self.width = len(names)
        self.has_header = self.has_header and bool(self.targets)

    def columns(self) -> list[Column]:
        return self.features + self.exposure

    def names(self) -> list[str]:
        """Each once: the exposure may be a feature too."""
        return list(dict.fromkeys(column.name for column in self.columns()))

    def features_for(self, model: Any, values: Sequence[Sequence[float]]) -> dict[str, Any]:
        """X, from the values of the columns."""
        X = {c.name: c.for_model(cells) for c, cells in zip(self.features, values)}
        if hasattr(model, "feature_names_in_"):
            return X
        unused = [0.0] * len(values[0])  # This model takes every column, by position.
        return {feature.name: X.get(feature.name, unused) for feature in model.features_}

    def splits_moments(self, sample: Chunk, options: Options) -> bool:
        """Whether the model takes the date and the time of this log as two columns."""
        is_older = self.is_log is None and self.separator == WHITE_SPACE
        if is_older and Body(sample, WHITE_SPACE, options).width == self.width:
            return True
        return not self.is_log and any(column.date_kind == "time" for column in self.features)

    def place(self, positions: Iterable[int]) -> None:
        """Point the columns at these positions, one for each of the names."""
        by_name = dict(zip(self.names(), positions))
        for column in self.columns():
            column.position = by_name[column.name]

    def with_flags(self, options: Options) -> Options:
        """The flags of `fit`, unless `predict` is given its own. Missing words add up."""
        unset = {name: x for name, x in self.flags.items() if getattr(options, name) in (None, [])}
        missing = [*options.missing, *self.flags.get("missing", ())]
        return options._replace(**{**unset, "missing": missing, "header": options.header})


def _from_library(model: Any) -> dict[str, Any]:
    """What `to_json` would have stored, as far as the model itself knows it."""
    training, first = model._latest.training, model.features_[0]
    places = [{"position": position} for position in range(model.n_features_in_)]
    exposure = training.named.get("exposure", "")
    is_column = exposure and not is_term_text(exposure)
    return {
        "features": places,
        "exposure": [{"name": exposure, "position": len(places)}] if is_column else [],
        "weights": training.named.get("sample_weight", ""),
        "trials": training.named.get("trials", ""),
        "targets": training.target_names or [],
        "target_term": is_term_text(training.named.get("y", "")),
        "has_header": hasattr(model, "feature_names_in_"),
        "width": len(places) + bool(is_column),
        "separator": ",",
        "flags": {
            "missing": list(first.missing),
            **({"decimal": ","} if first.decimal_comma else {}),
        },
    }


def _column(feature: Feature, place: object) -> Column:
    column = Column(feature.name, _field(place, "position", int), NUMBER)
    column.is_trained, column.symbol = True, _field(place, "symbol", str, "")
    column.drops_flags = _field(place, "numeric", bool, False)
    if feature.kind == CATEGORY:
        column.kind, column.categories = TEXT, {c: k for k, c in enumerate(feature.categories)}
    elif feature.kind in KINDS and feature.kind != "duration":  # which is a number of days
        column.kind, column.date_kind = DATE, feature.kind
        column.date_format = feature.text_format
    return column


def _field(fields: Any, key: str, kind: type, default: Any = None) -> Any:
    """Only what an earlier format did not store has a default."""
    _require(isinstance(fields, dict) and type(fields.get(key, default)) is kind)
    return fields.get(key, default)


def _require(holds: bool) -> None:
    if not holds:
        raise InputError("the saved model is damaged: its record of the table's columns is invalid")
