"""The columns that a fit uses: which has which role, and their values in memory."""

from __future__ import annotations

import contextlib
import itertools
from argparse import Namespace
from array import array
from collections import Counter
from collections.abc import Iterable

from ..tables.discovery import used_columns
from ..tables.terms import names_in
from .arguments import PER_ROW
from .cells import NUMBER, TEXT, normal
from .columns import Ambiguous, Column, Converter
from .messages import InputError, counted, flag, listed, quoted
from .table import Batch, TextTable


def target_names(count: int) -> list[str]:
    """What to call targets that have no name."""
    return ["y"] if count == 1 else [f"y{i + 1}" for i in range(count)]


class Dataset:
    """By default the target is the last column with no other role, and the rest are features."""

    def __init__(self, table: TextTable, arguments: Namespace) -> None:
        self.table = table
        self.term = _target_term(table, arguments.target)
        given = _given_roles(table, arguments, self.term)
        taken = set(itertools.chain(*given.values()))
        unused = {p: why for p, why in table.unused_by_default().items() if p not in taken}
        free = [p for p in range(table.width) if p not in taken and p not in unused]
        targets = given["target"] or free[-1:]
        features = given["features"] or [p for p in free if p not in targets]
        if not (features and targets):
            raise InputError(
                f"a fit needs a feature and a target, but of {counted(table.width, 'column')} none "
                "is left for one of them. If that count is wrong, state the --separator"
            )
        self.notes = [] if given["features"] else list(unused.values())

        pairs = (argument.partition("=") for argument in arguments.baseline)
        self.baselines = {table.find(name): normal(category) for name, _, category in pairs}
        self._kinds = dict.fromkeys([*table.find_all(arguments.categorical), *self.baselines], TEXT)
        numeric = table.find_all(arguments.numeric)
        self._kinds.update(dict.fromkeys(numeric, NUMBER))
        self.features = self._columns(features, [f"x{i + 1}" for i in range(len(features))])
        if getattr(arguments, "degree", 1) == 0 and hasattr(arguments, "terms"):
            self._keep_only_terms(arguments.terms, are_named=bool(given["features"]))
        self.targets = self._columns(targets, target_names(len(targets)))
        self._check_names()
        # The keywords of `fit` that take a value for each row.
        self.per_row = {
            keyword: Column(table.names[position] or role, position, NUMBER)
            for role, (keyword, _) in PER_ROW.items()
            for position in given[role]
        }
        if groups := self.per_row.get("groups"):
            groups.kind, groups.is_label = TEXT, True
            groups.is_stated = self._kinds.get(groups.position) == TEXT
        self.columns = [*self.features, *self.targets, *self.per_row.values()]
        for column in self.columns:
            column.drops_flags, column.not_missing = (
                column.position in numeric,
                arguments.not_missing,
            )
        used = {column.position for column in self.columns}.union(given["ignore"])
        for position, kind in self._kinds.items():
            if kind == TEXT and position not in used:
                self.notes.append(
                    f"left out {table.describe(position)}, though it is --categorical"
                )
        self.converter = Converter(table, self.columns)
        self.lines: list[Iterable[int]] = []  # those of the rows, batch by batch
        self.ends: list[Batch] = []  # the first rows and the last, with all their columns
        self.rows = 0

    def _columns(self, positions: list[int], default_names: list[str]) -> list[Column]:
        return [
            Column(self.table.names[position] or default, position, self._kinds.get(position, ""))
            for position, default in zip(positions, default_names)
        ]

    def _keep_only_terms(self, terms: list[str], *, are_named: bool) -> None:
        """With --degree 0, the features are the columns that the terms name."""
        names = [column.name for column in self.features]
        used = used_columns(names, [name for term in terms for name in names_in(term)])
        unused = [name for j, name in enumerate(names) if j not in used]
        if unused and are_named:
            factors = (f"`{name}`" if set(name) & set("*^()") else name for name in unused)
            raise InputError(
                f"--features names {listed(unused)}, but --degree 0 leaves only the terms. Add "
                f"{' '.join(flag('--term', factor) for factor in factors)}, or shorten --features"
            )
        self.features = [self.features[j] for j in used]

    def _check_names(self) -> None:
        names = {column.position: column.name for column in self.features + self.targets}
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
            with contextlib.suppress(Ambiguous):
                if len(waiting) > 1:
                    self.converter.convert(batch)
                while waiting:
                    self._add(waiting[0])
                    del waiting[0]
        for batch in waiting:
            self._add(batch)
        if self.table.dropped and not self.rows:
            dropped = counted(self.table.dropped, "row")
            raise InputError(
                f"no rows are left: --drop-missing dropped {dropped}. "
                "Leave out the columns that miss the most values with --ignore"
            )
        if not self.rows:
            raise InputError("the table has no rows of data")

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


def _target_term(table: TextTable, targets: list[str]) -> str:
    """The one target, if it is a term such as log(price), and no list of columns."""
    term = targets[0].strip() if len(targets) == 1 else ""
    is_term = set(term) & set("(*^") and ("," not in term or "`" in term)
    return term if is_term and not table.named(term) else ""


def _given_roles(table: TextTable, arguments: Namespace, term: str) -> dict[str, list[int]]:
    roles = ("features", "target", *PER_ROW, "ignore")
    names = {role: getattr(arguments, role) for role in roles}
    given = {role: table.find_all(names[role]) for role in roles if not (term and role == "target")}
    for one, other in itertools.combinations(given, 2):
        for position in set(given[one]) & set(given[other]):
            is_feature_too = one == "features" and other in PER_ROW
            if not is_feature_too and ("groups" not in (one, other) or "target" in (one, other)):
                raise InputError(f"{table.describe(position)} is in both --{one} and --{other}")
    for role in PER_ROW:
        if len(given[role]) > 1:
            raise InputError(f"--{role} takes one column")
    return {"target": table.find_all(names_in(term)) if term else [], **given}
