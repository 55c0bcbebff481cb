"""Tables and vectors, as C sees them."""

from __future__ import annotations

from itertools import chain

from .library import c, ffi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any, TypeVar, overload

    from ..numerics.core.records import Matrix, Record, Vector

    Columns = Sequence[Vector]
    Kind = TypeVar("Kind", bound=Record)
else:
    Columns = object

new, NULL, POINTER, BYTES = ffi.new, ffi.NULL, ffi.typeof("double *"), ffi.typeof("char *")
ADDRESS = ffi.typeof("uintptr_t")
DOUBLES, TABLE, DATA, BASIS = map(ffi.typeof, ("double[]", "pf_table *", "pf_data *", "pf_basis *"))


class CMatrix(Columns):
    """Columns of numbers in memory that `owner` keeps alive. A column reads as a memoryview."""

    __slots__ = ("c", "flat", "owner", "packed", "rows", "width")

    def __init__(self, owner: Any, layout: tuple[Any, ...], packed: bool, flat: Any = None) -> None:
        """`layout` holds the fields of a pf_table, and `packed` is defined in purefit.h.

        If the owner is a cffi array of doubles, `flat` is where in it the first column starts.
        """
        self.owner = owner
        self.c = new(TABLE, layout)
        self.packed = packed
        self.flat = flat
        self.rows: int = layout[1]
        self.width: int = layout[2]

    def __len__(self) -> int:
        return self.width

    def __iter__(self) -> Iterator[Vector]:
        if self.flat is None:
            return map(self.column, range(self.width))
        numbers, pitch, rows = view(self.owner)[self.flat :], self.c.column_step // 8, self.rows
        return (numbers[j * pitch : j * pitch + rows] for j in range(self.width))

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, j: int) -> Vector: ...
        @overload
        def __getitem__(self, j: slice) -> CMatrix: ...

    def __getitem__(self, j: int | slice) -> Vector | CMatrix:
        return self.part(j) if isinstance(j, slice) else self.column(range(self.width)[j])

    def column(self, j: int) -> Vector:
        if self.flat is not None:
            start = self.flat + j * self.c.column_step // 8
            return view(self.owner)[start : start + self.rows]
        if not self.packed:
            return copied(self.part(slice(j, j + 1))).column(0)
        t = self.c
        start = t.columns[j] if t.columns else ffi.cast(BYTES, t.base) + j * t.column_step
        return memoryview(ffi.buffer(holding(start, self.owner), 8 * self.rows)).cast("d")

    def part(self, which: slice) -> CMatrix:
        start, stop, step = which.indices(self.width)
        if step != 1:
            raise ValueError("a table's columns can be sliced only in order")
        if self.flat is not None:
            pitch = self.c.column_step // 8
            return wrapped(
                self.owner, self.rows, max(stop - start, 0), self.flat + start * pitch, pitch
            )
        t = self.c
        base = ffi.cast(BYTES, t.base) + start * t.column_step
        columns = t.columns + start if t.columns else NULL
        layout = (base, t.rows, max(stop - start, 0), t.row_step, t.column_step, t.single, columns)
        return CMatrix(self.owner, layout, self.packed)


NOTHING = CMatrix(None, (NULL, 0, 0, 8, 0), True)


def holding(pointer: Any, owner: object) -> Any:
    """The pointer, made to keep `owner` alive.

    The finaliser is a builtin that does nothing. One in Python could swallow a Ctrl-C.
    """
    return ffi.gc(pointer, {None: owner}.get)


def borrowed(buffer: bytes | bytearray | memoryview) -> Any:
    """A pointer to the doubles in a contiguous buffer, which it keeps alive and in place.

    What `from_buffer` returns is not kept: it would hold an export of the memoryview, and the
    garbage collector of CPython 3.11 crashes on an exported memoryview in a cycle.
    """
    own = memoryview(buffer)
    return holding(ffi.cast(POINTER, ffi.from_buffer(own)), own)


def wrapped(numbers: Any, rows: int, width: int, start: int = 0, pitch: int = 0) -> CMatrix:
    """Columns in a cffi array, from `start` on: one after another, or `pitch` apart."""
    return CMatrix(numbers, (numbers + start, rows, width, 8, 8 * (pitch or rows)), True, start)


def view(numbers: Any) -> Vector:
    return memoryview(ffi.buffer(numbers)).cast("d")


def doubles(vector: Vector) -> Any:
    """The vector as a cffi array: borrowed if it is aligned, contiguous doubles, else copied."""
    if isinstance(vector, list):
        return new(DOUBLES, vector)
    few = len(vector) < 64  # Copying these is quicker.
    if not few and isinstance(vector, memoryview) and vector.format == "d" and vector.c_contiguous:
        start = borrowed(vector)
        if vector.ndim == 1 and is_aligned(start):
            return start
    return new(DOUBLES, list(vector))


def is_aligned(pointer: Any) -> bool:
    """cffi does not check it."""
    return not int(ffi.cast(ADDRESS, pointer)) % 8


def row_numbers(rows: Sequence[int]) -> Any:
    if isinstance(rows, memoryview) and rows.format == "q" and rows.ndim == 1:
        return ffi.from_buffer("int64_t[]", bytearray(rows))
    return new("int64_t[]", list(rows))


def table(columns: Matrix) -> CMatrix:
    if isinstance(columns, CMatrix):
        return columns
    if not columns:
        return NOTHING
    rows, kinds = len(columns[0]), set(map(type, columns))
    if len(set(map(len, columns))) > 1:  # C would read past the end.
        raise ValueError("the columns differ in length")
    if kinds == {list}:
        return wrapped(new(DOUBLES, list(chain.from_iterable(columns))), rows, len(columns))
    if rows < 1000 and kinds == {memoryview}:  # Copying these is quicker than borrowing each.
        views: Any = columns
        if all(column.format == "d" and column.strides == (8,) for column in views):
            numbers = new(DOUBLES, rows * len(views))
            ffi.buffer(numbers)[:] = b"".join(views)
            return wrapped(numbers, rows, len(views))
    parts = list(map(doubles, columns))
    pointers = new("void *[]", parts)
    return CMatrix((parts, pointers), (NULL, rows, len(parts), 8, 0, 0, pointers), True)


def packed(columns: Matrix) -> CMatrix:
    whole = table(columns)
    return whole if whole.packed else copied(whole)


def copied(source: CMatrix) -> CMatrix:
    out = new(DOUBLES, source.rows * source.width)
    step = max(1_000_000 // max(source.width, 1), 1)  # Python can be interrupted between calls.
    for start in range(0, source.rows, step):
        c.take(source.c, NULL, source.rows, start, min(start + step, source.rows), out)
    return wrapped(out, source.rows, source.width)


def remembered(make: Callable[[Kind], tuple[Any, ...]]) -> Callable[[Kind], Any]:
    """A record never changes, so it keeps what `make` gives: its C form, and all behind that."""

    def recall(record: Kind) -> Any:
        known = record.__dict__
        # `setdefault`, so that one thread never frees a form that another is using.
        return (known.get(name) or known.setdefault(name, make(record)))[0]

    name = make.__name__
    return recall
