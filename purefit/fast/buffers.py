"""The reference's tables and records, as C sees them."""

from __future__ import annotations

from array import array

from .library import c, ffi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any, overload

    from ..reference.records import Data, Matrix, Vector
    from ..reference.terms import Basis, Terms

    Columns = Sequence[Vector]
else:
    Columns = object

new, NULL, POINTER = ffi.new, ffi.NULL, ffi.typeof("double *")
DOUBLES, TABLE, DATA, BASIS = map(ffi.typeof, ("double[]", "pf_table *", "pf_data *", "pf_basis *"))


class Table(Columns):
    """Columns of numbers in memory that `owner` keeps alive. A column reads as a memoryview."""

    __slots__ = ("c", "owner", "packed", "rows", "width")

    def __init__(self, owner: Any, layout: tuple[Any, ...], packed: bool) -> None:
        """`layout` holds the fields of a pf_table; `packed` is defined in purefit.h."""
        self.owner, self.c, self.packed = owner, new(TABLE, layout), packed
        self.rows: int = layout[1]
        self.width: int = layout[2]

    def __len__(self) -> int:
        return self.width

    def __iter__(self) -> Iterator[Vector]:
        return map(self.column, range(self.width))

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, j: int) -> Vector: ...
        @overload
        def __getitem__(self, j: slice) -> Table: ...

    def __getitem__(self, j: int | slice) -> Vector | Table:
        return self.part(j) if isinstance(j, slice) else self.column(range(self.width)[j])

    def column(self, j: int) -> Vector:
        if not self.packed:
            return copied(self.part(slice(j, j + 1))).column(0)
        t = self.c
        start = t.columns[j] if t.columns else ffi.cast("char *", t.base) + j * t.column_step
        return memoryview(ffi.buffer(holding(start, self.owner), 8 * self.rows)).cast("d")

    def part(self, which: slice) -> Table:
        (start, stop, step), t = which.indices(self.width), self.c
        assert step == 1
        base = ffi.cast("char *", t.base) + start * t.column_step
        columns = t.columns + start if t.columns else NULL
        layout = (base, t.rows, max(stop - start, 0), t.row_step, t.column_step, t.single, columns)
        return Table(self.owner, layout, self.packed)


NOTHING = Table(None, (NULL, 0, 0, 8, 0), True)


def holding(pointer: Any, owner: object) -> Any:
    """The pointer, made to keep `owner` alive."""
    return ffi.gc(pointer, lambda _: owner)


def borrowed(buffer: bytes | bytearray | memoryview) -> Any:
    """A pointer to the doubles in a contiguous buffer, which it keeps alive and in place.

    What `from_buffer` returns is not kept: it would hold an export of the memoryview, and the
    garbage collector of CPython 3.11 crashes on an exported memoryview in a cycle.
    """
    own = memoryview(buffer)
    return holding(ffi.cast(POINTER, ffi.from_buffer(own)), own)


def wrapped(numbers: Any, rows: int, width: int) -> Table:
    """The first columns that a cffi array holds, one after another."""
    return Table(numbers, (numbers, rows, width, 8, 8 * rows), True)


def view(numbers: Any) -> Vector:
    return memoryview(ffi.buffer(numbers)).cast("d")


def doubles(vector: Vector) -> Any:
    """The vector as a cffi array: borrowed if it is contiguous doubles, else copied."""
    if isinstance(vector, memoryview) and vector.format == "d" and vector.c_contiguous:
        return borrowed(vector)
    return new(DOUBLES, vector if isinstance(vector, list) else list(vector))


def row_numbers(rows: Sequence[int]) -> Any:
    whole = rows.tobytes() if isinstance(rows, memoryview) else rows
    return ffi.from_buffer("int64_t[]", array("q", whole))


def table(columns: Matrix) -> Table:
    if isinstance(columns, Table):
        return columns
    if not columns:
        return NOTHING
    rows = len(columns[0])
    if any(len(column) != rows for column in columns):  # C would read past the end.
        raise ValueError("the columns differ in length")
    parts = list(map(doubles, columns))
    pointers = new("void *[]", parts)
    return Table((parts, pointers), (NULL, rows, len(parts), 8, 0, 0, pointers), True)


def packed(columns: Matrix) -> Table:
    whole = table(columns)
    return whole if whole.packed else copied(whole)


def copied(source: Table) -> Table:
    out = new(DOUBLES, source.rows * source.width)
    step = max(1_000_000 // max(source.width, 1), 1)  # Python can be interrupted between calls.
    for start in range(0, source.rows, step):
        c.take(source.c, NULL, source.rows, start, min(start + step, source.rows), out)
    return wrapped(out, source.rows, source.width)


# A record is never changed, so it keeps its C form, with all that this points to, for next time.
# `setdefault`, so that one thread never frees a form that another is using.


def data_of(data: Data) -> Any:
    if "_c" not in data.__dict__:
        X, Y, w = table(data.X), table(data.Y), NULL if data.w is None else doubles(data.w)
        data.__dict__.setdefault("_c", (new(DATA, (X.c, Y.c, w, data.n)), X, Y, w))
    return data.__dict__["_c"][0]


def packed_data_of(data: Data) -> Any:
    if "packed" not in data.__dict__:
        data.__dict__.setdefault("packed", data.replace(X=packed(data.X), Y=packed(data.Y)))
    return data_of(data.__dict__["packed"])


def terms_of(terms: Terms) -> Any:
    if "_c" not in terms.__dict__:
        starts, factors = [0], list[int]()
        for product in terms.products:
            factors += product
            starts.append(len(factors))
        parts = [new("int[]", part) for part in (starts, factors, terms.unshifted)]
        made = new("pf_terms *", (len(terms.products), terms.plain, *parts)), parts
        terms.__dict__.setdefault("_c", made)
    return terms.__dict__["_c"][0]


def basis_of(basis: Basis) -> Any:
    if "_c" not in basis.__dict__:
        shift, scale = new(DOUBLES, basis.shift), new(DOUBLES, basis.scale)
        made = new(BASIS, (terms_of(basis.terms), shift, scale)), shift, scale
        basis.__dict__.setdefault("_c", made)
    return basis.__dict__["_c"][0]
