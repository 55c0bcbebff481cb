"""What the steps of Newton's method show: that it has arrived, has stalled, or has no end.

A small step does not prove that the optimum is near. A row that is classified rightly by a wide
margin holds the steps back until its weight in the Hessian has faded. So the Hessian must have
settled as well. Its drift is the greatest relative change of a pivot in one step. Near an optimum
that falls to 0. Along a direction that separates the classes, the weights fade by a factor of e in
each step, which is a drift of 0.46.

A score is a row's linear predictor.
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ..core.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.elimination import Elimination
    from ..core.records import Vector


#: Below the first drift the Hessian has settled. Above the second, some weights are fading.
SETTLED, FADING = 0.05, 0.2
#: The steps have stalled if over so many in a row lower the objective by less than this share of
#: it, and no weight is fading. They may be wandering along a valley of optima, or be mere rounding.
#: A fit that has stalled is not trusted, but checked on the rows.
MOST_IDLE, LEAST_GAIN = 20, 1e-12
#: Scores are about 1, so `tol` is relative to at least this much.
LEAST_SCORE = 1e-3
#: The error that a step leaves is only estimated, and is given four digits to spare.
MARGIN = 1e4


class Step(Record):
    hessian: Elimination  # Where the step began.
    length: float  # As `length_in_scores` measures it.
    predicted: float  # The objective after the step, by the quadratic model.


class Convergence:
    """The record of one run of Newton's method."""

    def __init__(self) -> None:
        self.history: list[float] = []  # The objective before each step.
        self.steps: list[Step] = []  # The last two. Whoever changes the columns clears them.
        self.lowest, self.idle = math.inf, 0  # The least objective, and the steps since it fell.

    def note(self, objective: float, hessian: Elimination, step: Vector, gain: float) -> None:
        """Add a step that is to lower this objective by `gain`."""
        latest = Step(hessian, length_in_scores(step, hessian), objective - gain)
        self.steps = [*self.steps[-1:], latest]
        self.history.append(objective)
        has_fallen = objective < self.lowest - LEAST_GAIN * abs(objective)
        self.idle = 0 if has_fallen or self.is_fading() else self.idle + 1
        self.lowest = min(self.lowest, objective)

    def drift(self) -> float:
        pivots = zip(self.steps[-1].hessian.pivots, self.steps[0].hessian.pivots)
        return max([abs(a - b) / (a + b) for a, b in pivots if a or b], default=0.0)

    def is_fading(self) -> bool:
        return self.drift() > FADING

    def has_stalled(self) -> bool:
        return self.idle > MOST_IDLE

    def has_arrived(self, theta: Vector, tol: float, needs_short_step: bool) -> bool:
        """Whether the last step, which starts from θ, ends within `tol` of the optimum.

        The error after a step is its length, times the share by which the Hessian changes along
        it. With `needs_short_step` that share is not counted on, and the step must be within `tol`.

        A length hides the rows that have all but lost their weight, which is about exp(-|score|).
        But a drift d means that the step before moved a score by 2d. Each step squares such an
        error, so this one leaves less than (2d)⁴.
        """
        if len(self.steps) < 2:
            return False
        (before, now), drift = self.steps, self.drift()
        if drift > SETTLED or (2 * drift) ** 4 > tol:
            return False
        # The Hessian's first entry is about the total weight, since columns are scaled to 1.
        least_size = LEAST_SCORE * math.sqrt(now.hessian.diagonal[0])
        size = max(length_in_scores(theta, now.hessian), least_size)
        if needs_short_step:
            return now.length <= tol / 10 * size  # With a digit to spare.
        # The Hessian changes as fast as in the last step, and at least as fast as θ does.
        change = now.length * max(drift / (before.length or 1.0), 1 / size)
        return now.length * min(MARGIN * change, 1.0) <= tol * size


def length_in_scores(vector: Vector, hessian: Elimination) -> float:
    """The length of a vector of coefficients, with each measured by its effect on the scores."""
    return math.sqrt(dot(multiply(vector, vector), hessian.diagonal))
