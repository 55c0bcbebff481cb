"""Cells to numbers, a batch of rows at a time. A doubtful cell stops the reading."""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable, Sequence

from . import dates
from .cells import MISSING, is_amount, is_total, is_value, normal
from .columns import NUMBER, TEXT, Column, kind_of, usual_kind
from .messages import InputError, as_argument, counted, listed, quoted
from .numbers import Notation, find_notation, is_number
from .plain import plain_column
from .rows import Row
from .table import Options, Table

# Each category costs a coefficient, and the normal equation grows with their square.
MAX_CATEGORIES = 1_000


class _CellError(Exception):
    """What is wrong with a cell. The code that knows its line and column adds them."""


class Converter:
    def __init__(self, table: Table, columns: Sequence[Column], options: Options) -> None:
        self.table = table
        self.columns = columns
        self.options = options
        self.missing = MISSING.union(text.strip() for text in options.missing)
        self.notation = Notation(options.decimal or "", grouped=bool(options.decimal))
        self.dropped = 0

    def convert(self, rows: list[Row]) -> tuple[list[Row], list[array[float]]]:
        """The rows that are kept, and their values in each column."""
        cells = self._by_column(rows)
        if not all(map(self.missing.isdisjoint, cells)):
            rows = self._complete(rows)
            cells = self._by_column(rows)
        if not rows:
            return [], []
        self._learn(cells)
        values = [self._values(*pair, rows) for pair in zip(self.columns, cells)]
        spellings = self._spellings_of_missing(cells, values)
        self.missing |= spellings
        return self.convert(rows) if spellings else (rows, values)

    def _spellings_of_missing(
        self, cells: list[tuple[str, ...]], values: list[array[float]]
    ) -> set[str]:
        """Cells such as -999.0, where the number -999 marks a missing value."""
        texts = [text.strip().replace(",", ".") for text in self.options.missing]
        marks = {float(text) for text in texts if re.fullmatch(r"[-+]?\d+\.?\d*", text)}
        numbers = [
            pair
            for column, *pair in zip(self.columns, cells, values)
            if marks and column.kind == NUMBER
        ]
        return {cell for texts, xs in numbers for cell, x in zip(texts, xs) if x in marks}  # type: ignore[misc]

    def notes(self) -> list[str]:
        """What has been left out so far."""
        titles = self.table.layout.title_lines
        notes = [f"left out {counted(titles, 'line')} of text above the table"] if titles else []
        if self.options.drop_missing:
            notes.append(f"dropped {counted(self.dropped, 'row')} with a missing value")
        return notes

    def _by_column(self, rows: list[Row]) -> list[tuple[str, ...]]:
        every = list(zip(*(row.cells for row in rows)))
        return [every[column.position] for column in self.columns] if rows else []

    def _complete(self, rows: list[Row]) -> list[Row]:
        """Drop the rows that miss a value, if the user has allowed that."""
        kept = []
        for row in rows:
            gap = next((c for c in self.columns if row.cells[c.position] in self.missing), None)
            if gap is None:
                kept.append(row)
            elif not self.options.drop_missing:
                raise self._error(row, gap, self._missing_advice(gap, rows))
        self.dropped += len(rows) - len(kept)
        return kept

    def _missing_advice(self, column: Column, rows: list[Row]) -> str:
        advice = "is a missing value. --drop-missing leaves such rows out"
        if not column.is_closed and all(row.cells[column.position] in self.missing for row in rows):
            advice += f", and --ignore {self.table.argument(column.position)} the column"
        return advice

    def _learn(self, cells: list[tuple[str, ...]]) -> None:
        numbers: list[str] = []
        for column, texts in zip(self.columns, cells):
            column.kind = column.kind or usual_kind(texts, self.options.date_format)
            if column.kind == NUMBER and not self.notation.decimal:
                numbers += texts
        if not self.notation.decimal:
            self.notation = find_notation(numbers, self.table.layout.separator)

    def _values(self, column: Column, cells: Sequence[str], rows: list[Row]) -> array[float]:
        plain = plain_column(cells, self.notation.decimal) if column.kind == NUMBER else None
        if plain is not None:
            return plain
        readers: dict[str, Callable[[Column, str], float]]
        readers = {NUMBER: self._number, TEXT: self._code}
        read = readers.get(column.kind, self._days)
        values = {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = read(column, cell)
            except _CellError as fault:
                raise self._error(rows[cells.index(cell)], column, str(fault)) from None
        return array("d", map(values.__getitem__, cells))

    def _number(self, column: Column, cell: str) -> float:
        if not is_number(cell):
            hint = " (write it with no unit or symbol, and any sign in front)" * is_amount(cell)
            raise _CellError(f"is not a number{hint}. {self._ways_out(column, cell)}")
        try:
            return self.notation.read(cell)
        except ValueError as fault:
            raise _CellError(fault) from None

    def _days(self, column: Column, cell: str) -> float:
        date = dates.read_date(cell, self.options.date_format)
        if date is None:
            raise _CellError(self._date_advice(column, cell))
        days, kind = date
        if not column.is_stated:
            column.kind, column.is_stated = kind, True
        if kind != column.kind:
            raise _CellError(
                f"is {dates.KINDS[kind]}, where the column has {dates.KINDS[column.kind]}. "
                "Write them all in one way"
            )
        return days

    def _date_advice(self, column: Column, cell: str) -> str:
        if not (dates.looks_like_date(cell) or dates.is_compact_date(cell)):
            return f"is not a date. {self._ways_out(column, cell)}"
        if self.options.date_format:
            return f"is not a valid date with --date-format {as_argument(self.options.date_format)}"
        flags = [f"--date-format {as_argument(form)}" for form in dates.suggest_formats(cell)]
        if is_number(cell) and not column.is_closed:
            flags.append(f"--numeric {self.table.argument(column.position)}")
        advice = " or ".join(flags) or "--date-format, in the codes of strptime"
        return f"is not a valid ISO date like 2024-01-31. Say how to read it with {advice}"

    def _code(self, column: Column, cell: str) -> float:
        category = normal(cell)
        if category not in column.categories:
            self._check_new_category(column, category)
            column.categories[category] = len(column.categories)
        return column.categories[category]

    def _check_new_category(self, column: Column, category: str) -> None:
        if column.is_closed:
            raise _CellError(
                f"is a category unseen in training, which had {listed(sorted(column.categories))}."
                f" --missing {as_argument(category)} --drop-missing leaves such rows out"
            )
        argument = self.table.argument(column.position)
        if not column.is_stated and (kind := kind_of(category, self.options.date_format)) != TEXT:
            raise _CellError(
                f"is a {kind} in a column of text. Correct the column, leave it out with "
                f"--ignore {argument}, or read it all as categories with --categorical {argument}"
            )
        if len(column.categories) == MAX_CATEGORIES:
            raise _CellError(
                f"takes the column past the limit of {MAX_CATEGORIES:,} categories. "
                f"If it holds names, leave it out with --ignore {argument}"
            )

    def _ways_out(self, column: Column, cell: str) -> str:
        advice = f"Correct it, or leave its rows out with --missing {as_argument(cell)}"
        advice += " --drop-missing"
        if not column.is_closed:
            argument = self.table.argument(column.position)
            advice += f". For a column of categories, use --categorical {argument}"
        return advice

    def _error(self, row: Row, column: Column, fault: str) -> InputError:
        cell = row.cells[column.position]
        if any(map(is_total, row.cells)):
            fault += f". The line looks like a row of totals: --skip {row.line} leaves it out"
        elif len(row.cells) > 1 and not (column.is_closed or any(map(is_value, row.cells))):
            fault += f". If the line holds units or names, --skip {row.line} leaves it out"
        place = f"line {row.line}, {self.table.describe(column.position)}"
        return InputError(f"{place}: {quoted(cell) if cell else 'the empty cell'} {fault}")
