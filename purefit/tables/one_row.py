"""A short cut for one row that holds only numbers. All else, errors too, is left to `open_table`.

>>> row_of_numbers([[1, 2.5]], 2), row_of_numbers([[1, "Oslo"]], 2)
([1.0, 2.5], [])
"""

from __future__ import annotations

import sys
from itertools import repeat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def row_of_numbers(value: Any, width: int) -> list[float]:
    """The numbers in a list or a NumPy array that has one row of this width. Else empty."""
    if type(value) is list and len(value) == 1:
        cells = value[0] if type(value[0]) in (list, tuple) else value
        if len(cells) == width and all(map(isinstance, cells, repeat((float, int)))):
            try:
                return list(map(float, cells))
            except OverflowError:
                return []
    elif type(value) is getattr(sys.modules.get("numpy"), "ndarray", None):
        if value.dtype.char in "df" and value.shape == (1, width):
            return value.tolist()[0]  # type: ignore[no-any-return]
        if value.dtype.char in "df" and value.shape == (1,) == (width,):
            return value.tolist()  # type: ignore[no-any-return]
    return []
