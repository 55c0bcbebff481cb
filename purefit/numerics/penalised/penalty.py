"""The penalty on the coefficients, for least squares and for generalised linear models alike.

>>> Penalty(l1=[1.0, 2.0]).times(0.5)
Penalty(l1=[0.5, 1.0], l2=[], positive=False)
"""

from __future__ import annotations

from ..core.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Vector


#: The solvers scale their columns to a moderate size. On such a column, a penalty this large
#: forbids any coefficient but 0, and its products still cannot overflow.
FORBIDDEN = 1e250
#: In the user's units a column may be huge, so a penalty is cut off only just short of overflow.
GREATEST_PENALTY = 1e304


class Penalty(Record):
    """Σ (l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2), on the user's coefficients c, of which the intercept is not one."""

    l1: Vector = ()  # Empty if there is no L1 part.
    l2: Vector = ()  # Empty if there is no L2 part.
    positive: bool = False  # Whether no coefficient may be negative.

    def times(self, strength: float) -> Penalty:
        """The penalty with both parts multiplied by `strength`."""
        l1 = without_overflow([strength * x for x in self.l1], GREATEST_PENALTY)
        l2 = without_overflow([strength * x for x in self.l2], GREATEST_PENALTY)
        return Penalty(l1, l2, self.positive)


def without_overflow(penalties: list[float], most: float = FORBIDDEN) -> list[float]:
    """The penalties, with none above `most`."""
    return [min(x, most) for x in penalties] if sum(penalties) > most else penalties
