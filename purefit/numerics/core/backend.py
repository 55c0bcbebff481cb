"""The pure-Python backend: how it turns the user's numbers into a matrix, a list of columns.

A backend is what runs the loops over the rows: Python, or C. The C backend is a subclass of this
one, and points C at the user's memory where this one makes lists or memoryviews.
"""

from __future__ import annotations

import sys

from .kernels import Context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from .records import Matrix, Vector

#: A list takes 32 bytes for each number, and a view of the doubles 8. But lists index faster.
#: PyPy's lists take 8 too, and there a slice of a strided view starts at the wrong number.
MOST_CELLS_IN_LISTS = float("inf") if sys.implementation.name == "pypy" else 5000


class Backend(Context):
    """Makes columns in the form that the Python loops read best."""

    name = "python"

    def of_array(self, array: Any) -> Matrix:
        """The columns of an aligned NumPy array of floats or doubles, of one or two dimensions."""
        width = array.shape[1] if array.ndim == 2 else 1
        return self.of_rows(array.astype("d", copy=False).tobytes(), width)

    def of_rows(self, doubles: bytes | bytearray | memoryview, width: int) -> Matrix:
        """The columns of a table that is stored row after row, with `width` doubles to a row."""
        numbers: Any = memoryview(doubles).cast("B").cast("d")
        return self.of_columns([numbers[j::width] for j in range(width)])

    def of_columns(self, vectors: Sequence[Vector]) -> Matrix:
        """A matrix of these columns, which are lists of floats or memoryviews of doubles."""
        if sum(map(len, vectors)) <= MOST_CELLS_IN_LISTS:
            return [list(column) for column in vectors]
        return list(vectors)
