"""From the arguments of `fit` or `score` to the rows that count.

1. An argument that names a column of X becomes that column.
2. Under `missing="drop"`, the rows that miss a value are left out.
3. The rows of weight 0 are left out, and so are those of 0 trials.

That is done before X and y are read, so a row that is left out may hold anything.

>>> from ..backends import PYTHON
>>> table = {"x": [1, None, 3, 4], "y": [2, 4, 6, "?"], "w": [1, 1, 1, 0]}
>>> found = select_rows(PYTHON, Arguments(table, "y", "w"), Reading(True, all_columns))
>>> found.X, found.y, found.complete.numbers, found.weighted.numbers
({'x': [1, 3]}, [2, 6], [0, 2, 3], [0, 1])
"""

from __future__ import annotations

from ..numerics.core.columns import take
from ..numerics.core.records import Record
from ..reference.errors import DataError
from .containers import NoRows, open_table
from .frame import Arguments, Selected
from .inputs import is_single, read
from .subsets import Subset, check_indexes, repeatable
from .weights import NoWeight, Weights, checked_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    from ..backends import Backend
    from .containers import Table
    from .gaps import Used

    Answer = TypeVar("Answer")


class Reading(Record):
    """How a model reads a table."""

    drops_gaps: bool
    used_places: Callable[[Table], Sequence[int]]  # Finds the columns of X that the model uses.
    known: list[str] | None = None  # After a fit, the names of the features: none, if unnamed.
    takes_targets: bool = False  # Whether y may be several.


class NoneLeft(NoRows):
    """There are rows, but each misses a value."""

    rows = 0  # How many there are.
    from_library = False  # Whether X came from NumPy or a frame.


def all_columns(table: Table) -> Sequence[int]:
    return range(table.width)


def on_selected_rows(
    backend: Backend, work: Callable[[Backend, Selected], Answer], given: Arguments, how: Reading
) -> Answer:
    """What `work` gives for the rows that count. An error has the user's number of its row."""
    selected = select_rows(backend, given, how)
    try:
        return work(backend, selected)
    except DataError as error:
        raise selected.renumbered(error) from None


def select_rows(backend: Backend, given: Arguments, how: Reading, weighs: bool = True) -> Selected:
    """The rows that count. Unless it `weighs` them, those of weight 0 count too."""
    selected, terms = Selected(*given), dict[str, str]()
    if how.takes_targets and given.may_name_targets():
        from .named import with_named_targets

        selected = with_named_targets(selected, how.known)
    if given.names_columns():
        from .named import with_named_columns

        selected, terms = with_named_columns(selected, how.known)
    if how.drops_gaps:
        selected = without_gaps(backend, selected, how)
    try:
        if "sample_weight" in terms:
            selected = evaluated(selected, "sample_weight", terms.pop("sample_weight"))
        if weighs and selected.sample_weight is not None:
            selected = without_weightless(backend, selected)
        for argument, term in terms.items():
            selected = evaluated(selected, argument, term)
        if selected.trials is not None:
            selected = without_empty_trials(backend, selected)
    except DataError as error:
        raise selected.renumbered(error) from None
    return selected


def evaluated(given: Selected, argument: str, term: str) -> Selected:
    """The arguments, with the value of a term in place of the columns that it is made of."""
    from .layout import evaluate_term

    return given.replace(**{argument: evaluate_term(term, getattr(given, argument))})


def without_gaps(backend: Backend, given: Selected, how: Reading) -> Selected:
    from .gaps import rows_without_gaps, why_none_left

    arguments = {what: repeatable(value) for what, value in given.per_row().items()}
    X = open_table(arguments.get("X", given.X), "X", how.known)
    others = [open_table(value, what) for what, value in arguments.items() if what != "X"]
    used: Used = [(X, how.used_places(X)), *((table, all_columns(table)) for table in others)]
    complete = rows_without_gaps(backend, used)
    if complete and not complete.numbers:
        error = NoneLeft(why_none_left(backend, used))
        error.rows, error.from_library = complete.total, X.array
        raise error
    return given.replace(
        **(only(complete, arguments) if complete else arguments), complete=complete
    )


def without_weightless(backend: Backend, given: Selected) -> Selected:
    w = repeatable(given.sample_weight)
    if is_single(w):
        if w == 0 and (rows := count_rows(given.y)):
            raise NoWeight(rows)
        return given
    try:
        weights = checked_weights(read(backend, w, "sample_weight"))
    except DataError:  # They are judged after X: an empty piece of a stream is no fault.
        return given.replace(sample_weight=w)
    rows, kept = weights.given.rows, weights.kept
    if kept == [] and count_rows(given.y) == rows:
        raise NoWeight(rows)
    if not (kept and weights.given.flat):
        return given.replace(sample_weight=weights)
    check_indexes(given.per_row())
    return narrowed(given.replace(sample_weight=weights), Subset(kept, rows))


def without_empty_trials(backend: Backend, given: Selected) -> Selected:
    from .trials import rows_with_trials

    given = given.replace(y=repeatable(given.y), trials=repeatable(given.trials))
    rows = rows_with_trials(backend, given.y, given.trials)
    return narrowed(given, rows) if rows else given


def narrowed(given: Selected, rows: Subset) -> Selected:
    """The arguments with only these rows, which are those that have weight."""
    arguments, w, before = given.per_row(), given.sample_weight, given.weighted
    if isinstance(w, Weights):
        del arguments["sample_weight"]
        columns, count = take(w.given.columns, rows.numbers), len(rows.numbers)
        w = checked_weights(w.given.replace(columns=columns, rows=count, labels=None))
    among = Subset([before.numbers[i] for i in rows.numbers], before.total) if before else rows
    return given.replace(**{"sample_weight": w, **only(rows, arguments)}, weighted=among)


def only(rows: Subset, arguments: dict[str, Any]) -> dict[str, Any]:
    """These rows of each argument."""
    check_indexes(arguments)
    return {what: rows.of(value, what) for what, value in arguments.items()}


def count_rows(y: Any) -> int:
    """The number of rows of y, or 0 if it is no table."""
    try:
        return len(open_table(y, "y").columns([0])[0])
    except (DataError, TypeError):
        return 0
