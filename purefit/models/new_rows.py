"""Answers for new rows under `missing="drop"`, where a row that misses a value gets a blank."""

from __future__ import annotations

import copy

from ..reference.errors import DataError
from ..tables.selection import NoneLeft, select_rows
from .outputs import to_numpy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..backends import Backend
    from ..tables.frame import Arguments
    from ..tables.selection import Reading
    from ..tables.subsets import Subset


def for_complete_rows(
    backend: Backend,
    work: Callable[[Backend, Arguments], Any],
    given: Arguments,
    how: Reading,
    blank: Any,
) -> Any:
    """The list or array that `work` gives for the complete rows, with blanks for the others."""
    try:
        selected = select_rows(backend, given, how, weighs=False)
    except NoneLeft as error:
        blanks = [copy.copy(blank) for _ in range(error.rows)]
        return to_numpy().array(blanks) if error.from_library else blanks
    try:
        answers = work(backend, selected)
    except DataError as error:
        raise selected.renumbered(error) from None
    return with_blanks(answers, selected.complete, blank) if selected.complete else answers


def with_blanks(answers: Any, rows: Subset, blank: Any) -> Any:
    if isinstance(answers, list):
        return [copy.copy(blank) if x is blank else x for x in rows.among_all(answers, blank)]
    numpy = to_numpy()
    whole = numpy.full((rows.total, *answers.shape[1:]), blank)
    whole[numpy.asarray(rows.numbers)] = answers
    return whole
