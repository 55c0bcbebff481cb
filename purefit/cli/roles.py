"""Which columns of a table are the features, the targets and the weights."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from typing import NamedTuple

from .columns import NUMBER, TEXT, Column
from .messages import InputError, counted, quoted
from .table import Table


class Roles(NamedTuple):
    features: list[Column]
    targets: list[Column]
    weights: list[Column]  # one or none
    notes: list[str]  # what was left out unasked

    def columns(self) -> list[Column]:
        return self.features + self.targets + self.weights


def assign_roles(table: Table, arguments: Namespace) -> Roles:
    """By default the target is the last column with no other role, and the rest are features."""
    flags = ("features", "target", "weights", "ignore")
    given = {flag: table.find_all(getattr(arguments, flag)) for flag in flags}
    _check_apart(table, given)
    if len(given["weights"]) > 1:
        raise InputError("--weights takes one column")
    taken = {position for positions in given.values() for position in positions}
    unused = {p: why for p, why in _unused_by_default(table).items() if p not in taken}
    free = [p for p in range(table.width) if p not in taken and p not in unused]
    targets = given["target"] or free[-1:]
    features = given["features"] or [p for p in free if p not in targets]
    if not (features and targets):
        raise InputError(
            f"a fit needs a feature and a target, but the table has "
            f"{counted(table.width, 'column')} and none is left for the "
            f"{'feature' if targets else 'target'}. If that count is wrong, state the --separator"
        )
    kinds = dict.fromkeys(table.find_all(arguments.categorical), TEXT)
    kinds.update(dict.fromkeys(table.find_all(arguments.numeric) + given["weights"], NUMBER))
    roles = Roles(
        _columns(table, features, kinds, [f"x{i + 1}" for i in range(len(features))]),
        _columns(table, targets, kinds, target_names(len(targets))),
        _columns(table, given["weights"], kinds, ["weight"]),
        [] if given["features"] else list(unused.values()),
    )
    _check_names(roles.features + roles.targets)
    return roles


def target_names(count: int) -> list[str]:
    """What to call targets that have no name."""
    return ["y"] if count == 1 else [f"y{i + 1}" for i in range(count)]


def _unused_by_default(table: Table) -> dict[int, str]:
    unused = {p: f"left out column {p + 1}, which is empty" for p in sorted(table.layout.blank)}
    if table.layout.has_labels:
        unused.setdefault(0, "left out column 1, which has no name, as the labels of the rows")
    return unused


def _columns(
    table: Table, positions: list[int], kinds: dict[int, str], default_names: list[str]
) -> list[Column]:
    return [
        Column(table.names[position] or default, position, kinds.get(position, ""))
        for position, default in zip(positions, default_names)
    ]


def _check_apart(table: Table, given: dict[str, list[int]]) -> None:
    roles: dict[int, str] = {}
    for flag, positions in given.items():
        for position in positions:
            if roles.setdefault(position, flag) != flag:
                raise InputError(
                    f"{table.describe(position)} is in both --{roles[position]} and --{flag}"
                )


def _check_names(columns: list[Column]) -> None:
    name, count = Counter(column.name for column in columns).most_common(1)[0]
    if count > 1:
        first, second, *_ = sorted(c.position + 1 for c in columns if c.name == name)
        raise InputError(
            f"columns {first} and {second} are both called {quoted(name)}. "
            f"Rename one, or leave it out with --ignore {second}"
        )
