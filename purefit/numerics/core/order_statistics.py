"""Weighted quantiles and medians. The C twin selects, in time linear in the rows.

>>> median([5.0, 1.0, 2.0, 9.0], None)
3.5
"""

from __future__ import annotations

from ...reference import cleveland
from .columns import ones
from .kernels import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .records import Vector

quantile = kernel(cleveland.quantile)


def median(values: Vector, w: Vector | None) -> float:
    return cleveland.median(values, w or ones(len(values)), quantile)
