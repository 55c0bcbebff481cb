"""The one conversion layer: whatever holds the user's numbers becomes columns for a backend.

Shapes and types are checked here. Whether the numbers are finite is left to the first pass of the
fit, which sees them all anyway; `locate` then says where the bad one is. NumPy is never imported:
an array can only come from a program that has done so.
"""

from __future__ import annotations

import itertools
import math
import struct
import sys

from ..numerics.columns import ranges
from ..numerics.records import Data, Record
from ..reference.errors import DataError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, NoReturn

    from ..backends import Backend
    from ..numerics.records import Matrix, Vector

TEXT = (str, bytes, bytearray)
#: Numbers are converted this many at a time: they stay in the cache, and Ctrl-C acts in between.
BATCH = 5000


class NoRows(DataError):
    """There is nothing to fit."""


class Input(Record):
    columns: Matrix
    rows: int
    names: list[str] | None
    flat: bool  # Whether it had one dimension.
    array: bool  # Whether it came from NumPy or a frame.


def read(backend: Backend, value: Any, what: str, wanted: list[str] | None = None) -> Input:
    """`what` names the argument. If it has named columns, the `wanted` ones are picked by name."""
    numpy, kind = sys.modules.get("numpy"), type(value)
    if numpy is not None and kind is numpy.ndarray:
        return read_array(backend, value, what, None, wanted)
    if kind is list or kind is tuple:
        return read_rows(backend, value, what)
    if hasattr(value, "tocsr") or hasattr(value, "todense"):
        raise TypeError(
            f"{what} is a sparse {kind.__name__}: purefit needs it dense, as .toarray()"
        )
    if hasattr(value, "columns") and hasattr(value, "shape"):
        return read_frame(backend, value, what, wanted)
    if hasattr(value, "keys") and not hasattr(value, "dtype"):
        keys = pick(list(value.keys()), what, wanted)
        return read_columns(backend, keys, [value[key] for key in keys], what, False)
    if hasattr(value, "__array__"):
        name = getattr(value, "name", None)  # Of a Series.
        names = [name] if what == "X" and name and isinstance(name, str) else None
        return read_array(backend, as_array(value), what, names, wanted)
    if isinstance(value, (str, set, frozenset)) or value is None:
        raise TypeError(f"{what} must be numbers in order, not {describe(value)}")
    try:
        buffer = memoryview(value)
    except TypeError:
        if not (hasattr(value, "__iter__") or hasattr(value, "__getitem__")):
            raise TypeError(f"{what} must be a sequence, not {describe(value)}") from None
        return read_rows(backend, list(value), what)
    return read_buffer(backend, buffer, what)


def as_array(value: Any) -> Any:
    """A plain NumPy array, with NaN for what is masked."""
    array = value.__array__()
    numpy = sys.modules["numpy"]
    if hasattr(value, "mask") and hasattr(value, "filled") and value.mask.any():
        return numpy.where(
            value.mask, numpy.nan if array.dtype.kind in "biuf" else None, value.data
        )
    return numpy.asarray(array)


def read_array(
    backend: Backend,
    array: Any,
    what: str,
    names: list[str] | None,
    wanted: list[str] | None = None,
) -> Input:
    dtype = array.dtype
    if dtype.names and array.ndim == 1:
        keys = pick(list(dtype.names), what, wanted)
        return read_columns(backend, keys, [array[key] for key in keys], what, True)
    check_shape(array.shape, what)
    if dtype.char not in "df" or not (dtype.isnative and array.flags.aligned):
        if dtype.kind == "c":
            raise DataError(f"Complex data not supported: {what} must be real")
        if dtype.kind in "mM":
            raise TypeError(
                f"{what} holds dates or durations: convert them to numbers, such as days"
            )
        if dtype.kind not in "biuf":
            return read_rows(backend, array.tolist(), what, names).replace(array=True)
        array = array.astype("d")
    return Input(backend.of_array(array), len(array), names, array.ndim == 1, True)


def check_shape(shape: tuple[int, ...], what: str) -> None:
    if len(shape) not in (1, 2):
        raise DataError(f"{what} must have one or two dimensions, not {len(shape)}")
    if not shape[0]:
        raise (NoRows if what.endswith("X") else DataError)(f"{what} has no rows")
    if not shape[-1]:
        raise DataError(
            f"{what} has 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        )


def pick(keys: list[Any], what: str, wanted: list[str] | None) -> list[Any]:
    """The keys of the columns to read, in order."""
    names = list(map(str, keys))
    numbered = list(map(str, range(len(keys))))
    if names == numbered and set(wanted or ()) != set(numbered):
        return keys
    if wanted == [] and set(names) == set(numbered):  # The model knows its columns by number.
        wanted = numbered
    by_name = dict(zip(names, keys))
    if len(by_name) < len(keys):
        twice = next(a for a, b in zip(sorted(names), sorted(names)[1:]) if a == b)
        raise DataError(f"{what} has two columns named {twice!r}")
    for name in wanted or ():
        if name not in by_name:
            raise DataError(f"{what} has no column {name!r}, which the model was fitted with")
    return [by_name[name] for name in wanted] if wanted else keys


def names_of(keys: Sequence[Any]) -> list[str] | None:
    """The numbers 0, 1, 2 … in order are no names."""
    return None if list(keys) == list(range(len(keys))) else list(map(str, keys))


def read_frame(backend: Backend, frame: Any, what: str, wanted: list[str] | None) -> Input:
    labels = frame.columns
    labels = labels.tolist() if hasattr(labels, "tolist") else list(labels)
    if hasattr(frame, "column_names"):  # Arrow, whose `columns` are the data.
        labels = frame.column_names
    keys, texts = pick(labels, what, wanted), names_of(labels)
    # Asking for a column costs as much as copying 10,000 numbers, so small frames come whole.
    if keys == labels and hasattr(frame, "iloc") and (len(frame) < 10_000 or texts is None):
        array = frame.to_numpy()
        if array.dtype.kind in "biuf" or texts is None:
            return read_array(backend, array, what, texts)
    if keys == labels and hasattr(frame, "items"):
        return read_columns(backend, keys, [column for _, column in frame.items()], what, True)
    return read_columns(backend, keys, [frame[key] for key in keys], what, True)


def read_columns(
    backend: Backend, keys: Sequence[Any], columns: list[Any], what: str, array: bool
) -> Input:
    parts: list[Vector] = []
    numpy = sys.modules.get("numpy")
    for key, column in zip(keys, columns):
        if numpy and hasattr(column, "to_numpy") and hasattr(column, "dtype"):
            column = column.to_numpy()
        if numpy and type(column) is numpy.ndarray and is_packed(column):
            parts.append(column.data)
            array = True
        else:
            part = read(backend, column, f"column {key!r} of {what}")
            if not part.flat:
                raise DataError(f"column {key!r} of {what} must be a flat sequence of numbers")
            parts.append(part.columns[0])
            array |= part.array
        if len(parts[-1]) != len(parts[0]):
            lengths = f"{len(parts[-1])} rows, but column {keys[0]!r} has {len(parts[0])}"
            raise DataError(f"column {key!r} of {what} has {lengths}")
    check_shape((len(parts[0]) if parts else 1, len(parts)), what)
    return Input(backend.of_columns(parts), len(parts[0]), names_of(keys), False, array)


def is_packed(array: Any) -> bool:
    return bool(array.dtype == "d" and array.strides == (8,) and array.data.format == "d")


def read_buffer(backend: Backend, buffer: memoryview, what: str) -> Input:
    shape = buffer.shape or ()
    check_shape(shape, what)
    if buffer.format == "d" and buffer.c_contiguous:
        doubles: bytes | bytearray | memoryview = buffer
    else:
        try:
            numbers = [x for (x,) in struct.iter_unpack(buffer.format, buffer.tobytes())]
        except (struct.error, ValueError):
            raise TypeError(
                f"{what} is a buffer of {buffer.format!r}, not of real numbers"
            ) from None
        doubles = pack_numbers(numbers, what)
    width = shape[1] if len(shape) == 2 else 1
    return Input(backend.of_rows(doubles, width), shape[0], None, len(shape) == 1, False)


def read_rows(backend: Backend, rows: Any, what: str, names: list[str] | None = None) -> Input:
    check_shape((len(rows),), what)
    if not is_row(rows[0]):
        check_scalars(rows[:1], what)
        return Input(backend.of_rows(pack_numbers(rows, what), 1), len(rows), names, True, False)
    if not set(map(type, rows)) <= {list, tuple}:
        rows = [list(row) if is_row(row) else row for row in rows]
        if not set(map(type, rows)) <= {list}:
            refuse(rows, len(rows[0]), what, names)
    width = len(rows[0])
    check_shape((len(rows), width), what)
    check_scalars(rows[0], what)
    pack, step = struct.Struct(f"{width}d").pack, 1 + BATCH // width
    doubles, size = bytearray(8 * width * len(rows)), 8 * width
    try:
        for start in range(0, len(rows), step):
            batch = b"".join(itertools.starmap(pack, rows[start : start + step]))
            doubles[size * start : size * start + len(batch)] = batch
    except (struct.error, OverflowError, TypeError):
        refuse(rows, width, what, names)
    return Input(backend.of_rows(doubles, width), len(rows), names, False, False)


def check_scalars(cells: Sequence[Any], what: str) -> None:
    """NumPy's complex numbers and dates would pass for real numbers."""
    for cell in cells if "numpy" in sys.modules else ():
        if type(cell) is not float and getattr(getattr(cell, "dtype", None), "kind", "f") in "cmM":
            raise DataError(f"{what} holds {describe(cell)}, not a real number", 0)


def is_row(value: object) -> bool:
    unordered = isinstance(value, (*TEXT, dict, set, frozenset))
    return hasattr(value, "__iter__") and not unordered and getattr(value, "ndim", 1) > 0


def pack_numbers(numbers: Sequence[Any], what: str) -> bytearray:
    doubles = bytearray(8 * len(numbers))
    try:
        for start in range(0, len(numbers), BATCH):
            batch = numbers[start : start + BATCH]
            struct.pack_into(f"{len(batch)}d", doubles, 8 * start, *batch)
    except (struct.error, OverflowError, TypeError):
        refuse(([x] for x in numbers), None, what, None)
    return doubles


def refuse(rows: Iterable[Any], width: int | None, what: str, names: list[str] | None) -> NoReturn:
    """Raise the error for the first bad row or cell. `width` is None for flat input."""
    for i, row in enumerate(rows):
        if not isinstance(row, (list, tuple)):
            raise DataError(f"{what} has {describe(row)} where a row of {width} was expected", i)
        if len(row) != (width or 1):
            raise DataError(
                f"{what} has {len(row)} values in this row, but {width} in the first", i
            )
        for j, cell in enumerate(row):
            try:
                struct.pack("d", cell)
            except (struct.error, OverflowError, TypeError):
                raise bad_cell(cell, place(what, width and j, width is None, names), i) from None
    raise DataError(f"{what} changed while it was read")


def is_missing(cell: object) -> bool:
    """None, or pandas' NA or NaT."""
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def bad_cell(cell: object, where: str, row: int) -> Exception:
    if is_missing(cell):
        return DataError(f"{where} is missing ({cell})", row)
    if hasattr(cell, "isoformat"):
        return DataError(f"{where} is a date or time: convert it to a number, such as days", row)
    if isinstance(cell, int):
        return DataError(f"{where} is too large for floating point", row)
    if isinstance(cell, (*TEXT, complex)) or is_row(cell):
        return DataError(f"{where} is {describe(cell)}, not a real number", row)
    # scikit-learn's checks look for these words.
    hint = "each cell of this argument must be neither a string nor an object, but a number"
    return TypeError(f"row {row}: {where} is {describe(cell)}: {hint}")


def describe(value: object) -> str:
    text = repr(value)
    return f"the {type(value).__name__} {text if len(text) <= 40 else text[:37] + '...'}"


def place(what: str, j: int | None, flat: bool, names: list[str] | None) -> str:
    return what if flat else f"column {names[j or 0] if names else j!r} of {what}"


def locate(given: Input, what: str) -> None:
    """Raise an error for the first NaN or infinity, if there is one."""
    low = ranges(Data(given.columns, [], None, given.rows), 1)[0]
    flaws = [
        next((i, j, x) for i, x in enumerate(given.columns[j]) if not math.isfinite(x))
        for j, least in enumerate(low)
        if not math.isfinite(least)
    ]
    if flaws:
        i, j, x = min(flaws)
        problem = "NaN (missing or masked)" if math.isnan(x) else "infinite"
        raise DataError(f"{place(what, j, given.flat, given.names)} is {problem}", i) from None
