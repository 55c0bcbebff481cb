"""The dummy (0/1) columns that stand for a column of categories.

Each category comes as a number, its code. `@kernel` marks a loop that has a twin in C.

>>> dummy_columns([2.0, 0.0, 1.0, 2.0], [1.0, 2.0])
[[0.0, 0.0, 1.0, 0.0], [1.0, 0.0, 0.0, 1.0]]
"""

from __future__ import annotations

import math

from .kernels import kernel
from .records import Matrix, Vector


@kernel
def dummy_columns(codes: Vector, wanted: Vector) -> Matrix:
    """For each of the `wanted` codes, a column with 1 in the rows that have it."""
    columns = {code: [0.0] * len(codes) for code in wanted}
    for row, code in enumerate(codes):
        if code in columns:
            columns[code][row] = 1.0
    return [columns[code] for code in wanted]


@kernel
def nan_where(codes: Vector, wanted: Vector) -> Vector:
    """A column with NaN in the rows that have any of the `wanted` codes, and else 0."""
    chosen = set(wanted)
    return [math.nan if code in chosen else 0.0 for code in codes]
