"""The twins of the loops in numerics/core/algebra.py."""

from __future__ import annotations

from ..numerics.core.records import DesignRows
from ..numerics.design.basis import identity_basis
from .buffers import DOUBLES, NULL, CMatrix, new, view, wrapped
from .checks import TWINS, number, packed, require, table, twin, unseen, vector, whole
from .library import c, ffi
from .work import fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.core.records import Matrix, Vector
    from .checks import Sizes


@twin(shares=vector("k"), vectors=packed("n", "k"))
def weighted_sum(size: Sizes, shares: Any, vectors: CMatrix) -> Vector:
    out = new(DOUBLES, vectors.rows)
    c.weighted_sum(shares, vectors.c, out)
    return ffi.unpack(out, len(out)) if len(out) < 2000 else view(out)  # Lists index faster.


@twin(vectors=packed("n", "k"), other=vector("n"))
def dots(size: Sizes, vectors: CMatrix, other: Any) -> list[float]:
    out = new(DOUBLES, vectors.width)
    c.dots(vectors.c, other, out)
    return ffi.unpack(out, vectors.width)  # type: ignore[no-any-return]


@twin(vectors=packed("n", "k"))
def squared_lengths(size: Sizes, vectors: CMatrix) -> list[float]:
    out = new(DOUBLES, vectors.width)
    c.dots(vectors.c, NULL, out)
    return ffi.unpack(out, vectors.width)  # type: ignore[no-any-return]


@twin(A=table("n", "k"), B=packed("k", "width"))
def product(size: Sizes, A: CMatrix, B: CMatrix) -> Matrix:
    rows = DesignRows(A, [], None, A.rows, low=[])
    return TWINS["design_times"](rows, identity_basis(A.width), B)  # type: ignore[no-any-return]


@twin(A=packed("n", "k"), factor=number, B=packed("n", "fewer"))
def matrix_sum(size: Sizes, A: CMatrix, factor: float, B: CMatrix) -> Matrix:
    require(B.width <= A.width, "the columns")
    out = new(DOUBLES, A.rows * A.width)
    c.matrix_sum(A.c, factor, B.c, out)
    return wrapped(out, A.rows, A.width)


@twin(A=packed("n", "k"), factors=vector("k"))
def scaled_columns(size: Sizes, A: CMatrix, factors: Any) -> Matrix:
    out = new(DOUBLES, A.rows * A.width)
    c.scaled_columns(A.c, factors, out)
    return wrapped(out, A.rows, A.width)


@twin(A=packed("n", "k"), factors=vector("n"))
def scaled_rows(size: Sizes, A: CMatrix, factors: Any) -> Matrix:
    return fill(c.scaled_rows, (A.c, factors), A.rows, A.width, A.width)


@twin(rows=whole(0), width=whole(0), entries=unseen)
def matrix_of_entries(
    size: Sizes, rows: int, width: int, entries: list[tuple[int, int, float]]
) -> Matrix:
    out = new(DOUBLES, rows * width)
    for i, j, value in entries:
        out[j * rows + i] = value  # cffi checks the index.
    return wrapped(out, rows, width)
