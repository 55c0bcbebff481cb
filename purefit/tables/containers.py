"""Whatever holds the user's table, as one of two things: a block of cells, or labelled columns.

>>> table = open_table([{"area": 80, "city": "Oslo"}, {"city": "Bern", "area": 95}], "X")
>>> table.names, table.columns([1])
(['area', 'city'], [['Oslo', 'Bern']])
"""

from __future__ import annotations

import struct
import sys

from ..reference.errors import DataError
from .categories import Categorical
from .cells import describe, is_row, numpy_kind
from .dates import Dates
from .libraries import as_array, check_same_order, plain_column, recognise
from .rows import as_dict, fields_of, go_by_name, has_fields, is_c_array, is_named_row, is_sequence
from .stored import StoredColumn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

#: Asking pandas for a column costs as much as copying this many numbers.
SMALL_FRAME = 10_000


class NoRows(DataError):
    """There is nothing to fit."""


class Table:
    """The argument called `what`. A column is a list, a NumPy array, a `Categorical` or `Dates`."""

    what: str
    width: int
    names: list[str] | None = None
    flat = False  # Whether it has one dimension.
    array = False  # Whether it came from NumPy or a frame.
    index: Any = None  # The labels of the rows, if it came from pandas.

    def columns(self, which: Sequence[int]) -> list[Any]:
        raise NotImplementedError

    def place(self, j: int) -> str:
        return place(self.what, j, self.flat, self.names)

    def find(self, wanted: list[str] | None) -> list[int] | None:
        """Where the columns are that a model was fitted with. None: take all, as they come.

        `wanted` is None at the fit itself, and empty if the columns had no names then.
        """
        names = self.names
        if names is None or wanted == []:
            # A side without names goes by position, unless the other's are 0, 1, 2 … in any order.
            numbered = [str(j) for j in range(self.width)]
            if set(names or wanted or ()) != set(numbered):
                return None
            names, wanted = names or numbered, wanted or numbered
        places = {name: j for j, name in enumerate(names)}
        for name in wanted or ():
            if name not in places:
                raise DataError(
                    f"{self.what} has no column {name!r}, which the model was fitted with"
                )
        if len(places) < len(names):
            for j, name in enumerate(names):
                if places[name] != j and (wanted is None or name in wanted):
                    raise DataError(f"{self.what} has two columns named {name!r}")
        return None if wanted in (None, names) else [places[name] for name in wanted or ()]


def place(what: str, j: int, flat: bool, names: list[str] | None) -> str:
    return what if flat else f"column {names[j] if names else j!r} of {what}"


class Block(Table):
    """Cells in a NumPy array, a buffer of doubles, or a list of rows or of single cells."""

    def __init__(self, what: str, cells: Any, shape: tuple[int, ...], array: bool) -> None:
        check_shape(shape, what)
        self.what, self.cells, self.array, self.flat = what, cells, array, len(shape) == 1
        self.rows, self.width = shape[0], 1 if self.flat else shape[1]

    def columns(self, which: Sequence[int]) -> list[Any]:
        cells: Any = self.cells.tolist() if isinstance(self.cells, memoryview) else self.cells
        if self.flat:
            return [cells for _ in which]
        if not isinstance(cells, (list, tuple)):
            return [cells[:, j] for j in which]
        if cells is self.cells:  # The rows of a buffer have one length.
            self.check_lengths()
        return [[row[j] for row in cells] for j in which]

    def check_lengths(self) -> None:
        for i, row in enumerate(self.cells):
            if len(row) != self.width:
                lengths = f"{len(row)} values in this row, but {self.width} in the first"
                raise DataError(f"{self.what} has {lengths}", i)


class Labelled(Table):
    """Columns that `fetch` gives by their number. Those that nobody asks for may hold anything."""

    def __init__(
        self, what: str, labels: list[Any], fetch: Callable[[int], Any], array: bool
    ) -> None:
        check_shape((1, len(labels)), what)
        self.what, self.width, self.fetch, self.array = what, len(labels), fetch, array
        # The numbers 0, 1, 2 … in order are no names.
        self.names = None if labels == list(range(self.width)) else list(map(str, labels))

    def columns(self, which: Sequence[int]) -> list[Any]:
        columns: list[Any] = []
        for j in which:
            columns.append(self.column(j))
            if len(columns[-1]) != len(columns[0]):
                first = self.place(which[0]).rpartition(" of ")[0]
                lengths = f"{len(columns[-1])} rows, but {first} has {len(columns[0])}"
                raise DataError(f"{self.place(j)} has {lengths}")
        check_shape((len(columns[0]) if columns else 1,), self.what)
        return columns

    def column(self, j: int) -> Any:
        value = self.fetch(j)
        if type(value) is list and not (value and is_row(value[0])):
            return value
        if recognise(value) == "pandas series":
            check_same_order(value.index, self.place(j), self.index, "an earlier column")
            self.index = value.index if self.index is None else self.index
        self.array |= hasattr(type(value), "__array__")
        return flat_cells(plain_column(value), self, j)


def flat_cells(column: Any, table: Table, j: int) -> Any:
    """Column j of the table, which may be any sequence, in one of the forms that columns have."""
    if isinstance(column, (Categorical, Dates)) or (numpy_kind(column) != "-" and column.ndim == 1):
        return column
    try:
        inner = open_table(column, table.place(j))
    except NoRows:
        return []
    if not (isinstance(inner, Block) and inner.flat):
        raise DataError(f"{table.place(j)} must be a flat sequence")
    return inner.cells


class PandasFrame(Labelled):
    def __init__(self, what: str, frame: Any) -> None:
        labels = frame.columns.tolist()
        unique = len(set(labels)) == len(labels)
        fetch = (lambda j: frame[labels[j]]) if unique else (lambda j: frame.iloc[:, j])
        super().__init__(what, labels, fetch, True)
        self.frame, self.index = frame, frame.index

    def column(self, j: int) -> Any:
        return plain_column(self.fetch(j))

    def whole(self) -> Block | None:
        """All the cells at once, if that is the quicker way and they come as numbers."""
        if len(self.index) >= SMALL_FRAME and self.names:
            return None
        cells = self.frame.to_numpy()
        if cells.dtype.kind not in "biuf":
            return None
        block = Block(self.what, cells, cells.shape, True)
        block.names, block.index = self.names, self.index
        return block

    def holds_only(self, kinds: str) -> bool:
        """Whether every column has one of these kinds of NumPy's types."""
        return all(dtype.kind in kinds for dtype in self.frame.dtypes.values)


def check_shape(shape: tuple[int, ...], what: str) -> None:
    if len(shape) not in (1, 2):
        raise DataError(f"{what} must have one or two dimensions, not {len(shape)}")
    if not shape[0]:
        raise (NoRows if what.endswith("X") else DataError)(f"{what} has no rows")
    if not shape[-1]:
        raise DataError(
            f"{what} has 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        )


def open_table(value: Any, what: str, known: Sequence[str] | None = None) -> Table:
    """`known` holds the names that a fitted model knows. Given it, one row may stand alone."""
    numpy, kind = sys.modules.get("numpy"), type(value)
    if numpy is not None and kind is numpy.ndarray:
        return of_array(value, what, known)
    if kind is list or kind is tuple:
        return of_rows(value, what, known)
    if kind is StoredColumn:
        return open_table(value.content, what, known)
    library = recognise(value)
    if library == "pandas frame":
        return PandasFrame(what, value)
    if library == "polars frame":
        return Labelled(what, value.columns, value.to_series, True)
    if library == "polars series" and isinstance(value.dtype, sys.modules["polars"].Struct):
        fields = value.struct.unnest()
        labels = fields.columns if go_by_name(fields.columns, known) else range(fields.width)
        return Labelled(what, list(labels), fields.to_series, True)
    if library == "arrow frame":
        return Labelled(what, value.column_names, value.column, True)
    if library == "dask frame":
        return open_table(value.compute(), what, known)
    if library == "query":  # Two runs of it, for X and for y, need not give the same order.
        raise TypeError(
            f"{what} is a {kind.__name__}, which has not been run yet: "
            "fetch its rows once, with .collect(), .df() or .read_all()"
        )
    is_row_of_frame = library == "pandas series" and is_named_row(value)
    if (
        is_row_of_frame
        and known
        and value.name not in known
        and any(map(value.__contains__, known))
    ):
        return Labelled(what, value.index.tolist(), lambda j: [value.iloc[j]], True)
    if library == "masked array" and value.dtype.names:
        return of_array(value, what, known)
    if library or isinstance(value, (Categorical, Dates)):
        return of_series(value, what, library, known)
    return of_other(value, what, known)


def of_other(value: Any, what: str, known: Sequence[str] | None) -> Table:
    """A container of no class that purefit knows, by what its class can do."""
    kind = type(value)
    if hasattr(kind, "tocsr") or hasattr(kind, "todense"):
        raise TypeError(
            f"{what} is a sparse {kind.__name__}: purefit needs it dense, as .toarray()"
        )
    if known and not set(known).isdisjoint(fields_of(value)):
        value = as_dict(value)
    if has_columns(value):
        is_frame = is_other_frame(value)
        labels = list(value.columns if is_frame else value.keys())
        if known is None:
            return Labelled(what, labels, lambda j: value[labels[j]], is_frame)
        return Labelled(what, labels, lambda j: as_column(value[labels[j]]), is_frame)
    if hasattr(value, "__array__"):
        return of_array(as_array(value), what, known)
    if is_c_array(value):
        return of_rows(list(value), what, known)
    if isinstance(value, (str, set, frozenset)) or value is None:
        raise TypeError(f"{what} must be the values themselves, in order, not {describe(value)}")
    try:
        buffer = memoryview(value)
    except TypeError:
        if not (hasattr(value, "__iter__") or hasattr(value, "__getitem__")):
            raise TypeError(f"{what} must be a sequence, not {describe(value)}") from None
        return of_rows(list(value), what, known)
    return of_buffer(buffer, what)


def is_other_frame(value: object) -> bool:
    return hasattr(type(value), "columns") and hasattr(type(value), "shape")


def has_columns(value: object) -> bool:
    """Whether a container of no known library gives its columns by their labels."""
    kind = type(value)
    return is_other_frame(value) or (hasattr(kind, "keys") and not hasattr(kind, "dtype"))


def as_column(value: Any) -> Any:
    """A single cell is a column of one row."""
    several = hasattr(value, "__iter__") or hasattr(value, "__len__")
    return value if several and not isinstance(value, str) else [value]


def of_series(value: Any, what: str, library: str, known: Sequence[str] | None) -> Table:
    """One of the libraries' arrays. If it has one dimension, its name is that of a feature."""
    column = plain_column(value)
    if isinstance(column, (Categorical, Dates)):
        table: Table = Block(what, column, (len(column),), bool(library))
    else:
        table = of_array(column, what, known)
    if library == "pandas series":
        table.index = value.index
    name = getattr(value, "name", None) if what == "X" and table.flat else None
    if name not in (None, "") and (isinstance(name, str) or known):
        table.names = [str(name)]
    return table


def of_array(array: Any, what: str, known: Sequence[str] | None) -> Table:
    fields = array.dtype.names
    if fields and array.ndim == 1:
        return Labelled(what, list(fields), lambda j: array[fields[j]], True)
    if array.dtype.kind in "biufcmM":
        return Block(what, array, array.shape, True)
    check_shape(array.shape, what)
    table = of_rows(array.tolist(), what, known)
    table.array = True
    return table


def of_buffer(buffer: memoryview, what: str) -> Table:
    shape = buffer.shape or ()
    check_shape(shape, what)
    if buffer.format == "d" and buffer.c_contiguous:
        return Block(what, buffer, shape, False)
    try:
        cells = [x for (x,) in struct.iter_unpack(buffer.format, buffer.tobytes())]
    except (struct.error, ValueError):
        raise TypeError(f"{what} is a buffer of {buffer.format!r}, not of real numbers") from None
    return Block(
        what, cells if len(shape) == 1 else list(zip(*[iter(cells)] * shape[1])), shape, False
    )


def of_rows(rows: Any, what: str, known: Sequence[str] | None) -> Table:
    check_shape((len(rows),), what)
    first = rows[0]
    if type(first) not in (list, tuple):
        if type(first) not in (float, int) and is_named_row(first):
            return of_named_rows(rows, what)
        if type(first) in (float, int) or not is_sequence(first):
            return Block(what, rows, (len(rows),), False)
    kinds, names = set(map(type, rows)), None
    if not kinds <= {list, tuple}:
        namings = set(map(fields_of, rows)) if any(map(has_fields, kinds)) else ()
        if any(go_by_name(fields, known) for fields in namings):
            if len(namings) > 1:
                return of_named_rows(rows, what)
            names = list(fields_of(first))
        rows = [list(row) if is_sequence(row) else row for row in rows]
        for i, row in enumerate(rows):
            if not isinstance(row, list):
                expected = f"a row of {len(rows[0])} was expected"
                raise DataError(f"{what} has {describe(row)} where {expected}", i)
    block = Block(what, rows, (len(rows), len(rows[0])), False)
    block.names = names
    return block


def of_named_rows(rows: Any, what: str) -> Table:
    """Rows that each have their own names, as dicts do. A name that a row lacks is missing."""
    if set(map(type, rows)) != {dict}:
        for i, row in enumerate(rows):
            if not (is_named_row(row) or fields_of(row)):
                expected = "a dict or a row with names was expected"
                raise DataError(f"{what} has {describe(row)} where {expected}", i)
        rows = list(map(as_dict, rows))
    labels = list({key: None for row in rows for key in row})
    return Labelled(what, labels, lambda j: [row.get(labels[j]) for row in rows], False)
