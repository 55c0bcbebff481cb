"""Open the features of a model of format 1.

Such a model knew only columns of numbers. If the command line fitted it, the field `table` of its
file says which raw columns they came from.
"""

from __future__ import annotations

from ..tables import dates
from ..tables.features import CATEGORY, Feature, Schema, simple
from .features import of_feature
from .fields import Fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .fields import Document


def with_raw_features(fit: Document, table: object) -> Document:
    """The field `fit`, with its features described as in format 2."""
    if table is None:
        return {**fit, "kinds": None}
    fields = Fields(table, "table")
    text_format = fields.get("date_format", str, type(None))
    parts = [Fields(part, "table.features") for part in fields.items("features", None, dict)]
    schema = Schema(tuple(to_feature(part, text_format) for part in parts), True)
    fields.require("features", schema.column_names() == fit.get("feature_names"))
    kinds = None if schema.holds_only_numbers() else list(map(of_feature, schema.features))
    return {**fit, "features": len(parts), "feature_names": schema.names(), "kinds": kinds}


def to_feature(fields: Fields, text_format: str | None) -> Feature:
    name, kind = fields.get("name", str), fields.get("kind", str)
    if kind != "text":
        return simple(name, kind, text_format if kind in dates.KINDS else None)
    categories = tuple(sorted(fields.items("categories", None, str)))
    baseline = fields.get("baseline", str, type(None))
    return simple(name, CATEGORY).replace(categories=categories, baseline=baseline)
