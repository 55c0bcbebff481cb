"""The penalty on the coefficients, for least squares and for generalised linear models alike.

>>> Penalty(l1=[1.0, 2.0]).times(0.5)
Penalty(l1=[0.5, 1.0], l2=[], positive=False)
"""

from __future__ import annotations

from ..core.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Vector


#: On a scaled column, a penalty this large keeps the coefficient at 0, and still cannot overflow.
FORBIDDEN = 1e250
#: In the user's units, a penalty can be this large and still matter.
GREATEST = 1e304


class Penalty(Record):
    """Σ l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2, on the user's coefficients c. A part that is absent is empty."""

    l1: Vector = ()
    l2: Vector = ()
    positive: bool = False  # Whether no coefficient may be negative.

    def times(self, strength: float) -> Penalty:
        l1, l2 = ([strength * x for x in part] for part in (self.l1, self.l2))
        return Penalty(capped(l1, GREATEST), capped(l2, GREATEST), self.positive)


def capped(penalties: list[float], most: float = FORBIDDEN) -> list[float]:
    """The penalties, with none above `most`."""
    return [min(x, most) for x in penalties] if sum(penalties) > most else penalties
