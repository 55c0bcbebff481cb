"""A row of weight 0 is not there, whatever it holds.

So the weights are read first. In a copy of each other argument, such a row is overwritten with the
first row that has weight. It then holds no NaN, no text among numbers and no category of its own,
and the other rows keep their numbers and their labels. `frame.read_frame` leaves it out.

>>> rows_from([0, 0, 2], {"area": [80, None, 95], "city": ("Oslo", "?", "Bern")})
{'area': [80, 80, 95], 'city': ['Oslo', 'Oslo', 'Bern']}
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence

from ..reference.errors import DataError
from .categories import Categorical
from .containers import Block, Labelled, has_columns, open_table
from .dates import Dates
from .frame import Arguments
from .inputs import is_single, read
from .libraries import arrow_rows, as_array, recognise
from .weights import NoWeight, Weights, checked_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from ..backends import Backend

    Answer = TypeVar("Answer")


def ignoring_weightless_rows(
    work: Callable[[Backend, Arguments], Answer],
) -> Callable[[Backend, Arguments], Answer]:
    """A function that reads some arguments, made to overwrite their rows of weight 0 first."""

    def without_them(backend: Backend, given: Arguments) -> Answer:
        if given.sample_weight is None:
            return work(backend, given)
        first, given = overwritten(backend, given)
        try:
            return work(backend, given)
        except DataError as error:
            if error.row is not None and error.row < first:  # That row is a copy of the first.
                raise DataError(error.reason, first) from None
            raise

    return without_them


def overwritten(backend: Backend, given: Arguments) -> tuple[int, Arguments]:
    """The first row that has weight, and the arguments with it copied over those that have none."""
    w = given.sample_weight
    if isinstance(w, Iterator):
        w = list(w)
    weights = None if w is None or is_single(w) else readable_weights(backend, w)
    if weights is None:
        if is_single(w) and w == 0 and (rows := count_rows(given.y)):
            raise NoWeight(rows)
        return 0, given.replace(sample_weight=w)
    rows, kept = weights.given.rows, weights.kept
    if kept == [] and count_rows(given.y) == rows:
        raise NoWeight(rows)
    if not kept:
        return 0, given.replace(sample_weight=weights)
    sources = array("q", kept[:1]) * rows  # NumPy reads this without a copy.
    for row in kept:
        sources[row] = row
    others = (rows_from(sources, value) for value in given.replace(sample_weight=None))
    return kept[0], Arguments(*others).replace(sample_weight=weights)


def readable_weights(backend: Backend, w: Any) -> Weights | None:
    """The weights; or None, to judge them after X. An empty piece of a stream is no fault."""
    try:
        return checked_weights(read(backend, w, "sample_weight"))
    except DataError:
        return None


def count_rows(y: Any) -> int:
    """The number of rows of y, or 0 if it is no table."""
    try:
        return len(open_table(y, "y").columns([0])[0])
    except (DataError, TypeError):
        return 0


def rows_from(sources: Sequence[int], value: Any) -> Any:
    """A container that reads as this one does, but whose row i is row sources[i] of this.

    What has another number of rows, or none, stays as it is, for its reader to judge.
    """
    library = recognise(value)
    if library == "dask frame":
        return rows_from(sources, value.compute())
    if isinstance(value, Categorical):
        return Categorical(rows_from(sources, value.codes), value.categories, value.ordered)
    if isinstance(value, Dates):
        return Dates(rows_from(sources, value.days), value.kind, value.text_format)
    if value is None or library == "query" or is_single(value):
        return value
    if not library and hasattr(type(value), "__array__") and not has_columns(value):
        cells = as_array(value)
        return cells.take(sources, 0) if cells.shape[:1] == (len(sources),) else value
    if library:
        return library_rows(list(sources), value, library) if len(value) == len(sources) else value
    if isinstance(value, (Iterator, Sequence)) and not isinstance(value, (str, memoryview)):
        rows = [list(row) if hasattr(row, "__next__") else row for row in value]
        return [rows[i] for i in sources] if len(rows) == len(sources) else rows
    try:
        table = open_table(value, "X")
    except (DataError, TypeError):
        return value
    if isinstance(table, Labelled):
        names: Sequence[object] = table.names or range(table.width)
        return {name: rows_from(sources, table.fetch(j)) for j, name in enumerate(names)}
    assert isinstance(table, Block)
    cells = table.cells
    return rows_from(sources, cells.tolist() if isinstance(cells, memoryview) else cells)


def library_rows(sources: list[int], value: Any, library: str) -> Any:
    if library in ("pandas frame", "pandas series"):
        return value.iloc[sources].set_axis(value.index)
    return arrow_rows(value, sources) if library.startswith("arrow") else value[sources]
