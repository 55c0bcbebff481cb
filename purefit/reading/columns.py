"""One column of a file: how its cells are read, and their values."""

from __future__ import annotations

import re
from array import array
from collections.abc import Collection, Sequence
from typing import Any

from ..tables.categories import Categorical
from ..tables.cells import narrow
from ..tables.dates import Dates
from ..tables.text_kinds import DATE, TEXT, without_flag


class Column:
    """How one column is read. The user or a saved model states that, or the first cells show it."""

    def __init__(self, name: str, position: int, kind: str = "") -> None:
        self.name, self.position = name, position
        self.kind = kind  # NUMBER, DATE or TEXT
        self.is_stated = bool(kind)
        self.is_trained = False  # true at predict, where a new category has no coefficient
        self.takes_unseen = False  # whether the model averages such a category
        self.is_label = False  # true for the names of clusters, of which there may be any number
        self.symbol = ""  # what stands beside each number, such as $ or kg
        self.drops_flags = False  # whether 3.1* and 189+-13 are read as 3.1 and 189
        self.not_missing: Collection[str] = ()  # words like NA, if the column holds categories
        self.values = array("d")  # of the whole table, at fit
        self.categories: dict[Any, int] = {}  # the code of each
        self.date_kind = ""  # one of KINDS
        self.date_format: str | None = None  # empty for ISO

    def bare(self, cell: str) -> str:
        """A number in ASCII's letter width, and without any flag that is to be dropped."""
        return narrow(without_flag(cell) if self.drops_flags else cell)

    def for_model(self, values: Sequence[float]) -> Any:
        if self.kind == DATE:
            return Dates(values, self.date_kind, self.date_format or None)
        if self.kind != TEXT:
            return values
        # Whole numbers are sorted by value, as they are from Python.
        are_whole = all(re.fullmatch("0|-?[1-9][0-9]{0,14}", str(c)) for c in self.categories)
        categories = map(int, self.categories) if are_whole else self.categories
        return Categorical(values, categories, ordered=False)
