"""A table being read: its columns by name, and its rows in batches.

Every line below the header ends up in a batch, or is counted in `left_out`, or is refused.
"""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..options import option
from ..tables.text import counted
from ..tables.text_kinds import normal
from .body import COMMENT_MARKS
from .headings import MOST_LINES, heading_in, repeats
from .layout import LABEL_NAMES, FileLayout, find_layout, name_key
from .logs import is_log, read_as_log
from .loops import cells_of, joined, split_columns
from .messages import InputError, listed, quoted, skip
from .options import Options
from .source import MAX_LINE, Chunk, Chunks, TextRow, split_rows, take_sample


class Batch(NamedTuple):
    """Some rows, as a string of cells for each column."""

    lines: Sequence[int]
    columns: list[str]

    @classmethod
    def of(cls, rows: Sequence[TextRow]) -> Batch:
        return cls([row.line for row in rows], list(map(joined, zip(*(r.cells for r in rows)))))

    def row(self, index: int) -> list[str]:
        return [cells_of(column)[index].strip() for column in self.columns]

    def only(self, wanted: Sequence[bool]) -> Batch:
        columns = [joined(itertools.compress(cells_of(column), wanted)) for column in self.columns]
        return Batch(list(itertools.compress(self.lines, wanted)), columns)


class TextTable:
    """`layout` has been found in the first of the `chunks`, which are yet to be read."""

    def __init__(self, layout: FileLayout, chunks: Chunks, *, is_log: bool = False) -> None:
        self.is_log = is_log  # whether each date has been joined to its time
        self._chunks, self._latest = chunks, Chunk(1, "")  # the input, and the part being read
        self.body, self.header, self.first_line = layout
        self.separator, self.options = self.body.separator, self.body.options
        given = list(map(normal, self.header.cells)) if self.header else []
        self.width = max(self.header.extent(), self.body.width) if self.header else self.body.width
        self.given = (given + [""] * self.width)[: self.width]  # the names, empty where none is
        # A gap in a header gets a name, so that a saved model can find that column again.
        self.names = [
            name or (f"column{number}" if self.header else "")
            for number, name in enumerate(self.given, 1)
        ]
        self.has_labels = bool(self.header) and self.given[0] in LABEL_NAMES
        self.dropped = 0  # rows, for a missing value
        # For each reason: how many lines, and the first of them.
        self.left_out: dict[str, tuple[int, int]] = {}
        top = self.header.line if self.header else self.first_line
        for row in self.body.sample:
            if row.line < top:
                self._leave_out(row, "above the table")

    def batches(self, *, keep_empty: bool = False) -> Iterator[Batch]:
        """The rows of data. With `keep_empty`, so is a row of empty cells that others follow."""
        held = Chunk(self.first_line, "")  # lines that cannot be judged without the next ones
        for chunk in itertools.chain(self._chunks, [None]):
            if chunk is not None:
                held = Chunk(held.line, held.text + chunk.from_line(self.first_line).text)
            self._latest = held = self._past_skipped_lines(held)
            is_plain = not self._may_hold_comments(held.text)
            if is_plain and (columns := split_columns(held.text, self.separator, self.width)):
                lines = range(held.line, held.line + columns[0].count("\0"))
                held = Chunk(lines.stop, "")
                yield Batch(lines, columns)
                continue
            rows, held = self._split(held, is_last=chunk is None)
            if rows := self._data_among(rows, keep_empty):
                yield Batch.of(rows)

    def _past_skipped_lines(self, chunk: Chunk) -> Chunk:
        for span in self.options.skip:
            if chunk.line in span:
                chunk = chunk.from_line(min(span.stop, chunk.next_line()))
        return chunk

    def _may_hold_comments(self, text: str) -> bool:
        has_marks = self.body.comments is not False and any(map(text.__contains__, COMMENT_MARKS))
        return has_marks and any(
            line.lstrip().startswith(COMMENT_MARKS) for line in text.split("\n")
        )

    def _split(self, chunk: Chunk, *, is_last: bool) -> tuple[list[TextRow], Chunk]:
        """The rows of a chunk, and its last lines if they are empty or within an open quote."""
        rows = list(split_rows(chunk, self.separator))
        end = len(rows)
        while end and not (rows[end - 1].extent() or '"' in rows[end - 1].text):
            end -= 1
        if is_last:
            for row in rows[end:]:
                if row.text.strip():
                    self._leave_out(row, "without a value")
            return rows[:end], Chunk(0, "")
        broken = (i for i, row in enumerate(rows) if row.is_broken and not self.body.is_marked(row))
        first_broken = next(broken, end)
        if sum(len(row.text) for row in rows[first_broken:]) < MAX_LINE:
            end = first_broken
        line = rows[end - 1].end() + 1 if end else chunk.line
        return rows[:end], chunk.from_line(line)

    def _data_among(self, rows: list[TextRow], keep_empty: bool) -> list[TextRow]:
        data = []
        for index, row in enumerate(rows):
            if any(row.line in span for span in self.options.skip):
                continue
            after_gap = index > 0 and not rows[index - 1].extent()
            if row.extent() and (after_gap or self._is_ragged(row)):
                self._check_for_heading(rows[index : index + MOST_LINES], after_gap=after_gap)
            if not (any(map(str.strip, row.cells)) or (keep_empty and row.text.strip(" \n"))):
                self._leave_out(row, "without a value")
            elif self.body.is_marked(row) and self.body.is_comment(row.stripped()):
                self._leave_out(row, "of comments")
            elif fault := self._fault(row):
                odd = itertools.takewhile(self._is_ragged, rows[index:])
                last = max((other.end() for other in odd), default=row.end())
                raise InputError(
                    f"line {row.line} {fault}, or leave it out with {skip(row.line, last)}"
                )
            else:
                data.append(row)
        return data

    def check_for_second_table(self, line: int) -> None:
        """Refuse a second table that starts at this line, which holds no values."""
        if self._latest.line <= line < self._latest.next_line():
            rows = split_rows(self._latest.from_line(line), self.separator)
            self._check_for_heading(list(itertools.islice(rows, MOST_LINES)), after_gap=False)

    def _check_for_heading(self, rows: list[TextRow], *, after_gap: bool) -> None:
        first, body = rows[0], self.body
        if body.opens_with_number(first) or body.is_marked(first):
            return
        if body.is_data(first.stripped()) and not repeats(first.stripped(), self.header):
            return
        if not any(self.first_line <= r.line < first.line and body.is_data(r) for r in body.sample):
            return
        if len(rows) < MOST_LINES:
            rest = self._latest.from_line(rows[-1].end() + 1)
            ahead = Chunk(rest.line, rest.text + self._chunks.peek(MOST_LINES))
            rows = [*rows, *itertools.islice(split_rows(ahead, self.separator), MOST_LINES)]
        heading = heading_in(rows, body, self.header, after_gap=after_gap)
        if heading is None:
            return
        whole = f"Leave all of it out with {skip(first.line, self._chunks.last_line())}"
        if heading.line == first.line and repeats(heading, self.header):
            raise InputError(
                f"line {first.line}, {self.describe(0)}: the header comes again, as if a second "
                f"table started. {whole}, or if its rows continue the first, only the header with "
                f"{skip(first.line, first.end())}"
            )
        raise InputError(
            f"line {first.line} starts a second table. {whole}, or if its rows continue the first, "
            f"skip only as far as line {heading.end()}. If it is a row that has a word in place of "
            f"a number, name that word with {option('missing')}"
        )

    def _fault(self, row: TextRow) -> str:
        """What keeps a row from being read, and a way to mend it."""
        if row.is_broken:
            return "has a quotation mark that is not closed at the end of its cell. Correct it"
        if self._is_ragged(row):
            found = counted(min(len(row.cells), max(row.extent(), self.width)), "cell")
            return (
                f"has {found}, but the table has {counted(self.width, 'column')}. Put quotes "
                f"around any name or cell that holds the separator, state the {option('separator')}"
            )
        if self.body.is_marked(row):
            ways = f"{option('comments', True)} or {option('comments', False)}"
            return f"could be a comment or a row of data. Say which with {ways}"
        if row.end() > row.line and self._swallows_rows(row):
            return (
                f"has a quotation mark that joins it to line {row.end()}, though each looks like "
                "a row. If it is a ditto mark, write the value out"
            )
        del row.cells[self.width :]
        return ""

    def _is_ragged(self, row: TextRow) -> bool:
        return len(row.cells) < self.width or any(map(str.strip, row.cells[self.width :]))

    def _swallows_rows(self, row: TextRow) -> bool:
        """Whether its first line and its last are rows, with quotation marks for missing values."""
        first, *_, last = split_rows(Chunk(row.line, row.text.replace('"', "NA")), self.separator)
        return self.width > 1 and all(self.body.is_data(end.stripped()) for end in (first, last))

    def _leave_out(self, row: TextRow, reason: str) -> None:
        count, first = self.left_out.get(reason, (0, row.line))
        self.left_out[reason] = count + row.text.count("\n"), first

    def notes(self) -> list[str]:
        notes = []
        for reason, (count, first) in self.left_out.items():
            where = f"from line {first}" if count > 1 else f"line {first}"
            notes.append(f"left out {counted(count, 'line')} {reason} ({where})")
        if self.options.drop_missing:
            notes.append(f"dropped {counted(self.dropped, 'row')} with a missing value")
        return notes

    def unused_by_default(self) -> dict[int, str]:
        """The columns that a fit leaves out unasked, each with a note."""
        data = [row.cells for row in self.body.sample if row.line >= self.first_line]
        unnamed = (place for place, name in enumerate(self.given) if not name)
        blank = (p for p in unnamed if not any(any(cells[p : p + 1]) for cells in data))
        labels = {0: "left out column 1 as the labels of the rows"} if self.has_labels else {}
        return labels | {place: f"left out column {place + 1}, which is empty" for place in blank}

    def describe(self, position: int) -> str:
        return f"column {quoted(self.given[position]) if self.given[position] else position + 1}"

    def option(self, name: str, *positions: int) -> str:
        """An option for these columns: by name if that is easy to type, or else by number."""

        def reference(position: int) -> str:
            name, number = self.given[position], str(position + 1)
            is_easy = re.fullmatch(r"(?!\d)\w[\w .]*", name) and self.given.count(name) == 1
            return name if is_easy or self.named(number) else number

        return option(name, list(map(reference, positions)))

    def named(self, name: str) -> list[int]:
        """The columns of exactly that name or, failing that, of that name in any letter case."""
        spelling = normal if normal(name) in self.names else name_key
        wanted = spelling(name)
        return [p for p, known in enumerate(self.names) if known and spelling(known) == wanted]

    def find(self, reference: str) -> int:
        """The column that the user means by a name, or by a number counted from 1."""
        places = self.named(reference)
        if len(places) > 1:
            numbers = " and ".join(str(place + 1) for place in places)
            raise InputError(f"columns {numbers} are called {quoted(reference)}. Choose by number")
        if places:
            return places[0]
        if reference.strip().isdecimal() and 1 <= int(reference) <= self.width:
            return int(reference) - 1
        known = f"The columns are {listed(self.names)}"
        if not self.header:
            known = f"The table has no header: choose by number, from 1 to {self.width}"
        raise InputError(f"there is no column {quoted(reference)}. {known}")

    def find_all(self, arguments: Sequence[str]) -> list[int]:
        """The columns in arguments that each hold one name, or several apart by commas."""
        references: list[str] = []
        for argument in arguments:
            is_one = self.named(argument) or "," not in argument
            references += [argument] if is_one else next(csv.reader([normal(argument)]))
        return list(dict.fromkeys(map(self.find, references)))


def open_text_table(chunks: Iterator[Chunk], options: Options) -> TextTable:
    """The table in these lines. What the options do not state, its first lines show."""
    sample, whole = take_sample(chunks)
    if joins := is_log(sample, options):
        sample, whole = read_as_log(whole)
    return TextTable(find_layout(sample, whole, options), whole, is_log=joins)
