"""What parts a table's cells, where its data start, and what its columns are called.

All is judged from the first lines, against the *body*: the later rows of the usual width, which are
surely data. The data start at the first row that is like the body, and the header is the row of
names above that. Where this leaves doubt, the user is asked.
"""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from .arguments import Options
from .cells import MISSING, TEXT, is_number, kind_of, loose, readings, split_symbol, usual_kind
from .messages import InputError, counted, skip
from .source import MAX_LINE, WHITE_SPACE, Chunk, Row, split_rows

MAX_COLUMNS = 20_000  # more than a spreadsheet holds (16,384)
# Enough lines to outweigh a preamble, few enough to study in some milliseconds.
SAMPLE_LINES = 200
# The first wins a tie. The comma is last because it also occurs inside numbers.
SEPARATORS = (";", "\t", WHITE_SPACE, ",")
COMMENT_MARKS = ("#", "%")
HEADER_MARK = re.compile(r"\A *(?:#+(?= |\w)|%+(?= ))(?! of\b) *")  # as in "# x y", but not "%fat"
_YEARS = range(1800, 2101)


def take_sample(chunks: Iterator[Chunk], *, wait: bool = True) -> tuple[Chunk, Iterator[Chunk]]:
    """The first lines, or without `wait` those that have arrived, and the whole input again."""
    text, end, worth = "", 0, 0.0
    while worth < SAMPLE_LINES and end < 4 * MAX_LINE:
        if end == len(text):
            chunk = next(chunks, None) if wait or not text.strip() else None
            if chunk is None:
                break
            text += chunk.text
        start, end = end, text.index("\n", end) + 1
        # Prose and comments count for little, and empty lines, such as skipped ones, for nothing.
        if end > start + 1:
            worth += 1 if re.match(r"(?![#%]).*\d", text[start:end]) else 0.1
    return Chunk(1, text[:end]), itertools.chain([Chunk(1, text)], chunks)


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
        self.width = max(map(Row.extent, self.rows), default=0)  # without empty cells at the end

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

    def tally(self, row: Row) -> tuple[int, int]:
        """How many cells of a row hold a value where the body has values, and how many a word."""
        values = words = 0
        for place, cell in enumerate(row.cells):
            if place in self.kinds and cell not in self.missing:
                kind, symbol = self.kinds[place]
                has_symbol = symbol and split_symbol(cell)[1] == symbol
                is_value = bool(has_symbol or kind_of(cell, self.options.date_format) == kind)
                values, words = values + is_value, words + (not is_value)
        return values, words

    def spans(self, row: Row) -> bool:
        return self.width <= len(row.cells) and row.extent() <= self.cells and not row.is_broken

    def is_data(self, row: Row) -> bool:
        if not self.spans(row):
            return False
        values, words = self.tally(row)
        return not words and bool(values or not self.kinds) and not self.is_title(row)

    def is_names(self, row: Row) -> bool:
        """Whether a row has words above the values, and a cell above each column but the first."""
        is_full = all(cell for cell, below in zip(row.cells[1:], self.columns[1:]) if below)
        return self.spans(row) and is_full and self.tally(row)[0] == 0 < self.tally(row)[1]

    def is_title(self, row: Row) -> bool:
        """Whether a row is one piece of text in a wider table, and no category of its column."""
        text, *others = filter(None, row.cells)
        is_known = text in self.missing or any(text in cells for cells in self.columns)
        return self.width > 1 and not others and not is_known and kind_of(text) == TEXT

    def is_marked(self, row: Row) -> bool:
        is_missing = row.cells[0].strip() in self.missing  # such as #N/A
        opens = row.text.lstrip(" ").startswith(COMMENT_MARKS) and row.end() == row.line
        return opens and not is_missing and self.comments is not False

    def is_comment(self, row: Row) -> bool:
        """A marked line is surely a comment if it opens with "# ", or cannot be a row of data."""
        if not self.is_marked(row):
            return False
        could_be_data = self.spans(row) and 0 not in self.kinds and not row.text.startswith("# ")
        return self.comments or not could_be_data or bool(self.kinds and not self.tally(row)[0])


def _of_usual_width(rows: list[Row]) -> list[Row]:
    """The rows of one width. Those with numbers count most, and prose for no more than a few."""

    def weight(group: list[Row]) -> tuple[int, int, int]:
        numbers = [[is_number(cell) for cell in row.cells if cell] for row in group]
        evidence = 4 * sum(map(any, numbers)) + 4 * sum(map(all, numbers)) + min(len(group), 20)
        return evidence, len(group), len(group[0].cells)

    groups: dict[int, list[Row]] = {}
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


class Layout(NamedTuple):
    body: Body
    header: Row | None
    first_line: int  # of the data. The other lines above it are a preamble.


def find_layout(sample: Chunk, options: Options, usual: bool | None = None) -> Layout:
    """Work out what the user has not stated. If the header is in doubt, `usual` says."""
    body = find_body(sample, options)
    if not body.rows:
        raise InputError("there is no table: the input is empty, or all comments")
    if max(len(row.cells) for row in body.sample) > MAX_COLUMNS:
        raise InputError(f"the table has more columns than the limit of {MAX_COLUMNS:,}")
    rows = [row for row in body.sample if not body.is_comment(row)]
    start = next((i for i, row in enumerate(rows) if body.is_data(row)), len(rows) - 1)
    _check_one_table(body, rows, start)
    header = None if options.header is False else _clear_header(body, rows, start)
    if header:
        return Layout(body, header, header.end() + 1)
    top = start
    while top and body.spans(rows[top - 1]) and not body.is_title(rows[top - 1]):
        top -= 1
    has_header = _is_header(body, rows[top:], usual) if options.header is None else options.header
    if not has_header and not all(map(body.is_title, rows[:top])):
        raise _unfit(body, rows[top - 1], rows[top].line - 1)
    if has_header:
        return Layout(body, rows[top], rows[top].end() + 1)
    return Layout(body, None, rows[top].line)


def find_named_layout(sample: Chunk, options: Options, names: Sequence[str]) -> Layout | None:
    """The layout of a table whose header holds all of `names`, if there is such a header."""
    wanted = set(map(name_key, names))
    for separator in [options.separator] if options.separator else [None, *SEPARATORS]:
        body = find_body(sample, options._replace(separator=separator))
        for top, row in enumerate(body.sample):
            header = _uncommented(row, body)
            if wanted <= set(map(name_key, header.cells)):
                above = [row for row in body.sample[:top] if not body.is_comment(row)]
                if body.kinds and any(map(body.is_data, above)):
                    raise _late_header(header, header.line - 1)
                if len(header.cells) == 1:  # In a lone column, commas and spaces are in the cell.
                    body = Body(sample, "\t", options)
                header = _over_labels(body, header, body.sample[top + 1 :]) or header
                return Layout(body, header, header.end() + 1)
    return None


def name_key(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return loose(HEADER_MARK.sub("", name))


def _clear_header(body: Body, rows: list[Row], start: int) -> Row | None:
    """The last row of names above the data. Of several that touch, the others may be units."""
    header: Row | None = None
    for above, row in zip([None, *rows], rows[:start]):
        touches = above and row.line == above.end() + 1 and body.is_names(above)
        if body.is_names(row) and not touches and not (header and row.cells == header.cells):
            header = row
    # A header may have one odd line below it, such as a rule. Above more, it is just prose.
    if header and sum(row.line > header.line and not body.spans(row) for row in rows[:start]) <= 1:
        return header
    if start and (header := _over_labels(body, rows[start - 1], rows[start:])):
        return header
    comments = [row for row in body.sample if row.line < rows[start].line and body.is_comment(row)]
    uncommented = (_uncommented(row, body) for row in reversed(comments))
    is_bare = not (start and body.spans(rows[start - 1]))
    return next(filter(body.is_names, uncommented), None) if is_bare else None


def _uncommented(row: Row, body: Body) -> Row:
    text = HEADER_MARK.sub("", row.text)
    is_a_name = row.cells[0] in COMMENT_MARKS and len(row.cells) == body.cells
    if text == row.text or not text.strip() or is_a_name:
        return row
    return next(split_rows(Chunk(row.line, text), body.separator)).stripped()


def _over_labels(body: Body, row: Row, data: list[Row]) -> Row | None:
    """The header with a cell for the row labels, if it lacks one, as R's write.table has it."""
    labels = [below.cells[0] for below in data]
    if not 1 < len(row.cells) == body.width - 1 or not 0 < len(set(labels)) == len(labels):
        return None
    counting = [[str(first + step) for step in range(len(labels))] for first in (0, 1)]
    # Among commas, the extra cell is as likely to come from a decimal comma.
    are_labels = body.separator in (WHITE_SPACE, "\t") and (
        labels in counting or 0 not in body.kinds
    )
    is_header = (are_labels or data[0].text.startswith('"')) and not any(map(is_number, row.cells))
    return row._replace(cells=["", *row.cells]) if is_header else None


def _is_header(body: Body, rows: list[Row], usual: bool | None) -> bool:
    """Judge a first row that is not plainly names. Signs of both names and data are a question."""
    first = rows[0]
    below = [row for row in rows if row.cells != first.cells] or rows[1:]
    values, words = body.tally(first)
    texts = [(place, cell) for place, cell in enumerate(first.cells) if place not in body.kinds]
    recurring = sum(any(row.cells[p : p + 1] == [cell] for row in below) for p, cell in texts)
    top, *rest = _numbers_in(body, rows)
    are_years = len(top) > 1 and all(number in _YEARS for number in top)
    if body.kinds:
        is_numbering = bool(rest) and _is_numbering(top, rest)
        is_data = not (words or is_numbering)
        has_words = words >= (2 if values else 1) or (
            is_numbering and are_years and (words or texts)
        )
        is_names = has_words and not recurring and len(set(first.cells)) == len(first.cells)
    else:  # A column "smoker" may hold that word, but most names do not recur.
        is_data, is_names = recurring == len(texts), 2 * recurring < len(texts)
    if is_data or is_names or usual is not None:
        return not is_data and bool(is_names or usual)
    raise InputError(
        f"line {first.line} could be the columns' names or a row of data. Say which with "
        f"--header or --no-header, or leave it out with {skip(first.line, first.end())}"
    )


def _numbers_in(body: Body, rows: list[Row]) -> list[list[float]]:
    """The numbers of the first row, and those below them in each row that has them all."""
    places = [p for p, cell in enumerate(rows[0].cells) if p in body.kinds and is_number(cell)]
    table = ([row.cells[p] for p in places] for row in rows if len(row.cells) > max([0, *places]))
    whole = (cells for cells in table if all(map(is_number, cells)))
    return [list(map(_value, cells)) for cells in whole]


def _value(cell: str) -> float:
    """An int if the cell is written as one."""
    return int(cell) if cell.isdecimal() and len(cell) < 16 else min(readings(cell).values())


def _is_numbering(top: list[float], rest: list[list[float]]) -> bool:
    """Whether the numbers of a row could name its columns: 0, 1, 2, or years, or wavelengths."""
    if not top or top not in (sorted(set(top)), sorted(set(top), reverse=True)):
        return False
    if _is_series(top):
        return not _is_series(rest[0])
    return len(top) > 1 and len(rest) > 1 and all(map(_stands_out, top, zip(*rest)))


def _is_series(numbers: list[float]) -> bool:
    is_even = len({b - a for a, b in zip(numbers, numbers[1:])}) == 1
    is_counting = is_even and (len(numbers) > 3 or numbers == [0, 1, 2])
    return is_counting or all(number in _YEARS for number in numbers)


def _stands_out(number: float, others: Sequence[float]) -> bool:
    low, high = min(others), max(others)
    is_far = not low - 3 * (high - low) <= number <= high + 3 * (high - low)
    return is_far or (type(number) is int and int not in map(type, others))


def _check_one_table(body: Body, rows: list[Row], start: int) -> None:
    """Refuse a sample in which most of the data come after more text, as below small tables."""
    for index in reversed(range(start + 1, (start + len(rows) + 1) // 2)):
        row, above = rows[index], rows[index - 1]
        if body.is_data(row) and not body.is_data(above) and _is_text(body, above):
            is_repeat = any(other.cells == above.cells for other in rows[:start])
            if not is_repeat:
                raise _late_header(above, above.line - 1 if body.is_names(above) else above.end())


def _is_text(body: Body, row: Row) -> bool:
    cells = [cell for cell in row.cells if cell not in body.missing]
    return (
        bool(body.kinds and cells)
        and all(kind_of(cell) == TEXT for cell in cells)
        and (body.is_names(row) or not body.spans(row))
    )


def _late_header(row: Row, last: int) -> InputError:
    return InputError(
        f"line {row.line} is text, with what looks like data above it. If the table starts here, "
        f"use {skip(1, last)}. If not, leave the line out with {skip(row.line, row.end())}"
    )


def _unfit(body: Body, row: Row, last: int) -> InputError:
    count, is_text = row.extent(), not any(map(is_number, row.cells))
    found = f"names {counted(count, 'column')}" if is_text else f"has {counted(count, 'cell')}"
    return InputError(
        f"line {row.line} {found}, but the rows have {body.width}. Correct it, state the "
        f"--separator, or leave out what is above the rows with {skip(1, last)}"
    )
