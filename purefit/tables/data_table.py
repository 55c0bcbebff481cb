"""The tables that purefit gives to its users.

>>> homes = DataTable({"city": ["Oslo", "Bern", None], "price": [3.5, 4.0, 2.25]})
>>> homes.take([2, 0])
city  price
-      2.25
Oslo    3.5
"""

from __future__ import annotations

import operator

from .stored import StoredColumn
from .text import WIDTH, aligned, as_html, counted, figure, printable, width_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

#: A table of more rows shows only its first and its last few.
MOST_SHOWN, SHOWN_AT_EACH_END = 60, 5
MOST_COLUMNS, LONGEST_CELL = 20, 30


class DataTable(dict[str, "Any"]):
    """A dict of columns of one length, which prints aligned and shows in a notebook."""

    #: Of a table from a file: what was left out of it.
    notes: Sequence[str] = ()

    def take(self, rows: Iterable[int]) -> DataTable:
        """A table of the rows with these numbers, which count from 0."""
        if not hasattr(rows, "__iter__"):
            raise TypeError(f"take needs the numbers of rows, such as range(5), not {rows!r}")
        numbers, n = list(map(row_number, rows)), self._row_count()
        if numbers and not -n <= min(numbers) <= max(numbers) < n:
            raise IndexError(f"the table has no row {max(numbers, key=abs)}: it has {n:,}, from 0")
        return DataTable({name: rows_of(column, numbers) for name, column in self.items()})

    def copy(self) -> DataTable:
        return DataTable(self)

    def __or__(self, other: Any) -> DataTable:  # type: ignore[override]
        return DataTable({**self, **other})

    def _row_count(self) -> int:
        lengths = {name: len(x) if hasattr(x, "__len__") else 1 for name, x in self.items()}
        most = max(lengths.values(), default=0)
        for name, length in lengths.items():
            if length < most:
                raise ValueError(f"column {name!r} has {counted(length, 'row')}, and not {most:,}")
        return most

    def _columns_of_text(self) -> list[list[str]]:
        """Each column as its name, and the cells that are shown."""
        n = self._row_count()
        shown: Sequence[int | None] = range(n)
        if n > MOST_SHOWN:
            shown = [*range(SHOWN_AT_EACH_END), None, *range(n - SHOWN_AT_EACH_END, n)]
        return [
            [cell_text(name), *("..." if i is None else cell_text(column[i]) for i in shown)]
            for name, column in list(self.items())[:MOST_COLUMNS]
        ]

    def _size(self) -> list[str]:
        """A line on the size, if not all the rows and columns are shown."""
        n = self._row_count()
        is_cut = n > MOST_SHOWN or len(self) > MOST_COLUMNS
        return [f"{counted(n, 'row')}, {counted(len(self), 'column')}"] if is_cut else []

    def __repr__(self) -> str:
        # Columns that do not fit in a line go on below, beside the first one again.
        first, *others = self._columns_of_text() or [["{}"]]
        blocks = [[first]]
        for column in others:
            widths = [max(map(width_of, each)) + 1 for each in (*blocks[-1], column)]
            if sum(widths) > WIDTH and len(blocks[-1]) > 1:
                blocks.append([first])
            blocks[-1].append(column)
        texts = ["\n".join(aligned(list(map(list, zip(*block))))) for block in blocks]
        return "\n\n".join(texts + self._size())

    def _repr_html_(self) -> str:
        return as_html(list(map(list, zip(*self._columns_of_text()))), "".join(self._size()))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython would otherwise show a dict."""
        printer.text(repr(self))


def row_number(row: Any) -> int:
    if isinstance(row, bool) or not hasattr(row, "__index__"):
        raise TypeError(f"take needs the numbers of rows, not {row!r}")
    return operator.index(row)


def rows_of(column: Sequence[Any], numbers: list[int]) -> Sequence[Any]:
    if isinstance(column, StoredColumn):
        return column.take(numbers)
    return [column[i] for i in numbers]


def cell_text(cell: object) -> str:
    if isinstance(cell, float) and (cell.is_integer() or abs(cell) > 1e5) and abs(cell) < 1e15:
        cell = round(cell)
    text = figure(cell, 6) if cell is None or isinstance(cell, float) else printable(str(cell))
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 3] + "..."
