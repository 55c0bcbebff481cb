"""What a model remembers of each raw column of X.

>>> city = simple("city", CATEGORY).replace(categories=("Bern", "Oslo", "Rome"), baseline="Bern")
>>> city.column_names()
['city=Oslo', 'city=Rome']
"""

from __future__ import annotations

from ..numerics.core.records import Record
from . import dates

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .categories import Category

NUMBER = "number"
BOOLEAN = "boolean"  # A number that `degree` has taken no powers of.
CATEGORY = "category"
UNUSED = "unused"  # With `degree=0`, a column that no term names. It is never read.
KINDS = (NUMBER, BOOLEAN, CATEGORY, UNUSED, *dates.KINDS)


class Feature(Record):
    name: str
    kind: str  # One of KINDS.
    categories: tuple[Category, ...]  # In order, the baseline among them.
    baseline: Category | None  # The category without a column, if there is one.
    unseen: tuple[Category, ...]  # Declared to `partial_fit`, but in none of its rows so far.
    text_format: str | None  # Of dates.
    missing: tuple[str, ...]  # The words that the command line was told stand for a missing value.
    decimal_comma: bool  # Whether its table had one, so that the text 1.200 may not be 1.2.

    def with_columns(self) -> list[Category]:
        """The categories that have a 0/1 column."""
        return [category for category in self.categories if category != self.baseline]

    def column_count(self) -> int:
        if self.kind == CATEGORY:
            return len(self.categories) - (self.baseline is not None)
        return 0 if self.kind == UNUSED else 1

    def column_names(self) -> list[str]:
        """The columns of numbers that the feature becomes."""
        if self.kind == CATEGORY:
            return [f"{self.name}={category}" for category in self.with_columns()]
        return [] if self.kind == UNUSED else [self.name]


def simple(name: str, kind: str = NUMBER, text_format: str | None = None) -> Feature:
    """A feature that has no categories."""
    return Feature(name, kind, (), None, (), text_format, (), False)


def default_names(width: int) -> list[str]:
    return [f"x{j + 1}" for j in range(width)]


def default_target_names(count: int) -> list[str]:
    return ["y"] if count == 1 else [f"y{t + 1}" for t in range(count)]


class Schema(Record):
    """The features of a table that is more than numbers. A table of numbers has None for it."""

    features: tuple[Feature, ...]
    named: bool  # Whether the names are the user's.

    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def column_names(self) -> list[str]:
        return [name for feature in self.features for name in feature.column_names()]

    def holds_only_numbers(self) -> bool:
        """Whether the schema is there only to say how numbers were written."""
        return all(feature.kind == NUMBER for feature in self.features)


def features_of(schema: Schema | None, names: list[str] | None, width: int) -> tuple[Feature, ...]:
    return schema.features if schema else tuple(map(simple, names or default_names(width)))


def joined(a: Schema | None, b: Schema | None) -> Schema | None:
    """The schema of the rows of two fits, whose columns must mean the same."""
    if a is None or b is None:
        schema = a or b
        if schema and not schema.holds_only_numbers():
            raise ValueError("cannot merge models whose features are of other kinds")
        return schema
    if a.names() != b.names():
        raise ValueError("cannot merge models with other features, or features in another order")
    features = []
    for f, g in zip(a.features, b.features):
        if (f.kind, f.categories, f.baseline) != (g.kind, g.categories, g.baseline):
            raise ValueError(
                f"cannot merge models in which {f.name!r} has other categories, or is of another "
                "kind: declare the same categories in every piece, and give each to partial_fit"
            )
        unseen = tuple(c for c in f.unseen if c in g.unseen)
        missing, comma = tuple(sorted({*f.missing, *g.missing})), f.decimal_comma or g.decimal_comma
        features.append(f.replace(unseen=unseen, missing=missing, decimal_comma=comma))
    return a.replace(features=tuple(features))
