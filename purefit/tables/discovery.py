"""At a fit: find out what each column of X is, and which categories it has."""

from __future__ import annotations

from ..numerics.core.records import Record
from ..reference.errors import DataError
from . import dates
from .categories import (
    MOST_CATEGORIES,
    Categorical,
    Text,
    as_list,
    categories_of,
    coded,
    occurring,
    place_among,
)
from .cells import (
    describe,
    is_absent,
    is_boolean,
    is_date,
    listed,
    missing_value,
    number_in,
    numpy_kind,
)
from .containers import Block, PandasFrame, Table
from .encoding import encode
from .features import BOOLEAN, CATEGORY, NUMBER, UNUSED, Feature, Schema, default_names, simple
from .inputs import Input, numbers_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..backends import Backend


class Choices(Record):
    """The parameters of a model that bear on how X is read."""

    categorical: list[str]
    baseline: dict[str, Any]
    intercept: bool = True
    powers: bool = False  # Whether `degree` is above 1.
    only: list[str] | None = None  # If `degree` is 0, the names in the terms.

    def names_columns(self) -> bool:
        return bool(self.categorical or self.baseline or self.only)

    def used_places(self, table: Table) -> list[int]:
        """The columns of X that a fit reads."""
        return used_columns(table.names or default_names(table.width), self.only)


def check_categorical(value: Any) -> list[str]:
    if isinstance(value, (str, dict)) or not hasattr(value, "__len__"):
        raise TypeError(f'categorical must be a list of names, such as ["race"], not {value!r}')
    return list(map(str, value))


def check_baseline(value: Any) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise TypeError(f'baseline must be a dict, such as {{"city": "Bern"}}, not {value!r}')
    return {str(name): category for name, category in value.items()} if value else {}


def is_numbers(table: Table, choices: Choices) -> bool:
    """Whether the table can be taken as numbers, without a look at each column."""
    if choices.names_columns():
        return False
    kinds = "iufc" if choices.powers else "biufc"
    if isinstance(table, PandasFrame):
        return table.holds_only(kinds)
    if not isinstance(table, Block):
        return False
    if isinstance(table.cells, (list, tuple)):
        first = table.cells[:1] if table.flat else table.cells[0]
        return set(map(type, first)) <= {int, float}
    return isinstance(table.cells, memoryview) or numpy_kind(table.cells) in kinds


def typed_columns(table: Table, choices: Choices) -> list[Any]:
    """Each column as a `Categorical`, as `Dates`, or as it is if it holds numbers. None: unused."""
    table.find(None)
    names = table.names or default_names(table.width)
    for parameter in ("categorical", "baseline"):
        for name in getattr(choices, parameter):
            if name not in names:
                raise ValueError(f"{parameter} names {name!r}, but X has {listed(names)}")
    used = choices.used_places(table)
    columns: list[Any] = [None] * table.width
    for j, column in zip(used, table.columns(used)):
        if names[j] in choices.categorical:
            columns[j] = as_categorical(column, table.place(j))
        else:
            columns[j] = typed(column, table, j, names[j])
    return columns


def used_columns(names: list[str], only: list[str] | None) -> list[int]:
    if only is None:
        return list(range(len(names)))
    # A term may name one 0/1 column, such as city=Oslo.
    owners = {
        factor: [j for j, name in enumerate(names) if f"{factor}=".startswith(f"{name}=")]
        for factor in only
    }
    for factor, found in owners.items():
        if not found:
            raise ValueError(f"a term names {factor!r}, but the features are {listed(names)}")
    return sorted({j for found in owners.values() for j in found})


def as_categorical(column: Any, where: str) -> Categorical:
    if isinstance(column, Categorical):
        return column
    if isinstance(column, dates.Dates):
        raise DataError(
            f"{where} holds times with a zone: make them text to use them as categories"
        )
    return coded(list(column) if numpy_kind(column) in "mM" else as_list(column), where)


def typed(column: Any, table: Table, j: int, name: str) -> Any:
    kind = numpy_kind(column)
    if kind in "biufc" or isinstance(column, (memoryview, dates.Dates)):
        return column
    if kind in "mM":
        return dates.of_array(column)
    if not isinstance(column, Categorical):
        column = column if isinstance(column, (list, tuple)) else column.tolist()
        if is_date(column[0]):
            return dates.of_cells(column, table.place(j))
        if not isinstance(column[0], (str, bytes)):
            return column
        column = coded(column, table.place(j))
    return of_text(column, table, j, name) if isinstance(column, Text) else column


def of_text(column: Text, table: Table, j: int, name: str) -> Any:
    """Text holds categories, unless it would be read from a file as numbers or dates.

    Dates are then read. Numbers are refused, as only a file shows which decimal mark they have.
    """
    where, way_out = table.place(j), f"If it holds categories, say categorical=[{name!r}]"
    texts = []
    for code, cell in enumerate(column.categories):
        if isinstance(cell, (str, bytes)) and cell.strip():
            texts.append((cell if isinstance(cell, str) else cell.decode("latin-1")).strip())
        elif isinstance(cell, (str, bytes)) or is_absent(cell):
            raise missing_value(f"{where} is missing ({cell!r})", column.first_row(code))
        else:
            raise DataError(f"{where} is {describe(cell)}, among text", column.first_row(code))
    if not texts or (table.names and not any(map(str.isdigit, "".join(texts)))):
        return column
    from .text_kinds import DATE, DATE_LIKE, FEW, TEXT, WITNESSES, doubt_of_categories, usual_kind

    kind, symbol = usual_kind(texts[:WITNESSES])
    if symbol and len(texts) <= min(FEW, len(column) / 2):
        kind = TEXT  # A few amounts that recur, such as doses in mg, serve as categories too.
    doubt, _ = doubt_of_categories(texts[:WITNESSES], are_names=False) or ("", "")
    if kind == DATE or doubt == DATE_LIKE:
        try:
            return dates.of_cells(column.cells(), where)
        except DataError as error:
            raise DataError(f"{error.reason}. Convert it to dates. {way_out}", error.row) from None
    if kind != TEXT or doubt or not table.names:
        code = next((k for k, text in enumerate(texts) if number_in(text) is None), 0)
        problem = f"{where} is {describe(column.categories[code])}, not a real number"
        raise DataError(f"{problem}. Convert the column. {way_out}", column.first_row(code))
    return column


def discover(backend: Backend, table: Table, choices: Choices, stream: bool) -> Input:
    """The table as columns of numbers, with the kind and the categories of each of its own.

    In a `stream`, later pieces may hold the categories that this one only declares.
    """
    if is_numbers(table, choices):
        return numbers_of(backend, table, None)
    columns = typed_columns(table, choices)
    features: list[Feature] = []
    has_constant = choices.intercept
    for j, (name, column) in enumerate(zip(table.names or default_names(table.width), columns)):
        if isinstance(column, Categorical):
            feature = with_categories(name, column, table.place(j), stream)
            if name in choices.baseline:
                feature = with_baseline(feature, choices.baseline[name])
            elif not has_constant:  # Its 0/1 columns then add up to the constant.
                feature, has_constant = feature.replace(baseline=None), True
        elif name in choices.baseline and column is not None:
            raise ValueError(f"baseline names {name!r}, which holds numbers: add it to categorical")
        elif isinstance(column, dates.Dates):
            feature = simple(name, column.kind, column.text_format)
        elif column is None:
            feature = simple(name, UNUSED)
        else:
            feature = simple(name, BOOLEAN if choices.powers and are_booleans(column) else NUMBER)
        features.append(feature)
    schema = None
    if any(feature.kind != NUMBER for feature in features):
        schema = Schema(tuple(features), table.names is not None)
        check_columns(schema)
    found = [(j, f, columns[j]) for j, f in enumerate(features) if f.kind != UNUSED]
    return encode(backend, table, found, schema)


def are_booleans(column: Any) -> bool:
    return numpy_kind(column) == "b" or all(map(is_boolean, column))


def with_categories(name: str, column: Categorical, where: str, stream: bool) -> Feature:
    codes = occurring(column, where)
    categories = seen = categories_of(column, codes)
    if stream:
        declared = [k for k, value in enumerate(column.categories) if not is_absent(value)]
        categories = categories_of(column, declared)
    if len(categories) > MOST_CATEGORIES:
        raise DataError(
            f"{where} has {len(categories):,} categories, and the limit is {MOST_CATEGORIES:,}"
        )
    unseen = tuple(c for c in categories if c not in seen) if stream else ()
    return simple(name, CATEGORY).replace(
        categories=categories, baseline=categories[0], unseen=unseen
    )


def with_baseline(feature: Feature, baseline: Any) -> Feature:
    (k,) = place_among(feature.categories, [baseline])
    if k is None:
        raise DataError(
            f"the baseline of {feature.name!r} is to be {baseline!r}, "
            f"but its categories are {listed(feature.categories)}"
        )
    return feature.replace(baseline=feature.categories[k])


def check_columns(schema: Schema) -> None:
    names = schema.column_names()
    if not names:
        raise DataError("there is nothing to fit from: each feature holds a single category")
    if len(set(names)) < len(names):
        twice = next(a for a, b in zip(sorted(names), sorted(names)[1:]) if a == b)
        raise DataError(f"two columns would be named {twice!r}: rename a column or a category")
