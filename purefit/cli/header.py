"""Whether a row names the columns or is data, judged against the rows around it."""

from __future__ import annotations

from collections import Counter

from .cells import MISSING, is_value
from .rows import Row
from .separators import body_of

HEADER, DATA, _RECURS = "header", "data", "recurs"
_YEARS = range(1900, 2100)


class Profile:
    """What the columns of a sample hold."""

    def __init__(self, rows: list[Row]) -> None:
        self.body = body_of(rows)
        self.width = len(self.body[0].cells)
        columns = list(zip(*(row.cells for row in self.body)))
        self._filled = [place for place, cells in enumerate(columns) if any(cells)]
        self._of_values = [_mostly_values(cells) for cells in columns]
        whole = [row.cells for row in rows if len(row.cells) == self.width]
        self._counts = [Counter(cells) for cells in zip(*whole)]

    def is_full(self, row: Row) -> bool:
        """Whether a row spans the table, as a title does not. Its first cell may be empty."""
        return self._filled[-1] < row.extent() <= self.width and all(
            row.cells[place] for place in self._filled if place
        )

    def votes(self, row: Row) -> set[str]:
        """HEADER, DATA, both or neither, as the row's cells suggest."""
        votes = [self._vote(place, cell) for place, cell in enumerate(row.cells[: self.width])]
        if self._is_numbering(row):
            votes.append(HEADER)
        # A column "smoker" may hold the word smoker, so two other names outvote it.
        if _RECURS in votes and votes.count(HEADER) < 2:
            votes.append(DATA)
        return {HEADER, DATA}.intersection(votes)

    def _vote(self, place: int, cell: str) -> str:
        if cell in MISSING:
            return ""
        if is_value(cell):
            return DATA
        if self._of_values[place]:
            return HEADER
        counts = self._counts[place]
        if counts[cell] > 1:
            return _RECURS
        stands_alone = len(counts) > 1 and list(counts.values()).count(1) == 1
        return HEADER if stands_alone else ""

    def _is_numbering(self, row: Row) -> bool:
        """Whether a row could name its columns by year, or 0, 1, 2 as pandas does."""
        places = [p for p, cell in enumerate(row.cells[: self.width]) if is_value(cell)]
        cells = [row.cells[place] for place in places]
        if len(cells) < 2 or not (cells[0].isdecimal() and len(cells[0]) <= 4):
            return False
        first = int(cells[0])
        if cells != [str(first + step) for step in range(len(cells))]:
            return False
        # Among other whole numbers, 0 and 1 are nothing special.
        whole = sum(cell.isdecimal() for place in places for cell in self._counts[place])
        unusual = len(self.body) > 1 and whole == len(cells)
        return first in _YEARS or (first == 0 and (unusual or not row.cells[0]))


def _mostly_values(cells: tuple[str, ...]) -> bool:
    present = [cell for cell in cells if cell not in MISSING]
    return bool(present) and 2 * sum(map(is_value, present)) >= len(present)
