"""The saved form of a model's features."""

from __future__ import annotations

import math

from ..tables.categories import MOST_CATEGORIES
from ..tables.discovery import check_columns
from ..tables.features import CATEGORY, KINDS, Feature, Schema, default_names, simple
from ..tables.shares import Shares, dummy_places
from .fields import Fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .fields import Document

#: What these fields are in an older file, which lacks them.
SINCE_FORMAT_3: Document = {"missing": [], "decimal_comma": False}


def of_feature(feature: Feature) -> Document:
    return {
        "kind": feature.kind,
        "categories": list(feature.categories),
        "baseline": feature.baseline,
        "unseen": list(feature.unseen),
        "text_format": feature.text_format,
        "missing": list(feature.missing),
        "decimal_comma": feature.decimal_comma,
    }


def to_schema(fields: Fields, names: list[str] | None, count: int) -> Schema:
    kinds = fields.items("kinds", count, dict)
    parts = [Fields({**SINCE_FORMAT_3, **part}, "fit.kinds") for part in kinds]
    schema = Schema(tuple(map(to_feature, parts, names or default_names(count))), bool(names))
    check_columns(schema)
    return schema


def to_feature(fields: Fields, name: str) -> Feature:
    kind, categories = fields.get("kind", str), fields.items("categories", None, str, int, float)
    fields.require("kind", kind in KINDS and (kind == CATEGORY) == bool(categories))
    fields.require("categories", len(set(categories)) == len(categories) <= MOST_CATEGORIES)
    fields.require("categories", not {math.inf, -math.inf} & set(categories))
    baseline = fields.get("baseline", str, int, float, type(None))
    fields.require("baseline", baseline is None or baseline in categories)
    unseen = fields.items("unseen", None, str, int, float)
    fields.require("unseen", set(unseen) <= set(categories))
    return simple(name, kind, fields.get("text_format", str, type(None))).replace(
        categories=tuple(categories),
        baseline=baseline,
        unseen=tuple(unseen),
        missing=tuple(fields.items("missing", None, str)),
        decimal_comma=fields.get("decimal_comma", bool),
    )


def to_shares(fields: Fields, schema: Schema | None) -> Shares:
    spans = dummy_places(schema).values() if schema else ()
    means = fields.not_negative("means", sum(map(len, spans)))
    fields.require("means", spans and max(means, default=0) <= 1)
    return Shares(means, fields.number("log_weight"))
