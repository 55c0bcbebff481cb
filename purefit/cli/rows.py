"""Lines of text, split into rows of cells."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .messages import InputError
from .source import Chunk

WHITE_SPACE = " "  # as a separator: any run of spaces and tabs


class Row(NamedTuple):
    line: int
    cells: list[str]

    def extent(self) -> int:
        """The number of cells up to the last one that is not empty."""
        return max((place for place, cell in enumerate(self.cells, 1) if cell), default=0)


def split_rows(
    chunk: Chunk, separator: str, following: Iterable[Chunk] = (), *, strict: bool = True
) -> list[Row]:
    """Split a chunk into its rows, with cells stripped and empty rows left out.

    A quoted cell that runs past the end of the chunk draws on `following`.
    """
    waiting = deque(_tidy_lines(chunk, separator))

    def feed() -> Iterator[str]:
        more = iter(following)
        while True:
            while waiting:
                yield waiting.popleft() + "\n"
            extra = next(more, None)
            if extra is None:
                return
            waiting.extend(_tidy_lines(extra, separator))

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=strict)
    rows = []
    while waiting:
        line = chunk.line + reader.line_num
        try:
            cells = list(map(str.strip, next(reader)))
        except csv.Error as error:
            if not strict:
                break
            raise _unreadable(line, error) from None
        if any(cells):
            rows.append(Row(line, cells))
    return rows


def _tidy_lines(chunk: Chunk, separator: str) -> list[str]:
    """Remove the spaces that the csv module would take for a cell, or for a fault."""
    if separator == WHITE_SPACE:
        return [line.replace("\t", " ").strip(" ") for line in chunk.lines()]
    after_quote = f'" +(?=[{re.escape(separator)}\n])'
    return chunk._replace(text=re.sub(after_quote, '"', chunk.text)).lines()


def _unreadable(line: int, error: csv.Error) -> InputError:
    fault = "a quotation mark that is not closed at the end of its cell"
    if "limit" in str(error):
        fault += f", or a cell longer than the limit of {csv.field_size_limit():,} characters"
    return InputError(f"line {line} has {fault}. Correct it, or leave it out with --skip {line}")
