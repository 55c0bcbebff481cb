"""A row of weight 0 is not there, whatever it holds.

So the weights are read first. In a copy of each other argument, such a row is overwritten with the
first row that has weight. It then holds no NaN, no text among numbers and no category of its own,
and the other rows keep their numbers and their labels. `weights.weigh` leaves it out.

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
from .inputs import is_single, read
from .libraries import arrow_rows, as_array, recognise
from .weights import NoWeight, Weights, WithWeights, checked_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from ..backends import Backend

    Result = TypeVar("Result")


def ignoring_weightless_rows(method: Callable[..., Result]) -> Callable[..., Result]:
    """Decorate a model's `method(backend, X, y, w, ...)`, which is to read its arguments."""

    def decorated(model: object, backend: Backend, X: Any, y: Any, w: Any, *more: Any) -> Result:
        if w is None:
            return method(model, backend, X, y, w, *more)
        first, (w, X, y) = overwritten(backend, w, X, y)
        try:
            return method(model, backend, X, y, w, *more)
        except DataError as error:
            if error.row is not None and error.row < first:  # The fault is in the original.
                raise DataError(error.reason, first) from None
            raise

    return decorated


def overwritten(backend: Backend, w: Any, *others: Any) -> tuple[int, list[Any]]:
    """The first row that has weight, and all the arguments again. The last of them must be y."""
    if isinstance(w, WithWeights):
        first, arguments = overwritten(backend, *w, *others)
        bundled, rest = arguments[: len(w)], arguments[len(w) :]
        return first, [type(w)(*bundled), *rest]
    if isinstance(w, Iterator):
        w = list(w)
    weights = None if w is None or is_single(w) else readable_weights(backend, w)
    if weights is None:
        if is_single(w) and w == 0 and (rows := count_rows(others[-1])):
            raise NoWeight(rows)
        return 0, [w, *others]
    rows, kept = weights.given.rows, weights.kept
    if kept == [] and count_rows(others[-1]) == rows:
        raise NoWeight(rows)
    if not kept:
        return 0, [weights, *others]
    sources = array("q", kept[:1]) * rows  # NumPy reads this without a copy.
    for row in kept:
        sources[row] = row
    return kept[0], [weights, *(rows_from(sources, value) for value in others)]


def readable_weights(backend: Backend, w: Any) -> Weights | None:
    """Or None, which leaves them to be judged after X. An empty piece of a stream is no fault."""
    try:
        return checked_weights(read(backend, w, "sample_weight"))
    except DataError:
        return None


def count_rows(y: Any) -> int:
    """Or 0, if y is no table."""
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
    if library == "query" or is_single(value):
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
