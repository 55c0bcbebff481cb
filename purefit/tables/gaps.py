"""Which rows have a value in every column that is used, for `missing="drop"`.

>>> from ..backends import PYTHON
>>> from .containers import open_table
>>> table = open_table({"area": [80, None, 95], "city": ["Oslo", "Bern", " "]}, "X")
>>> rows_without_gaps(PYTHON, [(table, [0, 1])])
Subset(numbers=[0], total=3)
"""

from __future__ import annotations

import math

from ..numerics.core.columns import complete_rows
from ..numerics.core.dummies import nan_where
from ..numerics.core.records import Data
from ..reference.errors import DataError
from .categories import Categorical
from .cells import is_gap, numpy_kind
from .containers import Block, PandasFrame, Table
from .dates import Dates, of_array
from .encoding import numbers
from .inputs import NOT_PACKED, doubles, of_block
from .subsets import Subset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..backends import Backend
    from ..numerics.core.records import Matrix, Vector

    #: Tables with the same rows, each with the places of the columns that are used.
    Used = list[tuple[Table, Sequence[int]]]

#: A message names at most so many columns.
MOST_AT_FAULT = 10


def rows_without_gaps(backend: Backend, used: Used) -> Subset | None:
    """The complete rows; or None, if all are."""
    parts = [with_nan_for_gaps(backend, table, places) for table, places in used]
    total = len(parts[0][0])
    for (table, _), part in zip(used, parts):
        if len(part[0]) != total:
            raise DataError(
                f"{used[0][0].what} has {total} rows, but {table.what} has {len(part[0])}"
            )
    others = [column for part in parts[1:] for column in part]
    numbers = complete_rows(Data(parts[0], others, None, total))
    return Subset(numbers, total) if len(numbers) < total else None


def with_nan_for_gaps(backend: Backend, table: Table, places: Sequence[int]) -> Matrix:
    """These columns as doubles, which are NaN where a value is missing."""
    if len(places) == table.width:
        whole = table.whole() if isinstance(table, PandasFrame) else table
        if isinstance(whole, Block) and is_numbers(whole.cells):
            return of_block(backend, whole)
    columns = zip(places, table.columns(places))
    return backend.of_columns([marked(column, table, j) for j, column in columns])


def is_numbers(cells: object) -> bool:
    return isinstance(cells, memoryview) or numpy_kind(cells) in "biuf"


def marked(column: Any, table: Table, j: int) -> Vector:
    """Doubles that are NaN where column j of the table, which is given, has no value."""
    if numpy_kind(column) in "mM":
        column = of_array(column)
    if isinstance(column, Dates):
        column = column.days
    if isinstance(column, Categorical):
        blank = (float(code) for code, value in enumerate(column.categories) if is_gap(value))
        return nan_where(numbers(column.codes, table, j), [-1.0, *blank])
    if is_numbers(column):
        return doubles(column, table, j)
    try:
        return doubles([math.nan if cell is None else cell for cell in column], table, j)
    except (DataError, *NOT_PACKED):  # There is text, or a date.
        return doubles([math.nan if is_gap(cell) else 0.0 for cell in column], table, j)


def why_none_left(backend: Backend, used: Used) -> str:
    """The message for a table without a complete row, with the columns that miss the most."""
    gaps = {}
    for table, places in used:
        for j, column in zip(places, with_nan_for_gaps(backend, table, places)):
            gaps[table.place(j)] = sum(map(math.isnan, column))
            total = len(column)
    worst = sorted(filter(gaps.get, gaps), key=gaps.__getitem__, reverse=True)[:MOST_AT_FAULT]
    counts = ", ".join(f"{place} misses {gaps[place]:,}" for place in worst)
    return (
        f"no rows are left, as each of the {total:,} misses a value: {counts}. "
        "Leave out the columns that miss the most"
    )
