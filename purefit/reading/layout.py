"""Where a table's data start, and which row names its columns.

The data start at the first row that is like the body, and the header is the row of names above
that. Where this leaves doubt, the user is asked.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..options import option
from ..tables.number_text import is_number, readings
from ..tables.text import counted
from ..tables.text_kinds import loose
from .body import COMMENT_MARKS, SEPARATORS, Body, find_body
from .messages import InputError, skip
from .options import Options
from .source import WHITE_SPACE, Chunk, Chunks, TextRow, split_rows

MAX_COLUMNS = 20_000  # more than a spreadsheet holds (16,384)
_HEADER_MARK = re.compile(r"\A *(?:#+(?= |\w)|%+(?= ))(?! of\b) *")  # as in "# x y", but not "%fat"
LABEL_NAMES = ("", "Unnamed: 0", "rownames")  # what R and pandas put above their row labels
_YEARS = range(1800, 2101)


class FileLayout(NamedTuple):
    body: Body
    header: TextRow | None
    first_line: int  # of the data. The other lines above it are a preamble.


def name_key(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return loose(_HEADER_MARK.sub("", name))


def find_layout(
    sample: Chunk, chunks: Chunks, options: Options, usual: bool | None = None
) -> FileLayout:
    """Work out what the user has not stated. If the header is in doubt, `usual` says."""
    body = find_body(sample, options)
    if not body.rows:
        raise InputError("there is no table: the input is empty, or all comments")
    if max(len(row.cells) for row in body.sample) > MAX_COLUMNS:
        raise InputError(f"the table has more columns than the limit of {MAX_COLUMNS:,}")
    rows = [row for row in body.sample if not body.is_comment(row)]
    start = next((i for i, row in enumerate(rows) if body.is_data(row)), len(rows) - 1)
    # Text that most of the data follow shows that the rows above it were a small table.
    for index in reversed(range(start + 1, (start + len(rows) - 1) // 2)):
        row, is_repeat = rows[index], any(r.cells == rows[index].cells for r in rows[:start])
        is_text = body.is_names(row) or not (body.spans(row) or any(map(is_number, row.cells)))
        if body.kinds and is_text and not is_repeat and body.is_data(rows[index + 1]):
            raise _data_above(row, body, chunks.last_line())
    header = None if options.header is False else _clear_header(body, rows, start)
    if not header:
        while start and body.spans(rows[start - 1]) and not body.is_title(rows[start - 1]):
            start -= 1
        if _is_header(body, rows[start:], usual) if options.header is None else options.header:
            header = rows[start]
        elif not all(map(body.is_title, rows[:start])):
            raise _unfit(rows[start - 1], body)
    return FileLayout(body, header, header.end() + 1 if header else rows[start].line)


def find_named_layout(
    sample: Chunk, chunks: Chunks, options: Options, names: Sequence[str]
) -> FileLayout | None:
    """The layout of a table whose header holds all of `names`, if there is such a header."""
    for separator in [options.separator] if options.separator else [None, *SEPARATORS]:
        body = find_body(sample, options._replace(separator=separator))
        for top, row in enumerate(body.sample):
            header = _uncommented(row, body)
            if set(map(name_key, names)) <= set(map(name_key, header.cells)):
                above = (row for row in body.sample[:top] if not body.is_comment(row))
                if body.kinds and any(map(body.is_data, above)):
                    raise _data_above(header, body, chunks.last_line())
                if len(header.cells) == 1:  # In a lone column, commas and spaces are in the cell.
                    body = Body(sample, "\t", options)
                header = _over_labels(body, header, body.sample[top + 1 :]) or header
                if len(header.cells) < body.width:
                    raise _unfit(header, body)
                return FileLayout(body, header, header.end() + 1)
    return None


def _clear_header(body: Body, rows: list[TextRow], start: int) -> TextRow | None:
    """The last row of names above the data. Of several that touch, the others may be units."""
    header: TextRow | None = None
    for above, row in zip([None, *rows], rows[:start]):
        touches = above and row.line == above.end() + 1 and body.is_names(above)
        if body.is_names(row) and not touches and not (header and row.cells == header.cells):
            header = row
    # A header may have one odd line below it, such as a rule. Above more, it is just prose.
    if header and sum(row.line > header.line and not body.spans(row) for row in rows[:start]) <= 1:
        return header
    if start and body.spans(rows[start - 1]):
        return None
    comments = [row for row in body.sample if row.line < rows[start].line and body.is_comment(row)]
    names = filter(body.is_names, (_uncommented(row, body) for row in reversed(comments)))
    return (_over_labels(body, rows[start - 1], rows[start:]) if start else None) or next(
        names, None
    )


def _uncommented(row: TextRow, body: Body) -> TextRow:
    text = _HEADER_MARK.sub("", row.text)
    if not text.strip() or (row.cells[0] in COMMENT_MARKS and len(row.cells) == body.cells):
        return row
    return next(split_rows(Chunk(row.line, text), body.separator)).stripped()


def _over_labels(body: Body, row: TextRow, data: list[TextRow]) -> TextRow | None:
    """The header with a cell for the row labels, if it lacks one, as R's write.table has it."""
    labels = [below.cells[0] for below in data]
    if not (1 < len(row.cells) == body.width - 1 and 0 < len(set(labels)) == len(labels)):
        return None
    counting = [[str(first + step) for step in range(len(labels))] for first in (0, 1)]
    # Among commas, the extra cell is as likely to come from a decimal comma.
    are_bare = body.separator in (WHITE_SPACE, "\t") and (labels in counting or 0 not in body.kinds)
    is_header = (are_bare or data[0].text.startswith('"')) and not any(map(is_number, row.cells))
    return row._replace(cells=["", *row.cells]) if is_header else None


def _is_header(body: Body, rows: list[TextRow], usual: bool | None) -> bool:
    """Judge a first row that is not plainly names. Signs of both names and data are a question."""
    first, below = rows[0], [row for row in rows if row.cells != rows[0].cells] or rows[1:]
    texts = [(place, cell) for place, cell in enumerate(first.cells) if place not in body.kinds]
    recurring = sum(any(row.cells[p : p + 1] == [cell] for row in below) for p, cell in texts)
    if body.kinds:
        values, words = body.tally(first)
        is_numbering = _is_numbering(body, first, list(filter(body.is_data, below)))
        signs = words + is_numbering + (is_numbering and first.cells[0] in LABEL_NAMES)
        are_distinct = len(set(first.cells)) == len(first.cells) and not recurring
        is_data, is_names = not signs, are_distinct and signs > bool(values)
    else:  # A column "smoker" may hold that word, but most names do not recur.
        is_data, is_names = recurring == len(texts), 2 * recurring < len(texts)
    if is_data or is_names or usual is not None:
        return not is_data and bool(is_names or usual)
    raise InputError(
        f"line {first.line} could be the columns' names or a row of data. Say which with "
        f"{option('header', True)} or {option('header', False)}, "
        f"or leave it out with {skip(first.line, first.end())}"
    )


def _is_numbering(body: Body, first: TextRow, below: list[TextRow]) -> bool:
    """Whether the numbers of a row are in order, and either a series or unlike those below them."""
    places = [p for p in body.kinds if is_number(first.cells[p])] if body.spans(first) else []
    table = ([row.cells[p] for p in places] for row in [first, *below])
    texts = [cells for cells in table if all(map(is_number, cells))]
    top, *rest = [[min(readings(cell).values()) for cell in cells] for cells in texts]
    if not (top and rest) or top not in (sorted(set(top)), sorted(set(top), reverse=True)):
        return False
    if _is_series(top):
        return not _is_series(rest[0])
    are_whole = [list(map(str.isdecimal, cells)) for cells in texts]
    is_only_whole = all(are_whole[0]) and not any(map(any, are_whole[1:]))
    ranges = ((x, min(others), max(others)) for x, *others in zip(top, *rest))
    is_far = all(
        max(low - x, x - high) > (1 if top == [1, 2, 3] else 3 * (high - low))
        for x, low, high in ranges
    )
    return len(top) > 1 and len(rest) > 1 and (is_only_whole or is_far)


def _is_series(numbers: list[float]) -> bool:
    is_even = len({b - a for a, b in zip(numbers, numbers[1:])}) == 1
    return (
        (is_even and len(numbers) > 3) or numbers == [0, 1, 2] or all(x in _YEARS for x in numbers)
    )


def _data_above(row: TextRow, body: Body, last_line: int) -> InputError:
    preamble = skip(1, row.line - 1 if body.spans(row) else row.end())
    start = row.line
    for above in reversed([other for other in body.sample if other.line < row.line]):
        if body.tally(above)[0]:
            break
        start = above.line  # It is a title of the second table.
    return InputError(
        f"line {row.line} is text, with what looks like data above it, as if a second table "
        f"started. To read that one, use {preamble}, and to read the first, "
        f"{skip(start, last_line)}. If all the rows are one table, leave the line out with "
        f"{skip(row.line, row.end())}"
    )


def _unfit(row: TextRow, body: Body) -> InputError:
    count, is_text = row.extent(), not any(map(is_number, row.cells))
    found = f"names {counted(count, 'column')}" if is_text else f"has {counted(count, 'cell')}"
    return InputError(
        f"line {row.line} {found}, but the rows have {body.width}. Correct it, state the "
        f"{option('separator')}, or leave out what is above the rows with {skip(1, row.end())}"
    )
