"""Which column of a table has which role in a fit."""

from __future__ import annotations

import itertools
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from ..options import option
from ..reading.columns import Column
from ..reading.dataset import Dataset, StatedKinds, check_names
from ..reading.messages import InputError, listed, quoted
from ..reading.table import TextTable
from ..tables.categories import Categorical
from ..tables.discovery import used_columns
from ..tables.features import default_names, default_target_names
from ..tables.layout import evaluate_term
from ..tables.named import NO_SUMS
from ..tables.terms import names_in
from ..tables.text import counted
from ..tables.text_kinds import NUMBER, TEXT, normal
from .arguments import PER_ROW


class Roles(Dataset):
    """By default the target is the last column with no other role, and the rest are features."""

    def __init__(self, table: TextTable, arguments: Namespace) -> None:
        self.term = target_term(table, arguments.target)
        self.weight_term = target_term(table, arguments.weights)
        given = _given_roles(table, arguments, self.term, self.weight_term)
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
        categorical = [*table.find_all(arguments.categorical), *self.baselines]
        stated = StatedKinds(table, categorical, table.find_all(arguments.numeric))
        self.features = list(map(stated.column, features, default_names(len(features))))
        if getattr(arguments, "degree", 1) == 0 and hasattr(arguments, "terms"):
            self._keep_only_terms(arguments.terms, are_named=bool(given["features"]))
        self.targets = list(map(stated.column, targets, default_target_names(len(targets))))
        check_names(table, self.features + self.targets)
        # The keywords of `fit` that take a value for each row.
        self.per_row = {
            keyword: stated.column(position, role, NUMBER)
            for role, (keyword, _) in PER_ROW.items()
            for position in given[role]
        }
        if groups := self.per_row.get("groups"):
            groups.kind, groups.is_label = TEXT, True
            groups.is_stated = groups.position in categorical
        self.in_weights = columns_in(table, self.weight_term) if self.weight_term else []
        columns = [*self.features, *self.targets, *self.per_row.values(), *self.in_weights]
        super().__init__(table, columns)
        used = {column.position for column in self.columns}.union(given["ignore"])
        for position in sorted(set(categorical) - used):
            self.notes.append(f"left out {table.describe(position)}, though it is --categorical")

    def _keep_only_terms(self, terms: list[str], *, are_named: bool) -> None:
        """With --degree 0, the features are the columns that the terms name."""
        names = [column.name for column in self.features]
        used = used_columns(names, [name for term in terms for name in names_in(term)])
        unused = [name for j, name in enumerate(names) if j not in used]
        if unused and are_named:
            factors = (f"`{name}`" if set(name) & set("*^()") else name for name in unused)
            raise InputError(
                f"--features names {listed(unused)}, but --degree 0 leaves only the terms. Add "
                f"{' '.join(option('terms', factor) for factor in factors)}, or shorten --features"
            )
        self.features = [self.features[j] for j in used]


def target_term(table: TextTable, targets: list[str]) -> str:
    """The one text of a flag, if it is a term such as log(price), and no list of columns."""
    term = targets[0].strip() if len(targets) == 1 else ""
    is_term = set(term) & set("(*^") and ("," not in term or "`" in term)
    return term if is_term and not table.named(term) else ""


def columns_in(table: TextTable, text: str) -> list[Column]:
    """The column of numbers that a text names, or those in its term."""
    names = names_in(text) if target_term(table, [text]) else [text]
    for name in names:
        if set(name) & set("+/") and name != text and not table.named(name):
            raise InputError(f"there is no column {quoted(name)}{NO_SUMS}")
    return [Column(name, table.find(name), NUMBER) for name in names]


def values_of(
    text: str, columns: list[Column], values: Sequence[Sequence[float]]
) -> Sequence[float]:
    """What the text stands for, given the values of its `columns_in`."""
    if text == columns[0].name:
        return values[0]
    return evaluate_term(text, {column.name: x for column, x in zip(columns, values)})


def target_of(data: Dataset, targets: list[Column], term: str, has_labels: bool) -> Any:
    """y, from the columns that have been read for it."""
    if term:
        columns = {name: c.for_model(c.values) for name, c in zip(names_in(term), targets)}
        return evaluate_term(term, columns)
    first, *others = targets
    if has_labels:
        if others:
            raise InputError("--model logistic takes one --target")
        labels = Categorical(first.values, first.categories, ordered=False)
        return labels if first.categories else first.values
    for column in targets:
        for category in column.categories:
            raise InputError(
                f"{data.place(column, 0)}: the target holds text, such as {quoted(category)}. "
                "Classify it with --model logistic, or choose another column with --target"
            )
    return {column.name: column.values for column in targets} if others else first.values


def _given_roles(
    table: TextTable, arguments: Namespace, term: str, weight_term: str
) -> dict[str, list[int]]:
    roles = ("features", "target", *PER_ROW, "ignore")
    names = {role: getattr(arguments, role) for role in roles}
    names["weights"] = [] if weight_term else names["weights"]  # Its columns keep their roles.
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
