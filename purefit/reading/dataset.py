"""Some columns of a table, read whole into memory."""

from __future__ import annotations

import contextlib
import itertools
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

from ..options import option
from ..tables.text import counted
from ..tables.text_kinds import NUMBER, TEXT
from .columns import Column
from .converter import Ambiguous, Converter
from .messages import InputError, quoted
from .table import Batch, TextTable

#: A message names at most so many columns.
MOST_AT_FAULT = 10


class StatedKinds:
    """The columns that the user has called categorical or numeric."""

    def __init__(self, table: TextTable, categorical: Iterable[int], numeric: list[int]) -> None:
        self.table, self.numeric = table, numeric
        self.kinds = dict.fromkeys(categorical, TEXT) | dict.fromkeys(numeric, NUMBER)

    def column(self, position: int, default_name: str, kind: str = "") -> Column:
        """The column at this position, of this kind or else of the stated one, if there is one."""
        name = self.table.names[position] or default_name
        column = Column(name, position, kind or self.kinds.get(position, ""))
        column.drops_flags = position in self.numeric
        column.not_missing = self.table.options.not_missing
        return column


def check_names(table: TextTable, columns: Sequence[Column]) -> None:
    names = {column.position: column.name for column in columns}
    name, count = Counter(names.values()).most_common(1)[0]
    if count > 1:
        first, second, *_ = sorted(p for p in names if names[p] == name)
        raise InputError(
            f"columns {first + 1} and {second + 1} are both called {quoted(name)}. "
            f"Rename one, or leave it out with {table.option('ignore', second)}"
        )


class Dataset:
    """`read` fills the `values` of the columns. See `Converter` for `keeps_gaps`."""

    def __init__(self, table: TextTable, columns: list[Column], keeps_gaps: bool = False) -> None:
        self.table, self.columns = table, columns
        self.converter = Converter(table, columns, keeps_gaps)
        self.lines: list[Iterable[int]] = []  # those of the rows, batch by batch
        self.ends: list[Batch] = []  # the first rows and the last, with all their columns
        self.rows = 0

    def read(self) -> None:
        """Rows with an ambiguous cell wait, since later ones may tell how to read it."""
        waiting: list[Batch] = []
        for batch in self.table.batches():
            waiting.append(batch)
            with contextlib.suppress(Ambiguous):
                if len(waiting) > 1:
                    self.converter.convert(batch)
                while waiting:
                    self._add(waiting[0])
                    del waiting[0]
        for batch in waiting:
            self._add(batch)
        if self.table.dropped and not self.rows:
            raise InputError(self._why_none_left())
        if not self.rows:
            raise InputError("the table has no rows of data")

    def _why_none_left(self) -> str:
        worst = self.converter.gap_counts.most_common(MOST_AT_FAULT)
        counts = ", ".join(f"{self.table.describe(p)} misses {count:,}" for p, count in worst)
        return (
            f"no rows are left: {option('drop_missing', True)} dropped "
            f"{counted(self.table.dropped, 'row')}, as {counts}. Leave out the columns that miss "
            f"the most values, as with {self.table.option('ignore', worst[0][0])}"
        )

    def _add(self, batch: Batch) -> None:
        kept, values = self.converter.convert(batch)
        self.table.dropped += len(batch.lines) - len(kept.lines)
        for column, new in zip(self.columns, values):
            column.values.extend(new)
        if kept.lines:
            self.rows += len(kept.lines)
            self.ends = [self.ends[0] if self.ends else kept, kept]
            self.lines.append(kept.lines if type(kept.lines) is range else array("q", kept.lines))

    def line_of(self, row: int) -> int:
        """The line of the file that a row, counted from 0, came from."""
        return next(itertools.islice(itertools.chain(*self.lines), row, None))

    def place(self, column: Column, value: float) -> str:
        """Where a column first has a value, or the code of a category."""
        line = self.line_of(column.values.index(value))
        return f"line {line}, {self.table.describe(column.position)}"
