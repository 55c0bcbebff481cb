"""A column that was read from a file. It takes 8 bytes for each cell, where a list would take 32.

>>> from array import array
>>> from .categories import Categorical
>>> StoredColumn(array("d", [1.5, math.nan])), StoredColumn(Categorical([1, -1], ["a", "b"]))
([1.5, None], ['b', None])
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from functools import cached_property

from .categories import Categorical
from .dates import Dates, moment_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

#: A longer column prints only so many cells.
MOST_PRINTED = 20


class StoredColumn(Sequence["Any"]):
    """It reads like a list of floats, texts or dates, with None for a missing one.

    `content` is what a model is given in its place: doubles, a `Categorical` or `Dates`. There a
    missing cell is NaN, or the code -1.
    """

    def __init__(self, content: array[float] | Categorical | Dates) -> None:
        self.content = content

    def numbers(self) -> Sequence[float]:
        """The number that stands for each cell: itself, its code, or its days."""
        content = self.content
        if isinstance(content, array):
            return content
        return content.codes if isinstance(content, Categorical) else content.days  # type: ignore[no-any-return]

    def with_numbers(self, numbers: Iterable[float]) -> StoredColumn:
        """A column of the same kind, whose cells these numbers stand for."""
        content, doubles = self.content, array("d", numbers)
        if isinstance(content, Categorical):
            return StoredColumn(Categorical(doubles, content.categories, content.ordered))
        if isinstance(content, Dates):
            return StoredColumn(Dates(doubles, content.kind, content.text_format))
        return StoredColumn(doubles)

    def cell(self, number: float) -> Any:
        content = self.content
        if isinstance(content, Categorical):
            return content.categories[int(number)] if number >= 0 else None
        if math.isnan(number):
            return None
        if not isinstance(content, Dates):
            return number
        moment = moment_of(number, content.kind)
        return moment.date() if content.kind == "date" and self.has_whole_days else moment

    @cached_property
    def has_whole_days(self) -> bool:
        return not any(days % 1 > 0 for days in self.numbers())

    def take(self, rows: Iterable[int]) -> StoredColumn:
        return self.with_numbers(map(self.numbers().__getitem__, rows))

    def __len__(self) -> int:
        return len(self.content)

    def __iter__(self) -> Iterator[Any]:
        return map(self.cell, self.numbers())

    def __getitem__(self, place: Any) -> Any:
        found = self.numbers()[place]
        return self.with_numbers(found) if isinstance(place, slice) else self.cell(found)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (list, StoredColumn)) and list(self) == list(other)

    def __repr__(self) -> str:
        more = len(self) - MOST_PRINTED
        cells = list(map(repr, self[:MOST_PRINTED]))
        return f"[{', '.join([*cells, f'... {more:,} more'] if more > 0 else cells)}]"
