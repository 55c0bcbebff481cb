"""What a generalised linear fit is asked for, and what it gives.

A score is a row's linear predictor.
"""

from __future__ import annotations

from ..core.records import Record
from ..design.moments import squared_deviations
from ..penalised.penalty import Penalty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ...reference.families import Family
    from ..core.records import Vector
    from ..design.coefficients import Fit
    from ..design.terms import Terms
    from ..linear.covariance import Covariance


#: Some 10 steps are usual; and one for each e-fold by which the classes are nearly separated.
MOST_STEPS = 5000


class Stopping(Record):
    """When an iteration ends."""

    tol: float = 1e-9  # The distance to the optimum, as a share of the size of the coefficients.
    max_iter: int = MOST_STEPS


class GLM(Record):
    """A generalised linear model, but for the strength gamma of its penalty."""

    terms: Terms
    family: Family
    is_l1: bool = False  # Whether the penalty is L1, or else L2.
    deviations: Vector = ()  # Of the terms, if the penalty is on their standardised coefficients.
    stopping: Stopping = Stopping()

    def penalty(self, gamma: float) -> Penalty:
        if not gamma:
            return Penalty()
        sizes = self.deviations or [1.0] * self.terms.slope_count
        unit = Penalty(l1=sizes) if self.is_l1 else Penalty(l2=squared_deviations(sizes))
        return unit.times(gamma)


class Optimum(Record):
    fit: Fit  # With one score, or for more than two classes one for each class.
    history: list[float]  # The objective before each step, and at the end.
    #: Without a penalty, it gives the covariance, until the solver is next called. For softmax,
    #: each vector of the root has the entries of one score after another.
    covariance: Callable[[], Covariance] | None = None
