"""A title or a header among the rows, which shows that a second table starts there."""

from __future__ import annotations

from ..tables.text_kinds import TEXT, kind_of
from .body import Body
from .source import TextRow

#: Of titles and empty lines, above the header and the first row of a second table.
MOST_LINES = 20


def heading_in(
    rows: list[TextRow], body: Body, header: TextRow | None, *, after_gap: bool
) -> TextRow | None:
    """The last row of the heading that these rows open with, if there are values below it.

    That is a row of names. After an empty line, a title alone will do.
    """
    rows = [row.stripped() for row in rows if row.extent()]
    rows = [row for row in rows if not body.is_comment(row)]
    for row, below in zip(rows, rows[1:]):
        if repeats(row, header):
            return row
        if body.is_data(row) or _has_known_category(row, body):
            return None
        if _values_in(below, body) or body.is_data(below):
            is_names = _are_names(row, body) and len(row.cells) >= len(below.cells) - 1
            is_title = after_gap and not (body.tally(row)[0] or repeats(below, header))
            if is_names or (is_title and set(row.cells) - body.missing):
                return row
    return None


def repeats(row: TextRow, header: TextRow | None) -> bool:
    return header is not None and row.cells[: row.extent()] == header.cells[: header.extent()]


def _values_in(row: TextRow, body: Body) -> int:
    return sum(kind_of(cell, body.options.date_format) != TEXT for cell in row.cells)


def _are_names(row: TextRow, body: Body) -> bool:
    names = [cell for cell in row.cells if cell]
    are_distinct = 1 < len(set(names) - body.missing) == len(names)
    return are_distinct and not _values_in(row, body)


def _has_known_category(row: TextRow, body: Body) -> bool:
    """Whether a row shares text with a row of data, and so is one with a fault in it."""
    texts = {(p, cell) for p, cell in enumerate(row.cells) if kind_of(cell) == TEXT}
    texts = {(p, cell) for p, cell in texts if cell not in body.missing}
    return any(
        texts.intersection(enumerate(other.cells)) and body.is_data(other) for other in body.sample
    )
