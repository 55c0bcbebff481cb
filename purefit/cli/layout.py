"""Where a table starts and what its columns are called, found from its first lines."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .cells import MISSING, caseless, is_value, normal
from .header import DATA, HEADER, Profile
from .messages import InputError, counted
from .rows import WHITE_SPACE, Row, split_rows
from .separators import SEPARATORS, body_of, find_separator
from .source import Chunk

MAX_COLUMNS = 20_000  # more than a spreadsheet holds (16,384)
_INDEX_NAMES = ("", "Unnamed: 0")  # what R and pandas put above their row labels


class Layout(NamedTuple):
    separator: str
    names: list[str]  # one per column, empty where there is none
    has_header: bool
    first_line: int  # of the data
    title_lines: int = 0  # how many lines of text above the table are left out
    has_labels: bool = False  # whether the first column only labels the rows
    blank: frozenset[int] = frozenset()  # columns with neither a name nor a value


def find_layout(sample: Chunk, separator: str | None, has_header: bool | None) -> Layout:
    """Work out what the user has not stated. Where the sample leaves doubt, refuse."""
    separator = separator or find_separator(sample)
    rows = split_rows(sample, separator, strict=False)
    if not rows:
        split_rows(sample, separator)  # explains a first row that cannot be read
        raise InputError("there is no table: the input is empty")
    if max(len(row.cells) for row in rows) > MAX_COLUMNS:
        raise InputError(f"the table has more columns than the limit of {MAX_COLUMNS:,}")
    profile = Profile(rows)
    top = None if has_header is False else _clear_header(rows, profile)
    if top is not None:
        return _with_header(sample, separator, rows, top)
    top = next((i for i, row in enumerate(rows) if not _is_title(row, profile)), 0)
    if has_header is None and top and _is_commented_header(rows[top - 1], profile):
        rows[top - 1].cells.pop(0)
        return _with_header(sample, separator, rows, top - 1)
    if _is_header(rows[top], profile) if has_header is None else has_header:
        return _with_header(sample, separator, rows, top)
    names = [""] * max(row.extent() for row in profile.body)
    return Layout(separator, names, False, rows[top].line, top, False, _blank(names, rows[top:]))


def find_named_layout(sample: Chunk, separator: str | None, names: Sequence[str]) -> Layout | None:
    """The layout of a table whose header holds all of `names`, if there is such a header."""
    wanted = set(map(caseless, names))
    for candidate in [separator] if separator else [find_separator(sample), *SEPARATORS]:
        rows = split_rows(sample, candidate, strict=False)
        for top, row in enumerate(rows):
            if wanted <= set(map(caseless, row.cells)):
                if len(row.cells) == 1:  # in a lone column, commas and spaces belong to the cell
                    return Layout("\t", [normal(row.cells[0])], True, _line_after(row), top)
                return _with_header(sample, candidate, rows, top)
    return None


def _clear_header(rows: list[Row], profile: Profile) -> int | None:
    """The first full row of names above the data. After an empty line, a later one wins."""
    found = None
    for index, row in enumerate(rows):
        votes = profile.votes(row) if profile.is_full(row) else set()
        if votes == {DATA}:
            break
        if votes == {HEADER} and row.cells[0] != "#":
            if found is not None and row.line == _line_after(rows[index - 1]):
                continue
            found = index
    return found


def _is_title(row: Row, profile: Profile) -> bool:
    filled = [cell for cell in row.cells if cell]
    if filled[0].startswith("#") and filled[0] not in MISSING:
        return filled[0] == "#" or not profile.is_full(row)
    is_text = filled[0] not in MISSING and not is_value(filled[0])
    return len(filled) == 1 and is_text and not profile.is_full(row)


def _is_commented_header(row: Row, profile: Profile) -> bool:
    """NumPy and gnuplot write their header as "# x y"."""
    names = Row(row.line, row.cells[1:])
    return row.cells[0] == "#" and profile.is_full(names) and profile.votes(names) == {HEADER}


def _is_header(row: Row, profile: Profile) -> bool:
    if len(row.cells) != profile.width and not any(map(is_value, row.cells)):
        return True
    votes = profile.votes(row)
    if len(votes) > 1:
        raise InputError(
            f"line {row.line} could be the columns' names or a row of data. "
            f"Say which with --header or --no-header, or leave it out with --skip {row.line}"
        )
    return DATA not in votes and not MISSING.issuperset(row.cells)


def _with_header(sample: Chunk, separator: str, rows: list[Row], top: int) -> Layout:
    header, data = rows[top], rows[top + 1 :]
    names = [normal(cell) for cell in header.cells]
    width = max(row.extent() for row in [header, *body_of(data)])
    if width == len(names) + 1 and _starts_with_labels(sample, separator, data):
        names.insert(0, "")  # R's write.table puts nothing at all above its row labels
    if width > len(names):
        raise InputError(
            f"line {header.line} names {counted(len(names), 'column')}, but the rows have "
            f"{width}. Correct it, state the --separator, or leave it out with --skip {header.line}"
        )
    names = names[:width]
    has_labels = names[0] in _INDEX_NAMES
    return Layout(separator, names, True, _line_after(header), top, has_labels, _blank(names, data))


def _starts_with_labels(sample: Chunk, separator: str, data: list[Row]) -> bool:
    """Whether the first cells all differ, and are quoted, or text, or count the rows."""
    labels = [row.cells[0] for row in data]
    if len(set(labels)) < len(labels):
        return False
    is_quoted = sample.lines()[data[0].line - sample.line].startswith('"')
    counting = [[str(start + step) for step in range(len(labels))] for start in (0, 1)]
    # With commas, the extra cell is as likely to come from a decimal comma.
    unquoted = separator in (WHITE_SPACE, "\t")
    return is_quoted or (unquoted and (labels in counting or not any(map(is_value, labels))))


def _blank(names: list[str], data: list[Row]) -> frozenset[int]:
    unnamed = (place for place, name in enumerate(names) if not name)
    return frozenset(p for p in unnamed if not any(any(row.cells[p : p + 1]) for row in data))


def _line_after(row: Row) -> int:
    return row.line + 1 + sum(cell.count("\n") for cell in row.cells)
