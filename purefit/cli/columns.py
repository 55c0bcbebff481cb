"""A column of the table, and the columns of numbers that it becomes."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Sequence

from . import dates
from .numbers import is_number

NUMBER, TEXT, DATE = "number", "text", "date"
KINDS = (NUMBER, TEXT, *dates.KINDS)


class Column:
    """`kind` is one of KINDS. It is stated by the user or a saved model, or learnt from the cells.

    A cell of text is held as the code of its category: `categories[text]`.
    """

    def __init__(self, name: str, position: int, kind: str = "") -> None:
        self.name = name
        self.position = position
        self.kind = kind
        self.is_stated = bool(kind)
        self.categories: dict[str, int] = {}
        self.is_closed = False  # true once a model is trained: a new category has no coefficient
        self.baseline: str | None = None  # the category that the intercept stands for

    def names(self) -> list[str]:
        """The names under which the model knows this column."""
        if self.kind != TEXT:
            return [self.name]
        return [f"{self.name}={category}" for category in self._with_dummies()]

    def expand(self, values: array[float]) -> list[array[float]]:
        """The values for each of `names`: one 0/1 dummy per category, or the column itself."""
        if self.kind != TEXT:
            return [values]
        dummies = [array("d", [0.0]) * len(values) for _ in self._with_dummies()]
        by_code = {self.categories[c]: dummy for c, dummy in zip(self._with_dummies(), dummies)}
        for row, code in enumerate(map(int, values)):
            if code in by_code:
                by_code[code][row] = 1.0
        return dummies

    def _with_dummies(self) -> list[str]:
        return sorted(self.categories.keys() - {self.baseline})


def model_input(
    columns: Sequence[Column], values: Sequence[array[float]]
) -> dict[str, array[float]]:
    return {
        name: numbers
        for column, cells in zip(columns, values)
        for name, numbers in zip(column.names(), column.expand(cells))
    }


def kind_of(cell: str, date_format: str | None) -> str:
    if is_number(cell):
        return NUMBER
    is_date = dates.looks_like_date(cell) or dates.read_date(cell, date_format)
    return DATE if is_date else TEXT


def usual_kind(cells: Sequence[str], date_format: str | None) -> str:
    """The kind of most cells, so that a message blames the odd one out wherever it stands."""
    if all(map(dates.is_compact_date, cells)):
        return DATE
    counts = Counter(kind_of(cell, date_format) for cell in cells)
    return max((NUMBER, DATE, TEXT), key=counts.__getitem__)
