"""Running gradient descent on the coefficients θ: the rate, when to stop, the history of the loss.

With no rate given, it takes 1 / L and uses momentum. L is the greatest curvature of the loss, that
is, the greatest eigenvalue of its Hessian, and μ is the least. Some 25·√(L/μ) steps are then
needed. Momentum carries θ on beyond where a step has `landed`. A given rate is used without
momentum, and if it fails a tenth of it is tried: that is called the classic procedure.

A small step does not show that the optimum is near: in a flat valley every step is small. But the
distance left is at most ‖gradient‖ / μ. So descent stops by that bound, unless the user's `eps`
asks for the classic test, that every component of the step is below it.

The steps are taken in batches. Between two, the size of step at which to stop is worked out anew,
some of the losses are kept for the history, and progress is reported.
"""

from __future__ import annotations

import math

from ...options import option
from ...reference.descent import at_rest
from ...reference.errors import ConvergenceError
from ..core.kernels import with_progress
from ..core.records import Record, Vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ...reference.descent import Position

#: With a rate that works the loss falls from the start. At this many times its first value, the
#: run is lost.
DIVERGED = 1e3
#: The classic procedure cuts its rate no further than this. A little is allowed for rounding.
LEAST_RATE = 0.001 * (1 - 1e-9)
#: `tol` is for θ as a whole. Two digits more serve the smaller coefficients too.
MARGIN = 100
#: How far rounding may move the gradient, as a share of L·‖θ‖.
GRADIENT_ROUNDING = 1e-15
#: On standardised data, a θ shorter than this has no size of its own for `tol` to be a share of.
LEAST_STANDARDISED_SIZE = 1e-4


class DescentSettings(Record):
    """What the user asks of gradient descent."""

    rate: float | None  # None: a safe one, with momentum.
    tol: float  # The distance to the optimum at which to stop, as a share of ‖θ‖.
    eps: float | None  # Stop once every component of the step is below this. None: stop by `tol`.
    max_iter: int  # The most steps at any one rate.


class Run(Record):
    """A descent that has arrived."""

    theta: Vector
    rate: float
    history: list[tuple[int, float]]  # Steps taken, and the loss then. The last loss is θ's.


class DescentProblem:
    """A loss to descend. It includes any penalty, and is divided by the rows' total weight."""

    size: int  # The number of coefficients.
    least_size = LEAST_STANDARDISED_SIZE  # `tol` is a share of ‖θ‖, or of this if that is more.

    def take_steps(
        self, position: Position, rate: float, momentum: bool, eps: float, limit: int
    ) -> tuple[Position, list[float], bool]:
        """Take up to `limit` steps, or fewer if every component of one is below `eps`.

        Returns the position reached, the losses after 0, 1, 2... steps, and whether `eps` stopped
        it. If so the losses end with that of the position reached, and else one step before it.
        """
        raise NotImplementedError

    def batch_length(self, steps: int, max_iter: int) -> int:
        """How many steps to take at once, after so many have been taken."""
        raise NotImplementedError

    def greatest_curvature(self) -> float:
        """L, for any θ."""
        raise NotImplementedError

    def least_curvature(self, theta: Vector, steps: int) -> float:
        """μ near θ, which descent has reached after so many steps."""
        raise NotImplementedError


class RateFailed(Exception):
    """Descent did not arrive at one rate. The message says what it did instead."""


def minimise(problem: DescentProblem, settings: DescentSettings) -> Run:
    """Descend to the optimum, at the first rate that gets there."""
    if settings.rate is None:
        rates = [1 / (problem.greatest_curvature() or 1.0)]  # A flat loss allows any rate.
    else:
        rates = back_off(settings.rate)
    for rate in rates:
        try:
            return attempt(problem, rate, settings)
        except RateFailed as failure:
            outcome = str(failure)
    limits = f"{option('max_iter')} or {option('tol')}"
    raise ConvergenceError(
        f"gradient descent {outcome} at learning rate {rate:g}: leave the learning rate and the "
        f'scale at "auto", raise {limits}, or use a direct solver'
    )


def back_off(rate: float) -> list[float]:
    """The rates to try in turn: the given one, and its tenths down to 0.001.

    >>> back_off(1.0)
    [1.0, 0.1, 0.01, 0.001]
    """
    rates = [rate]
    while rates[-1] / 10 > LEAST_RATE:
        rates.append(rates[-1] / 10)
    return rates


def attempt(problem: DescentProblem, rate: float, settings: DescentSettings) -> Run:
    """Descend from zero at one rate. Raises `RateFailed` if that diverges or runs out of steps."""
    momentum = settings.rate is None
    position = at_rest([0.0] * problem.size)
    steps = 0
    history = LossHistory(settings.max_iter)
    while steps < settings.max_iter:
        eps = settings.eps or small_step(problem, position.landed, steps, rate, settings.tol)
        limit = min(problem.batch_length(steps, settings.max_iter), settings.max_iter - steps)
        position, losses, arrived = problem.take_steps(position, rate, momentum, eps, limit)
        history.add(steps, losses)
        if history.has_diverged(losses[-1]):
            raise RateFailed("diverged")
        if arrived:
            return Run(position.theta, rate, history.ending(steps + len(losses) - 1, losses[-1]))
        steps += limit
    raise RateFailed(f"ran out of its {settings.max_iter:,} steps")


def small_step(
    problem: DescentProblem, theta: Vector, steps: int, rate: float, tol: float
) -> float:
    """If every component of a step is below this, the optimum is within tol·‖θ‖."""
    # Each of these three is a length of the gradient, as a share of ‖θ‖.
    enough = tol * problem.least_curvature(theta, steps)
    rounding = GRADIENT_ROUNDING * problem.greatest_curvature()
    wanted = min(enough, max(enough / MARGIN, rounding))  # The margin, as far as rounding allows.
    size = max(math.hypot(*theta), problem.least_size)
    component = rate * wanted * size / math.sqrt(len(theta))
    return max(component, math.ulp(0.0))  # A step of exactly 0 is always small enough.


class LossHistory:
    """The losses that are kept of one descent: those at its `checkpoints`."""

    def __init__(self, max_iter: int) -> None:
        self.kept: list[tuple[int, float]] = []  # Steps taken, and the loss then.
        self.checkpoints = checkpoints(max_iter)
        self.due: int | None = 0  # The next checkpoint, if any is left.

    def add(self, steps: int, losses: list[float]) -> None:
        """Take in the losses of a batch, which began after so many steps."""
        while self.due is not None and self.due < steps + len(losses):
            self.kept.append((self.due, losses[self.due - steps]))
            self.due = next(self.checkpoints, None)

    def has_diverged(self, loss: float) -> bool:
        """Whether this loss is far above the first, or either is not finite."""
        _, first_loss = self.kept[0]
        return not loss <= DIVERGED * first_loss < math.inf

    def ending(self, steps: int, loss: float) -> list[tuple[int, float]]:
        """The whole history of a descent that ended with this loss, after so many steps."""
        earlier = [(taken, kept) for taken, kept in self.kept if taken < steps]
        return [*earlier, (steps, loss)]


def checkpoints(max_iter: int) -> Iterator[int]:
    """The numbers of the steps after which the loss is kept, and progress is reported."""
    steps = 0
    for _ in with_progress(range(max_iter), share_of_work=0.9, typical=100):
        steps = min(steps + checkpoint_gap(steps, max_iter), max_iter)
        yield steps
        if steps == max_iter:
            return


def checkpoint_gap(steps: int, max_iter: int) -> int:
    """How many steps lie between this checkpoint and the next: 1 at first, and then 2% more.

    If over a billion steps are allowed it is 10%, so that there are under 1,000 checkpoints.
    """
    divisor = 50 if max_iter <= 10**9 else 10
    return 1 + steps // divisor
