"""Some rows of any container, in a container that reads as it does.

>>> Subset([0, 2], 3).of({"area": [80, None, 95], "city": ("Oslo", "?", "Bern")}, "X")
{'area': [80, 95], 'city': ['Oslo', 'Bern']}
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..numerics.core.columns import take
from ..numerics.core.records import Record
from ..reference.errors import DataError
from .categories import Categorical, as_list
from .containers import Block, Labelled, has_columns, open_table
from .dates import Dates
from .inputs import is_single
from .libraries import arrow_rows, as_array, check_same_order, recognise
from .stored import StoredColumn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Subset(Record):
    numbers: Sequence[int]  # Of its rows, counted from 0.
    total: int  # How many rows they were chosen from.

    def of(self, value: Any, what: str) -> Any:
        """These rows of the argument `what`. If it has none, its reader is left to judge it."""
        library = recognise(value)
        if library == "dask frame":
            return self.of(value.compute(), what)
        if isinstance(value, StoredColumn):
            return self.of(value.content, what)
        if isinstance(value, Categorical):
            return Categorical(self.of(value.codes, what), value.categories, value.ordered)
        if isinstance(value, Dates):
            return Dates(self.of(value.days, what), value.kind, value.text_format)
        if value is None or library == "query" or is_single(value):
            return value
        if library:
            self.check_length(value, what)
            return self.of_library(value, library)
        if hasattr(type(value), "__array__") and not has_columns(value):
            cells = as_array(value)
            return self.check_length(cells, what).take(self.numbers, 0) if cells.ndim else value
        if isinstance(value, (list, tuple, range, Iterator)):
            rows = self.check_length(repeatable(value), what)
            return list(map(rows.__getitem__, self.numbers))
        try:
            table = open_table(value, what)
        except (DataError, TypeError):
            return value
        if isinstance(table, Labelled):
            names: Sequence[object] = table.names or range(table.width)
            return {name: self.of(table.fetch(j), table.place(j)) for j, name in enumerate(names)}
        assert isinstance(table, Block)
        if table.flat and isinstance(table.cells, memoryview):
            return take([self.check_length(table.cells, what)], self.numbers)[0]
        return self.of(as_list(table.cells), what)

    def of_library(self, value: Any, library: str) -> Any:
        """These rows of a frame or a column of pandas, polars or Arrow."""
        if library.startswith("pandas"):
            return value.take(__import__("numpy").asarray(self.numbers, "intp"))
        numbers = as_list(self.numbers)
        return arrow_rows(value, numbers) if library.startswith("arrow") else value[numbers]

    def check_length(self, rows: Any, what: str) -> Any:
        if len(rows) != self.total:
            if what.endswith("X"):  # Its rows were chosen by the weights alone.
                raise DataError(
                    f"sample_weight has {self.total} values, but {what} has {len(rows)} rows"
                )
            raise DataError(f"X has {self.total} rows, but {what} has {len(rows)}")
        return rows

    def among_all(self, values: Sequence[Any], blank: Any) -> list[Any]:
        """A value for each of these rows, with the blank put in for each of the others."""
        whole = [blank] * self.total
        for row, value in zip(self.numbers, values):
            whole[row] = value
        return whole


def repeatable(value: Any) -> Any:
    """The value, which can now be read twice: an iterator becomes a list, as do its rows."""
    if recognise(value):
        return value
    if isinstance(value, dict):
        has_iterators = any(isinstance(column, Iterator) for column in value.values())
        return {name: repeatable(x) for name, x in value.items()} if has_iterators else value
    rows = list(value) if isinstance(value, Iterator) else value
    if isinstance(rows, (list, tuple)) and rows and isinstance(rows[0], Iterator):
        return list(map(repeatable, rows))
    return rows


def check_indexes(arguments: dict[str, Any]) -> None:
    """Refuse pandas indexes in different orders, which their subsets would no longer show."""
    first, owner = None, ""
    for what, value in arguments.items():
        for part in value.values() if isinstance(value, dict) else [value]:
            if recognise(part) in ("pandas frame", "pandas series"):
                check_same_order(part.index, what, first, owner)
                first, owner = (part.index, what) if first is None else (first, owner)
