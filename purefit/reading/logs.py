"""A log, in which spaces part the columns, but also a date from its time of day.

Each such moment is put in quotes, and is then one cell like any other.
"""

from __future__ import annotations

import re

from ..tables.date_text import MONTH, WEEKDAY
from .body import COMMENT_MARKS, Body, find_body
from .options import Options
from .source import WHITE_SPACE, Chunk, Chunks, take_sample

_DATE = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|(?:19|20)\d{6}"
    rf"|\d\d?[-/ ]?{MONTH}[-/ ]?\d{{2,4}}|\d{{4}}[-/ ]{MONTH}[-/ ]\d\d?|{MONTH} +\d\d?,? \d{{4}}"
)
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+|,\d{3})?)?(?: ?[ap]m)?"
# Apart from its time, -1000 is more likely the next column than a zone.
_ZONE = r" ?(?:Z|UTC|GMT|[-+]\d\d:\d\d|(?:\+[01]|-0)\d[034][05])|[-+]\d\d(?:\d\d)?"
_MOMENT = (
    rf"{WEEKDAY}{MONTH} +\d\d? +{_CLOCK}(?:{_ZONE})? \d{{4}}"  # as ctime writes it
    rf"|(?:{WEEKDAY})?(?:{_DATE}|{MONTH} +\d\d?),?[ \t]+{_CLOCK}(?:{_ZONE})?"
)
_QUOTED_OR_MOMENT = rf'(?i)"[^"\n]*"|(?<!\S)\[?({_MOMENT})\]?(?!\S)'


def with_moments(chunk: Chunk) -> Chunk:
    """The lines, with quotes around each date and the time that follows it."""

    def one_cell(found: re.Match[str]) -> str:
        return '"' + " ".join(found[1].split()) + '"' if found[1] else found[0]

    return chunk._replace(text=re.sub(_QUOTED_OR_MOMENT, one_cell, chunk.text))


def is_log(sample: Chunk, options: Options) -> bool:
    """Whether spaces part a date from its time, and no header gives each of them a name."""
    if ":" not in sample.text or (joined := with_moments(sample)) == sample:
        return False
    body, apart = find_body(joined, options), Body(sample, WHITE_SPACE, options)
    if body.separator != WHITE_SPACE or not 0 < body.cells < apart.cells:
        return False
    # Another separator wins, unless it is only the comma in times like 09:00:00,125.
    other = find_body(sample, options).separator
    is_outside = any(other in re.sub('"[^"]*"', "", row.text) for row in body.rows)
    if other != WHITE_SPACE and (is_outside or body.cells == 1):
        return False
    first = next(filter(body.is_data, body.sample), body.rows[0])
    above = [row for row in body.sample if row.line < first.line]
    counts = {sum(cell not in COMMENT_MARKS for cell in row.cells) for row in above[-2:]}
    return body.cells in counts or apart.cells not in counts


def read_as_log(chunks: Chunks, *, wait: bool = True) -> tuple[Chunk, Chunks]:
    """Like `take_sample`, with each moment as one cell."""
    return take_sample(map(with_moments, chunks), wait=wait)
