"""The chosen columns of a whole table, in memory as arrays of doubles."""

from __future__ import annotations

import itertools
from array import array
from collections.abc import Callable, Sequence

from .columns import NUMBER, Column
from .convert import Converter
from .messages import InputError, counted
from .numbers import is_number
from .plain import plain_table
from .rows import Row
from .source import Chunk
from .table import Options, Table


class Dataset:
    def __init__(self, table: Table, columns: Sequence[Column], options: Options) -> None:
        self.table = table
        self.converter = Converter(table, columns, options)
        self.values: dict[Column, array[float]] = {column: array("d") for column in columns}
        self.rows = 0
        self.last_row: Row | None = None  # None if it holds only plain numbers
        self._lines: list[Sequence[int]] = []

    def read(self, after_chunk: Callable[[], None]) -> None:
        for chunk in self.table.chunks:
            if not self._add_plain(chunk):
                self._add_rows(self.table.rows(chunk))
            after_chunk()
        if not self.rows:
            dropped = counted(self.converter.dropped, "row")
            raise InputError(
                f"no rows are left: --drop-missing dropped {dropped}. "
                "Leave out any column that has no values with --ignore"
                if self.converter.dropped
                else "the table has no rows of data"
            )

    def line_of(self, row: int) -> int:
        """The line of the file that a row, counted from 0, came from."""
        return next(itertools.islice(itertools.chain.from_iterable(self._lines), row, None))

    def first_line_with(self, column: Column, category: str) -> int:
        return self.line_of(self.values[column].index(column.categories[category]))

    def _add_rows(self, rows: list[Row]) -> None:
        rows, values = self.converter.convert(rows)
        if rows:
            self._add(array("q", [row.line for row in rows]), values)
            self.last_row = rows[-1]

    def _add_plain(self, chunk: Chunk) -> bool:
        """Take a chunk of nothing but plain numbers in one step. False leaves it to be studied."""
        separator, decimal = self.table.layout.separator, self.converter.notation.decimal
        if (
            decimal in ("", separator)
            or any(column.kind != NUMBER for column in self.values)
            or any(map(is_number, self.converter.options.missing))
        ):
            return False
        every = plain_table(chunk.text, separator, decimal, self.table.width)
        if every is None:
            return False
        lines = range(chunk.line, chunk.line + len(every[0]))
        self._add(lines, [every[column.position] for column in self.values])
        self.last_row = None
        return True

    def _add(self, lines: Sequence[int], values: list[array[float]]) -> None:
        for stored, new in zip(self.values.values(), values):
            stored.extend(new)
        self._lines.append(lines)
        self.rows += len(lines)
