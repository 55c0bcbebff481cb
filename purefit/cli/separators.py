"""Which character parts the cells of a table."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from .cells import MISSING, is_value
from .numbers import is_number
from .rows import WHITE_SPACE, Row, split_rows
from .source import Chunk

# The first wins a tie. The comma is last because it also occurs inside numbers.
SEPARATORS = (";", "\t", WHITE_SPACE, ",")
_QUOTED = re.compile(r'(?<![^\s,;])"((?:[^"\n]|"")+)"(?![^\s,;])')


class _Trial(NamedTuple):
    """What a sample looks like when it is split in one way."""

    separator: str
    width: int
    rows: int  # how many rows have that width
    cells: list[str]  # those of the body


def body_of(rows: list[Row]) -> list[Row]:
    """Rows that are surely data: those of the usual width in the later half of a sample."""
    later = rows[len(rows) // 2 :]
    widths = Counter(len(row.cells) for row in later)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    return [row for row in later if len(row.cells) == usual]


def find_separator(sample: Chunk) -> str:
    """The separator that leaves nothing but numbers, or else the most numbers and dates."""
    sample = sample._replace(text=_QUOTED.sub(_stand_in, sample.text))
    trials = [_try(sample, separator) for separator in SEPARATORS if separator in sample.text]
    tables = [trial for trial in trials if trial.width > 1]
    numeric = [t for t in tables if all(cell in MISSING or is_number(cell) for cell in t.cells)]
    if numeric:
        return max(numeric, key=lambda trial: trial.rows).separator
    tables = [trial for trial in tables if not _splits_only_words(trial, tables)]
    if tables:
        return max(tables, key=lambda t: (sum(map(is_value, t.cells)), t.rows)).separator
    return WHITE_SPACE


def _stand_in(cell: re.Match[str]) -> str:
    """A quoted cell separates nothing, so only its kind matters."""
    return "0" if is_number(cell[1]) or cell[1] in MISSING else "text"


def _try(sample: Chunk, separator: str) -> _Trial:
    rows = split_rows(sample, separator, strict=False)
    body = body_of(rows)
    width = len(body[0].cells) if body else 0
    matching = sum(len(row.cells) == width for row in rows)
    return _Trial(separator, width, matching, [cell for row in body for cell in row.cells])


def _splits_only_words(trial: _Trial, rivals: list[_Trial]) -> bool:
    """Whether the spaces are just those within the text of a table that has a real separator."""
    others = {rival.separator for rival in rivals} - {WHITE_SPACE}
    return trial.separator == WHITE_SPACE and (
        "\t" in others
        or any(others.intersection(cell) and not is_number(cell) for cell in trial.cells)
    )
