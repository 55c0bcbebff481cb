"""The C backend: its kernels, and how it borrows the user's memory."""

from __future__ import annotations

from ..numerics.core.backend import Backend

# These add their twins to TWINS.
from . import (  # noqa: F401
    algebra,
    columns,
    descent,
    design,
    dummies,
    inference,
    likelihood,
    one_row,
    resistant,
    smoothers,
    solvers,
)
from .buffers import CMatrix, borrowed, is_aligned, table
from .checks import TWINS
from .library import ffi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..numerics.core.records import Matrix, Vector


class Compiled(Backend):
    name = "c"

    def of_array(self, array: Any) -> Matrix:
        if array.dtype.char not in "df" or array.ndim not in (1, 2) or not array.flags.aligned:
            raise TypeError("the C kernel reads only aligned tables of floats or doubles")
        size, steps = array.itemsize, (*array.strides, 0)
        if array.flags.c_contiguous:  # The quicker way to its address.
            base = ffi.from_buffer(array)
        else:
            base = ffi.cast("void *", array.__array_interface__["data"][0])
        rows, width = array.shape if array.ndim == 2 else (len(array), 1)
        layout = (base, rows, width, steps[0], steps[1], size == 4)
        return CMatrix((array, base), layout, size == steps[0] == 8)

    def of_rows(self, doubles: bytes | bytearray | memoryview, width: int) -> Matrix:
        base, rows = borrowed(doubles), memoryview(doubles).nbytes // (8 * width)
        if not is_aligned(base):
            base = borrowed(bytearray(doubles))
        return CMatrix(base, (base, rows, width, 8 * width, 8), width == 1)

    def of_columns(self, vectors: Sequence[Vector]) -> Matrix:
        return table(vectors)


COMPILED = Compiled(TWINS)
