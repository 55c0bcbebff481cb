"""A fill value in both a feature and y, in one row, hides the other rows.

The fit then goes through that row, and is all but exact. Yet what y does in the other rows may be
lost in the rounding of that one value.

>>> is_hidden([1.0, 3.0, 2.0, 2.5, 1e20], 1e-10), is_hidden([1.0, 1e5, 1e10, 1e15, 1e20], 1e-10)
(True, False)
"""

from __future__ import annotations

from ...reference.errors import DataError
from ..core.records import Data, Vector
from .normal_equation import HIDDEN

#: The least share of y's greatest value at which each method still fits the other rows to 6 digits.
BY_REFINEMENT, BY_ACTIVE_SET, BY_DESCENT = 1e-31, 1e-11, 1e-7
#: Only a fit that leaves less than this share of the sum of squares is looked at.
ALL_BUT_EXACT = 1e-11
#: A far value is this many times as far from the middle as any that is not.
GAP = 1e6


def check_not_hidden(data: Data, unexplained: Vector, least_share: float) -> None:
    """`unexplained` is RSS / TSS for each target."""
    for y, share in zip(data.Y, unexplained):
        if share < ALL_BUT_EXACT and is_hidden(y, least_share):
            raise DataError(HIDDEN)


def is_hidden(y: Vector, least_share: float) -> bool:
    """Whether a few values lie far out, and most others differ by less than this share of them."""
    middle = sorted(y)[len(y) // 2]
    sizes = sorted(abs(y_i - middle) for y_i in y if y_i != middle)
    far = [size for size in sizes if size > sizes[-1] / 1000]
    near = sizes[: -len(far)]
    return len(near) > len(y) / 2 and near[-1] < min(far[0] / GAP, least_share * far[-1])
