"""Running gradient descent: its rate, when it has arrived, and the history of its loss.

A small step does not show that the optimum is near: in a flat valley every step is small. But if
the curvature is at least μ in every direction, the distance left is at most ‖gradient‖ / μ. So
descent stops by that bound, unless `eps` asks for the classic test of the step.

With no rate given it takes 1 / L, where L is the greatest curvature, and uses momentum. It then
needs some 25·√(L/μ) steps.

>>> back_off(1.0)
[1.0, 0.1, 0.01, 0.001]
"""

from __future__ import annotations

import math

from ...reference.descent import descent_steps
from ...reference.errors import ConvergenceError
from ..core.algebra import product, scaled_columns, squared_lengths
from ..core.kernels import watched
from ..core.records import Matrix, Record, Vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

#: With a rate that works the loss falls from the start. This far above it, the run is lost.
DIVERGED = 1e3
#: Beyond this L/μ, the rounding of the gradient hides an error of 1e-9, and steps run to 10,000.
MOST_CONDITION = 1e5


class DescentSettings(Record):
    rate: float | None  # None: a safe one, with momentum.
    tol: float
    eps: float | None  # None: stop by `tol`.
    max_iter: int


class Run(Record):
    theta: Vector
    rate: float
    history: list[tuple[int, float]]  # Steps taken, and the mean loss then. The last is θ's.


class DescentProblem:
    """What to descend. Loss, gradient and curvatures are for each unit of weight."""

    l1: Vector  # The L1 penalty on each coefficient.

    def loss(self, theta: Vector) -> float:
        """With the penalties."""
        raise NotImplementedError

    def gradient(self, theta: Vector) -> Vector:
        """Without the L1 penalty."""
        raise NotImplementedError

    def greatest_curvature(self) -> float:
        raise NotImplementedError

    def least_curvature(self, theta: Vector, steps: int) -> float:
        """Near θ, which descent has reached after so many steps."""
        raise NotImplementedError

    def small_step(
        self, theta: Vector, steps: int, rate: float, settings: DescentSettings
    ) -> float:
        """Descent has arrived once every component of its step is below this."""
        if settings.eps is not None:
            return settings.eps
        # Two digits more, where rounding allows, serve the smaller coefficients too.
        bound = settings.tol * self.least_curvature(theta, steps)
        slope = min(bound, max(bound / 100, 1e-15 * self.greatest_curvature()))
        return rate * slope * max(math.hypot(*theta), self.least_size) / math.sqrt(len(theta))

    least_size = 1e-4  # Standardised, an optimum below this has no size of its own.

    def attempt(
        self, rate: float, settings: DescentSettings
    ) -> Iterator[tuple[int, Vector, float, bool]]:
        """Descend from zero. At each checkpoint: the steps, θ, the loss, whether it is there."""
        theta: Vector = [0.0] * len(self.l1)
        yield 0, theta, self.loss(theta), False
        iterates, steps = descent_steps(self.gradient, self.l1, rate, settings.rate is None), 0
        for checkpoint in checkpoints(settings.max_iter):
            small, arrived = self.small_step(theta, steps, rate, settings), False
            while steps < checkpoint and not arrived:
                (theta, step), steps = next(iterates), steps + 1
                arrived = max(map(abs, step)) <= small
            yield steps, theta, self.loss(theta), arrived


def checkpoints(limit: int) -> Iterator[int]:
    """Each of the first 50 steps, and then 2% further each time: under 1,000 in all."""
    steps, growth = 0, 50 if limit <= 10**9 else 10
    for _ in watched(range(limit), 0.9, 100):
        steps = min(steps + 1 + steps // growth, limit)
        yield steps
        if steps == limit:
            return


def back_off(rate: float) -> list[float]:
    """The rate and its tenths, down to 0.001 or what is 0.001 but for rounding."""
    rates = [rate]
    while rates[-1] / 10 > 0.001 * (1 - 1e-9):
        rates.append(rates[-1] / 10)
    return rates


def minimise(problem: DescentProblem, settings: DescentSettings) -> Run:
    """A given rate that diverges, or runs out of steps, is followed by a tenth of it."""
    given = settings.rate
    for rate in [1 / (problem.greatest_curvature() or 1)] if given is None else back_off(given):
        history: list[tuple[int, float]] = []
        outcome = f"ran out of its {settings.max_iter:,} steps"
        for steps, theta, loss, arrived in problem.attempt(rate, settings):
            if history and history[-1][0] == steps:
                history.pop()
            history.append((steps, loss))
            if not loss <= DIVERGED * history[0][1] < math.inf:
                outcome = "diverged"
                break
            if arrived:
                return Run(theta, rate, history)
    raise ConvergenceError(
        f"gradient descent {outcome} at learning rate {rate:g}: leave the learning rate and the "
        'scale at "auto", raise max_iter (--max-iter) or tol, or use a direct solver'
    )


def eigenvalue_bound(A: Matrix) -> float:
    """A little above the greatest eigenvalue of a symmetric matrix: ‖A⁴‖^¼, in Frobenius' norm."""
    size = max(column[j] for j, column in enumerate(A))
    if not 0 < size < math.inf:
        return size
    scaled = scaled_columns(A, [1 / size] * len(A))
    square = product(scaled, scaled)
    return size * math.sqrt(math.sqrt(math.sqrt(sum(squared_lengths(product(square, square))))))
