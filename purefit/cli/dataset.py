"""The columns that a fit uses: which has which role, and their values in memory."""

from __future__ import annotations

import itertools
from argparse import Namespace
from array import array
from collections import Counter
from collections.abc import Iterable

from ..tables.discovery import used_columns
from ..tables.layout import evaluate_term
from ..tables.terms import names_in
from .cells import NUMBER, TEXT, normal
from .columns import Ambiguous, Column, Converter
from .messages import InputError, counted, quoted
from .table import Batch, Table


def target_names(count: int) -> list[str]:
    """What to call targets that have no name."""
    return ["y"] if count == 1 else [f"y{i + 1}" for i in range(count)]


class Dataset:
    """By default the target is the last column with no other role, and the rest are features."""

    def __init__(self, table: Table, arguments: Namespace) -> None:
        self.table = table
        self.baselines = dict(map(self._baseline, arguments.baseline))
        self._kinds = dict.fromkeys([*table.find_all(arguments.categorical), *self.baselines], TEXT)
        self._kinds.update(dict.fromkeys(table.find_all(arguments.numeric), NUMBER))
        self._term = self._target_term(arguments.target)
        given = self._given_roles(arguments)
        taken = set(itertools.chain(*given.values()))
        unused = {p: why for p, why in self._unused_by_default().items() if p not in taken}
        free = [p for p in range(table.width) if p not in taken and p not in unused]
        targets = given["target"] or free[-1:]
        features = given["features"] or [p for p in free if p not in targets]
        if not (features and targets):
            raise InputError(
                f"a fit needs a feature and a target, but the table has "
                f"{counted(table.width, 'column')} and none is left for the "
                f"{'feature' if targets else 'target'}. If that count is wrong, "
                "state the --separator"
            )
        self._notes = [] if given["features"] else list(unused.values())
        self.features = self._columns(features, [f"x{i + 1}" for i in range(len(features))])
        if getattr(arguments, "degree", 1) == 0 and hasattr(arguments, "terms"):
            wanted = [name for term in arguments.terms for name in names_in(term)]
            used = used_columns([column.name for column in self.features], wanted)
            self.features = [self.features[j] for j in used]
        self.targets = self._columns(targets, target_names(len(targets)))
        self.weights = self._columns(given["weights"], ["weight"])  # one or none
        self._check_names(self.features + self.targets)
        columns = self.features + self.targets + self.weights
        self.converter = Converter(table, columns)
        self.values = {column: array("d") for column in columns}
        self.rows = self.dropped = 0
        self.ends: list[Batch] = []  # the first rows and the last, with all their columns
        self._lines: list[Iterable[int]] = []

    def _baseline(self, argument: str) -> tuple[int, str]:
        """The column and the category in COL=CATEGORY, where either may itself hold a "="."""
        cuts = [index for index, character in enumerate(argument) if character == "="]
        if not cuts:
            raise InputError("give --baseline a column and a category, as in city=Oslo")
        cut = next((cut for cut in cuts if self.table.named(argument[:cut])), cuts[0])
        return self.table.find(argument[:cut]), normal(argument[cut + 1 :])

    def _target_term(self, targets: list[str]) -> str:
        terms = [t.strip() for t in targets if not self.table.named(t) and set(t) & set("(*^")]
        terms = [term for term in terms if "," not in term or "`" in term]
        if terms and len(targets) > 1:
            raise InputError(f"a term such as {quoted(terms[0])} must be the only --target")
        return terms[0] if terms else ""

    def _given_roles(self, arguments: Namespace) -> dict[str, list[int]]:
        names = {
            flag: getattr(arguments, flag) for flag in ("features", "target", "weights", "ignore")
        }
        if self._term:
            names["target"] = names_in(self._term)
        given = {flag: self.table.find_all(references) for flag, references in names.items()}
        if len(given["weights"]) > 1:
            raise InputError("--weights takes one column")
        for one, other in itertools.combinations(names, 2):
            for position in set(given[one]) & set(given[other]):
                if not (self._term and (one, other) == ("features", "target")):
                    described = self.table.describe(position)
                    raise InputError(f"{described} is in both --{one} and --{other}")
        self._kinds.update(dict.fromkeys(given["weights"], NUMBER))
        return given

    def _unused_by_default(self) -> dict[int, str]:
        table = self.table
        data = [row.cells for row in table.body.sample if row.line >= table.first_line]
        unnamed = (place for place, name in enumerate(table.given) if not name)
        blank = (p for p in unnamed if not any(any(cells[p : p + 1]) for cells in data))
        unused = {place: f"left out column {place + 1}, which is empty" for place in blank}
        if table.has_labels:
            unused.setdefault(0, "left out column 1 as the labels of the rows")
        return unused

    def _columns(self, positions: list[int], default_names: list[str]) -> list[Column]:
        return [
            Column(self.table.names[position] or default, position, self._kinds.get(position, ""))
            for position, default in zip(positions, default_names)
        ]

    def _check_names(self, columns: list[Column]) -> None:
        names = {column.position: column.name for column in columns}
        name, count = Counter(names.values()).most_common(1)[0]
        if count > 1:
            first, second, *_ = sorted(p for p in names if names[p] == name)
            raise InputError(
                f"columns {first + 1} and {second + 1} are both called {quoted(name)}. "
                f"Rename one, or leave it out with {self.table.flag('--ignore', second)}"
            )

    def read(self, batches: Iterable[Batch]) -> None:
        """Rows with an ambiguous cell wait, since later ones may tell how to read it."""
        waiting: list[Batch] = []
        for batch in batches:
            waiting.append(batch)
            try:
                if len(waiting) > 1:
                    self.converter.convert(batch)
                while waiting:
                    self._add(waiting[0])
                    del waiting[0]
            except Ambiguous:
                continue
        for batch in waiting:
            self._add(batch)
        if not self.rows:
            raise InputError(
                f"no rows are left: --drop-missing dropped {counted(self.dropped, 'row')}. "
                "Leave out the columns that miss the most values with --ignore"
                if self.dropped
                else "the table has no rows of data"
            )

    def _add(self, batch: Batch) -> None:
        kept, values = self.converter.convert(batch)
        for stored, new in zip(self.values.values(), values):
            stored.extend(new)
        self.rows += len(kept.lines)
        self.dropped += len(batch.lines) - len(kept.lines)
        if kept.lines:
            self.ends = [self.ends[0] if self.ends else kept, kept]
            self._lines.append(kept.lines if type(kept.lines) is range else array("q", kept.lines))

    def apply_target_term(self) -> None:
        """Put the value of a term such as log(price) in place of the columns that it names."""
        if self._term:
            named = {self.table.find(name): name for name in names_in(self._term)}
            X = {named[c.position]: c.for_model(self.values[c]) for c in self.targets}
            self.targets = [Column(self._term, self.targets[0].position, NUMBER)]
            self.values[self.targets[0]] = array("d", evaluate_term(self._term, X))

    def line_of(self, row: int) -> int:
        """The line of the file that a row, counted from 0, came from."""
        return next(itertools.islice(itertools.chain.from_iterable(self._lines), row, None))

    def place(self, column: Column, value: float) -> str:
        """Where a column first has a value, or the code of a category."""
        line = self.line_of(self.values[column].index(value))
        return f"line {line}, {self.table.describe(column.position)}"

    def notes(self) -> list[str]:
        return self._notes + self.table.notes(self.dropped)
