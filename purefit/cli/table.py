"""A table being read: its layout, its columns by name, and its rows."""

from __future__ import annotations

import csv
import itertools
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .cells import caseless, normal
from .layout import Layout
from .messages import InputError, counted, listed, quoted
from .rows import WHITE_SPACE, Row, split_rows
from .source import MAX_LINE, Chunk

# Enough lines to outweigh any title, few enough to study in some milliseconds.
SAMPLE_LINES = 200


class Options(NamedTuple):
    """What the user has stated about the input. Each field is the flag of that name."""

    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: Sequence[range] = ()
    missing: Sequence[str] = ()
    drop_missing: bool = False
    date_format: str | None = None

    @classmethod
    def from_flags(cls, arguments: Namespace) -> Options:
        return cls(*(getattr(arguments, name) for name in cls._fields))


def take_sample(chunks: Iterator[Chunk]) -> tuple[Chunk, Iterator[Chunk]]:
    """Part the first lines from the rest, at a place that does not depend on how they arrived."""
    taken: list[str] = []
    start = filled = size = 0
    for chunk in chunks:
        lines = chunk.lines()
        for count, line in enumerate(lines, 1):
            if not (start or line):
                continue
            start = start or chunk.line + count - 1
            taken.append(line + "\n")
            filled, size = filled + bool(line.strip()), size + len(line) + 1
            if filled == SAMPLE_LINES or size > 4 * MAX_LINE:
                rest = _from_line(chunk, chunk.line + count)
                return Chunk(start, "".join(taken)), itertools.chain([rest], chunks)
    return Chunk(start, "".join(taken)), chunks


def _from_line(chunk: Chunk, line: int) -> Chunk:
    return Chunk(line, "".join(text + "\n" for text in chunk.lines()[line - chunk.line :]))


class Table:
    def __init__(self, layout: Layout, sample: Chunk, rest: Iterator[Chunk]) -> None:
        self.layout = layout
        self.width = len(layout.names)
        # A gap in a header gets a name, so that a saved model can find that column again.
        self.names = [
            name or (f"column{number}" if layout.has_header else "")
            for number, name in enumerate(layout.names, 1)
        ]
        self.chunks = itertools.chain([_from_line(sample, layout.first_line)], rest)

    def rows(self, chunk: Chunk) -> list[Row]:
        """The rows of one of `chunks`, each with one cell per column."""
        rows = split_rows(chunk, self.layout.separator, self.chunks)
        for row in rows:
            if len(row.cells) != self.width:
                if len(row.cells) < self.width or row.extent() > self.width:
                    raise self._ragged(row)
                del row.cells[self.width :]
        return rows

    def _ragged(self, row: Row) -> InputError:
        found = counted(min(len(row.cells), max(row.extent(), self.width)), "cell")
        separator = self.layout.separator
        holding = "a space" if separator == WHITE_SPACE else quoted(separator)
        return InputError(
            f"line {row.line} has {found}, but the table has {counted(self.width, 'column')}. "
            f"Put quotes around any name or cell that holds {holding}, state the --separator, "
            f"or leave the line out with --skip {row.line}"
        )

    def describe(self, position: int) -> str:
        name = self.layout.names[position]
        return f"column {quoted(name) if name else position + 1}"

    def argument(self, position: int) -> str:
        """How a flag would name this column: by number, unless the name is easy to type."""
        name = self.layout.names[position]
        is_easy = name.isidentifier() and self.layout.names.count(name) == 1
        return name if is_easy else str(position + 1)

    def named(self, name: str) -> list[int]:
        """The columns of exactly that name or, failing that, of that name in any letter case."""
        spelling = normal if normal(name) in self.names else caseless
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
        if not self.layout.has_header:
            known = f"The table has no header: choose by number, from 1 to {self.width}"
        raise InputError(f"there is no column {quoted(reference)}. {known}")

    def find_all(self, arguments: Sequence[str]) -> list[int]:
        """The columns in arguments that each hold one name, or several apart by commas."""
        references: list[str] = []
        for argument in arguments:
            is_one = self.named(argument) or "," not in argument
            references += [argument] if is_one else next(csv.reader([normal(argument)]))
        return list(dict.fromkeys(map(self.find, references)))
