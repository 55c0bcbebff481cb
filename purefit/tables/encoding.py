"""The raw columns of X become the columns of numbers that a model computes with."""

from __future__ import annotations

from ..numerics.core.dummies import dummy_columns
from ..reference.errors import DataError
from .categories import Categorical, place_among
from .containers import Table, flat_cells
from .dates import KINDS, Dates
from .features import CATEGORY, Feature, Schema
from .inputs import Input, doubles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..backends import Backend
    from ..numerics.core.records import Vector

#: Of all the 0/1 columns together: 4 GB of doubles, from a table that may be a hundredth of that.
MOST_DUMMY_CELLS = 500_000_000
#: The code of a category that the column has not got.
NO_CODE = -1.0


def encode(
    backend: Backend, table: Table, found: list[tuple[int, Feature, Any]], schema: Schema | None
) -> Input:
    """`found` has each feature that is used, after its place in the table and before its column."""
    rows = len(found[0][2])
    if schema:
        check_size(schema, rows)
    parts: list[Vector] = []
    for j, feature, column in found:
        if feature.kind == CATEGORY:
            parts += dummies(column, feature, table, j)
        elif feature.kind in KINDS and isinstance(column, Dates):
            parts.append(numbers(column.days, table, j))
        else:
            parts.append(doubles(column, table, j))
    names = schema.column_names() if schema else table.names
    columns = backend.of_columns(parts)
    return Input(columns, rows, names, table.flat, table.array, table.index, schema)


def check_size(schema: Schema, rows: int) -> None:
    sizes = {f.name: len(f.with_columns()) for f in schema.features}
    if rows * sum(sizes.values()) > MOST_DUMMY_CELLS:
        raise DataError(
            f"the 0/1 columns would pass the limit of {MOST_DUMMY_CELLS:,} cells: take fewer rows "
            f"at a time, or leave out {max(sizes, key=sizes.__getitem__)!r}, which has the most"
        )


def numbers(values: Any, table: Table, j: int) -> Vector:
    """Doubles from any flat sequence, such as the codes of a `Categorical`."""
    return doubles(flat_cells(values, table, j), table, j)


def dummies(column: Categorical, feature: Feature, table: Table, j: int) -> list[Vector]:
    """The feature's 0/1 columns. The column may number its categories in its own way."""
    places = place_among(feature.categories, column.categories)
    code_of = {place: float(code) for code, place in enumerate(places) if place is not None}
    codes = numbers(column.codes, table, j)
    if len(code_of) < len(places) - places.count(None):  # Two codes spell the same category.
        merged = [NO_CODE if place is None else code_of[place] for place in places]
        codes = numbers([merged[int(code)] for code in codes], table, j)
    kept = [k for k, category in enumerate(feature.categories) if category != feature.baseline]
    return list(dummy_columns(codes, [code_of.get(k, NO_CODE) for k in kept])) if kept else []
