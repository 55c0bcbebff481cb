"""After a fit: find the model's features in a new table, and check that they are of their kinds.

The table may hold the raw columns, or else the columns of numbers that they became.
"""

from __future__ import annotations

import math

from ..numerics.core.columns import full_ranges
from ..numerics.core.records import Data
from ..reference.errors import DataError
from . import dates
from .categories import Categorical, as_list, occurring, place_among
from .cells import is_date, is_gap, missing_value, number_in, numpy_kind
from .containers import Table, place
from .discovery import as_categorical
from .encoding import encode
from .features import CATEGORY, UNUSED, Feature, Schema
from .inputs import Input, numbers_of
from .unseen import Unseen, refusal_of, with_shares

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..backends import Backend
    from ..numerics.core.records import Vector
    from .shares import Shares


def match(
    backend: Backend,
    table: Table,
    schema: Schema,
    growing: bool = False,
    shares: Shares | None = None,
) -> Input:
    """A model that is `growing` by `partial_fit` takes the categories that it has yet to see.

    Otherwise an unseen category is an error, unless there are `shares` to stand in for it.
    """
    used = [k for k, feature in enumerate(schema.features) if feature.kind != UNUSED]
    places = None if schema.holds_only_numbers() else find_features(table, schema, used)
    columns = dict(zip(used, table.columns(places))) if places else {}
    if not places or (not table.names and are_dummies(columns, schema)):
        given = numbers_of(backend, table, schema.column_names() if schema.named else [])
        if len(given.columns) == len(schema.column_names()):  # If not, the model will say so.
            check_numbers(given, schema, set())
        return given.replace(schema=schema)
    features, unseen = list(schema.features), {}
    for k, j in zip(used, places):
        if features[k].kind == CATEGORY:
            columns[k] = as_categorical(columns[k], table.place(j))
            features[k], codes = check_categories(columns[k], features[k], table.place(j), growing)
            if codes:
                unseen[k] = Unseen(table.place(j), features[k], columns[k], codes)
        elif features[k].kind in dates.KINDS:
            columns[k] = as_days(columns[k], features[k], table.place(j))
    if unseen and (growing or shares is None or any(map(Unseen.are_numbers, unseen.values()))):
        raise refusal_of(list(unseen.values()), growing)
    found = [(j, features[k], columns[k]) for k, j in zip(used, places)]
    given = encode(backend, table, found, schema.replace(features=tuple(features)))
    if unseen and shares:
        given = given.replace(columns=with_shares(backend, given.columns, schema, shares, unseen))
    check_numbers(given, schema, {k for k in used if isinstance(columns[k], dates.Dates)})
    return given


def check_numbers(given: Input, schema: Schema, dated: set[int]) -> None:
    """Refuse codes for missing values, and impossible days. The `dated` features came as dates."""
    if not any(feature.missing or feature.kind in dates.KINDS for feature in schema.features):
        return
    from .stand_ins import LIMITS, missing_dates, missing_numbers

    # The least and the greatest value clear most columns without a look at each row.
    lows, _, highs = full_ranges(Data(given.columns, [], None, given.rows))
    owners = [(k, f) for k, f in enumerate(schema.features) for _ in f.column_names()]
    for j, (k, feature) in enumerate(owners):
        if feature.kind == CATEGORY:
            continue
        where, low, high = place("X", j, given.flat, given.names), lows[j], highs[j]
        codes = missing_dates(feature) if k in dated else missing_numbers(feature)
        if any(not (code < low or code > high) for code in codes):
            refuse_codes(given.columns[j], codes, where)
        if feature.kind in LIMITS and k not in dated:
            start, stop = LIMITS[feature.kind]
            if math.isfinite(low) and not start < low <= high < stop:  # The model names a NaN.
                row = next(i for i, x in enumerate(given.columns[j]) if not start < x < stop)
                raise no_days(given.columns[j][row], feature.kind, where, row)


def refuse_codes(column: Vector, codes: list[float], where: str) -> None:
    for row, x in enumerate(column):
        if x in codes:
            problem = "is missing: it holds a value that --missing named when the model was fitted"
            raise DataError(f"{where} {problem}", row)


def no_days(x: float, kind: str, where: str, row: int) -> DataError:
    unit = "a fraction of a day" if kind == "time" else "days since 1970-01-01"
    problem = f"{where} is the number {x:.15g}, which cannot be taken as {unit}"
    return DataError(f"{problem}. Convert it to {dates.KINDS[kind]}", row)


def wrong_width(width: int, flat: bool, model: str, expected: int) -> DataError:
    # scikit-learn's checks look for these words.
    advice = ". Reshape your data: a flat X is one feature, and [X] is one row" * flat
    return DataError(
        f"X has {width} features, but {model} is expecting {expected} features as input{advice}"
    )


def find_features(table: Table, schema: Schema, used: list[int]) -> list[int] | None:
    """Where the `used` features are. None if the table has the 0/1 columns in their place."""
    if schema.named and table.names:
        names, has = [schema.features[k].name for k in used], set(table.names)
        if not has.issuperset(names) and has.issuperset(schema.column_names()):
            return None
        return table.find(names) or list(range(table.width))
    count = len(schema.features)
    if table.width == count:
        order = table.find(schema.names() if schema.named else []) or range(count)
        return [order[k] for k in used]
    if table.width == len(schema.column_names()) and len(used) == count:
        return None
    raise wrong_width(table.width, table.flat, "the model", count)


def used_places(table: Table, schema: Schema) -> Sequence[int]:
    """The columns of a table that a model with these features reads."""
    used = [k for k, feature in enumerate(schema.features) if feature.kind != UNUSED]
    places = None if schema.holds_only_numbers() else find_features(table, schema, used)
    return places or table.find(schema.column_names() if schema.named else []) or range(table.width)


def are_dummies(columns: dict[int, Any], schema: Schema) -> bool:
    """Whether columns without names, as many as the features, are the 0/1 columns instead.

    They are if they hold numbers from 0 to 1 where the categories are text.
    """
    features = {k: f for k, f in enumerate(schema.features) if f.kind == CATEGORY}
    texts = [k for k, f in features.items() if all(type(c) is str for c in f.categories)]
    if not texts or len(schema.column_names()) != len(schema.features):
        return False
    for column in map(columns.get, features):
        if isinstance(column, (Categorical, dates.Dates)):
            return False
        if not all(type(x) in (int, float) and 0 <= x <= 1 for x in as_list(column)):
            return False
    if any(None in place_among(f.categories, set(columns[k])) for k, f in features.items()):
        return True
    if all([number_in(str(c)) for c in f.with_columns()] == [1] for f in features.values()):
        return False  # The categories are 0 and 1, so both readings agree.
    raise DataError("X could hold categories or their 0/1 columns: give the columns their names")


def check_categories(
    column: Categorical, feature: Feature, where: str, growing: bool
) -> tuple[Feature, list[int]]:
    """The feature, with these rows now seen if it is `growing`; and the codes that it lacks."""
    codes = occurring(column, where)
    for code in codes:
        if is_gap(column.categories[code]) and column.categories[code] not in feature.categories:
            raise missing_value(f"{where} is missing (blank)", column.first_row(code))
    places = place_among(feature.categories, [column.categories[code] for code in codes])
    found = [None if k is None else feature.categories[k] for k in places]
    if growing and feature.unseen:
        feature = feature.replace(unseen=tuple(c for c in feature.unseen if c not in found))
    return feature, [code for code, x in zip(codes, found) if x is None or x in feature.unseen]


def as_days(column: Any, feature: Feature, where: str) -> Any:
    """Dates, or text that spells them, as days. Numbers are days already."""
    if numpy_kind(column) in "mM":
        column = dates.of_array(column)
    elif isinstance(column, Categorical):
        column = dates.of_cells(column.cells(), where, feature.text_format)
    elif not isinstance(column, dates.Dates):
        if not (isinstance(column[0], str) or is_date(column[0])):
            return column
        column = dates.of_cells(column, where, feature.text_format)
    if column.kind != feature.kind:
        kinds = (
            f"{dates.KINDS[column.kind]}, but the model was fitted with {dates.KINDS[feature.kind]}"
        )
        raise DataError(f"{where} is {kinds}", 0)
    return column
