"""What a table's rows of data look like, and what parts their cells.

The *body* of a sample shows that: its later rows of the usual width, which are surely data.
"""

from __future__ import annotations

import itertools
import re
from collections import Counter
from functools import cached_property

from ..tables.number_text import is_number
from ..tables.text_kinds import MISSING, NUMBER, TEXT, kind_of, split_symbol, usual_kind
from .options import Options
from .source import WHITE_SPACE, Chunk, TextRow, split_rows

# The first wins a tie. The comma is last because it also occurs inside numbers.
SEPARATORS = (";", "\t", WHITE_SPACE, ",")
COMMENT_MARKS = ("#", "%")


class Body:
    """What rows of data look like, if the sample is split at this separator."""

    def __init__(self, sample: Chunk, separator: str, options: Options) -> None:
        self.separator, self.options = separator, options
        self.missing = MISSING.union(options.missing)
        rows = (row.stripped() for row in split_rows(sample, separator))
        self.sample = [row for row in rows if any(row.cells)]
        self.comments = options.comments
        if self.comments is None and self._are_marks_data():
            self.comments = False
        self.usual = _of_usual_width([row for row in self.sample if not self.is_marked(row)])
        self.rows = self.usual[len(self.usual) // 2 :]
        self.cells = len(self.rows[0].cells) if self.rows else 0
        self.width = max(
            map(TextRow.extent, self.rows), default=0
        )  # without empty cells at the end

    def _are_marks_data(self) -> bool:
        """Whether rows such as "#1,5" hold all the numbers, but for any in a header."""
        rows = (row for row in self.sample if not row.text.startswith("# "))
        marked = Counter(self.is_marked(row) for row in rows if any(map(is_number, row.cells)))
        return marked[False] <= 1 < marked[True]

    @cached_property
    def columns(self) -> list[set[str]]:
        return [set(cells) - self.missing for cells in zip(*(row.cells for row in self.rows))]

    @cached_property
    def kinds(self) -> dict[int, tuple[str, str]]:
        """The kind and the symbol of each column that holds values: numbers or dates."""
        kinds = (usual_kind(cells, self.options.date_format) for cells in self.columns)
        return {place: kind for place, kind in enumerate(kinds) if kind[0] != TEXT}

    def tally(self, row: TextRow) -> tuple[int, int]:
        """How many cells of a row hold a value where the body has values, and how many a word."""
        values = words = 0
        for place, cell in enumerate(row.cells):
            if place in self.kinds and cell not in self.missing:
                kind, symbol = self.kinds[place]
                has_symbol = symbol and split_symbol(cell)[1] == symbol
                is_value = bool(has_symbol or kind_of(cell, self.options.date_format) == kind)
                values, words = values + is_value, words + (not is_value)
        return values, words

    def opens_with_number(self, row: TextRow) -> bool:
        """A quick sign of a row of data: its first column of numbers holds one."""
        place = next((p for p, (kind, _) in self.kinds.items() if kind == NUMBER), len(row.cells))
        return place < len(row.cells) and is_number(row.cells[place].strip())

    def spans(self, row: TextRow) -> bool:
        return self.width <= len(row.cells) and row.extent() <= self.cells and not row.is_broken

    def is_data(self, row: TextRow) -> bool:
        if not self.spans(row):
            return False
        values, words = self.tally(row)
        return not words and bool(values or not self.kinds) and not self.is_title(row)

    def is_names(self, row: TextRow) -> bool:
        """Whether a row has words above the values, and a cell above each column but the first."""
        is_full = all(cell for cell, below in zip(row.cells[1:], self.columns[1:]) if below)
        return self.spans(row) and is_full and self.tally(row)[0] == 0 < self.tally(row)[1]

    def is_title(self, row: TextRow) -> bool:
        """Whether a row is one piece of text in a wider table, and no category of its column."""
        text, *others = filter(None, row.cells)
        is_known = text in self.missing or any(text in cells for cells in self.columns)
        return self.width > 1 and not others and not is_known and kind_of(text) == TEXT

    def is_marked(self, row: TextRow) -> bool:
        is_missing = row.cells[0].strip() in self.missing  # such as #N/A
        opens = row.text.lstrip(" ").startswith(COMMENT_MARKS) and row.end() == row.line
        return opens and not is_missing and self.comments is not False

    def is_comment(self, row: TextRow) -> bool:
        """A marked line is surely a comment if it opens with "# ", or cannot be a row of data."""
        if not self.is_marked(row):
            return False
        could_be_data = self.spans(row) and 0 not in self.kinds and not row.text.startswith("# ")
        return self.comments or not could_be_data or bool(self.kinds and not self.tally(row)[0])


def _of_usual_width(rows: list[TextRow]) -> list[TextRow]:
    """The rows of one width. Those with numbers count most, and prose for no more than a few."""

    def weight(group: list[TextRow]) -> tuple[int, int, int]:
        numbers = [[is_number(cell) for cell in row.cells if cell] for row in group]
        evidence = 4 * sum(map(any, numbers)) + 4 * sum(map(all, numbers)) + min(len(group), 20)
        return evidence, len(group), len(group[0].cells)

    groups: dict[int, list[TextRow]] = {}
    for row in rows:
        groups.setdefault(len(row.cells), []).append(row)
    return max(groups.values(), key=weight) if len(groups) > 1 else rows


def find_body(sample: Chunk, options: Options) -> Body:
    """Split at the separator that leaves nothing but numbers, or else the most values."""
    if options.separator:
        return Body(sample, options.separator, options)
    unquoted = re.sub('"[^"\n]*"', "", sample.text)
    bodies = [Body(sample, separator, options) for separator in SEPARATORS if separator in unquoted]
    tables = [body for body in bodies if body.cells > 1]
    tables = [body for body in tables if not _splits_only_text(body, tables)]

    def merit(body: Body) -> tuple[int, int, int]:
        cells = [cell for row in body.rows[-20:] for cell in row.cells if cell not in body.missing]
        values = sum(kind_of(split_symbol(cell)[0]) != TEXT for cell in cells)
        is_clean = 0 < values == len(cells)
        return is_clean, 0 if is_clean else values, len(body.usual)

    return max(tables, key=merit) if tables else Body(sample, WHITE_SPACE, options)


def _splits_only_text(body: Body, tables: list[Body]) -> bool:
    """Whether the spaces are just those within the cells of a table that has a real separator."""
    if body.separator != WHITE_SPACE:
        return False
    rivals = {rival.separator: rival for rival in tables if rival is not body}
    if tabs := rivals.get("\t"):  # Tabs are the real one, unless spaces part numbers too.
        runs = sum(any(map(_is_run_of_numbers, row.cells)) for row in tabs.sample)
        return 2 * runs < len(tabs.usual)
    bare = (re.sub('"[^"\n]*"', '""', row.text).split() for row in body.rows)
    return any(rivals.keys() & set(word) and not is_number(word) for word in itertools.chain(*bare))


def _is_run_of_numbers(cell: str) -> bool:
    return " " in cell and not is_number(cell) and all(map(is_number, cell.split()))
