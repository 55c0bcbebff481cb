"""Batch gradient descent on J(θ) = (Σ wᵢ·lossᵢ + ½Σ λⱼθⱼ²) / n, where n = Σ wᵢ.

    stepⱼ = rate · (Σᵢ wᵢ·(h(xᵢ) - yᵢ)·xᵢⱼ + λⱼ·θⱼ) / n,    θ ← θ - step,

with λ₀ = 0 for the constant. h is θ·x for least squares and the probability for classes. For
least squares the sum over the rows is linear in θ, A·θ - c with A = XᵀWX and c = XᵀWy, and can be
hoisted out of the loop: the same iterates, for m² operations a step instead of n·m.

>>> X, y = [[1.0] * 10, [float(x) for x in range(1, 11)]], [x / 2 + 2 for x in range(1, 11)]
>>> line = over_rows(Data(X, [y], None, 10), [0.0, 0.0])
>>> run = minimise(line, back_off(1.0), 100_000, 1e-4, None)
>>> run.rate, [round(k, 3) for k in run.theta]
(0.01, [1.952, 0.507])
"""

from __future__ import annotations

import math

from ..reference.errors import ConvergenceError
from .columns import dot
from .design import weighted_sum
from .kernels import kernel, watched
from .log_loss import gradient_of, log_probabilities, score_rows, total_loss
from .records import Data, Matrix, Record, Vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

#: With a rate that works the loss falls from the start. This far above it, the run is lost.
DIVERGED = 1e3
#: The loss history is thinned to at most this many entries.
HISTORY = 1000


class Slope(Record):
    """What to descend: a sum over rows, a hoisted quadratic, or both. Either may be empty."""

    X: Matrix
    y: Vector
    w: Vector
    classes: int  # 0 for least squares.
    A: Matrix  # The quadratic is ½θᵀAθ - cᵀθ + constant.
    c: Vector
    constant: float
    ridge: Vector  # λ.
    lasso: Vector  # An L1 penalty for each coefficient.
    n: float


def hoisted(A: Matrix, c: Vector, y_square: float, ridge: Vector, n: float) -> Slope:
    return Slope([], [], [], 0, A, c, y_square / 2, ridge, [0.0] * len(c), n)


def over_rows(data: Data, ridge: Vector) -> Slope:
    zeros = [0.0] * len(ridge)
    return Slope(data.X, data.Y[0], data.weights(), 0, [], zeros, 0.0, ridge, zeros, data.total())


class Run(Record):
    theta: list[float]
    rate: float
    steps: int
    history: list[tuple[int, float]]  # (steps taken, J).


def sum_over_rows(slope: Slope, theta: Vector) -> tuple[float, list[float]]:
    """Σ wᵢ·lossᵢ and its gradient."""
    X, y, w = slope.X, slope.y, slope.w
    if not slope.classes:
        errors = [h - y_i for h, y_i in zip(weighted_sum(theta, X), y)]
        weighted = [w_i * error for w_i, error in zip(w, errors)]
        return dot(weighted, errors) / 2, [dot(weighted, x) for x in X]
    logs = [log_probabilities(row) for row in score_rows(X, theta, slope.classes)]
    free = range(slope.classes - len(theta) // len(X), slope.classes)
    return total_loss(logs, y, w), gradient_of(logs, X, y, w, free)


@kernel
def descend(
    slope: Slope, start: Vector, rate: float, eps: float, limit: int, ceiling: float
) -> tuple[list[float], list[float], bool]:
    """Take up to `limit` steps. Return θ, J before each step, and whether a step was below eps."""
    theta, losses = list(start), []
    for _ in range(limit):
        loss, gradient = sum_over_rows(slope, theta) if slope.X else (0.0, [0.0] * len(theta))
        if slope.A:
            hoisted = [dot(row, theta) - c for row, c in zip(slope.A, slope.c)]
            loss += (dot(theta, hoisted) - dot(theta, slope.c)) / 2 + slope.constant
            gradient = [g + h for g, h in zip(gradient, hoisted)]
        penalties = zip(theta, slope.ridge, slope.lasso)
        loss += sum(l2 * k * k / 2 + l1 * abs(k) for k, l2, l1 in penalties)
        losses.append(loss / slope.n)
        if not losses[-1] <= ceiling:
            break

        step = [(g + l2 * k) / slope.n * rate for g, l2, k in zip(gradient, slope.ridge, theta)]
        if all(abs(s) < eps for s in step):
            return theta, losses, True

        theta = [k - s for k, s in zip(theta, step)]
        if any(slope.lasso):  # An L1 penalty moves each coefficient towards 0, and never past it.
            pulls = (l1 / slope.n * rate for l1 in slope.lasso)
            theta = [k - max(-pull, min(k, pull)) for k, pull in zip(theta, pulls)]
    return theta, losses, False


def back_off(rate: float) -> list[float]:
    """The rate and its tenths, down to 0.001 or what is 0.001 but for rounding."""
    rates = [rate]
    while rates[-1] / 10 > 0.001 * (1 - 1e-9):
        rates.append(rates[-1] / 10)
    return rates


def eigenvalue_bound(A: Matrix) -> float:
    """No eigenvalue exceeds the greatest absolute row sum, nor the Frobenius norm."""
    rows = list(A)
    return min(max(sum(map(abs, row)) for row in rows), math.hypot(*(math.hypot(*r) for r in rows)))


def minimise(
    slope: Slope,
    rates: list[float],
    max_iter: int,
    eps: float,
    arrived: Callable[[Vector], bool] | None,
) -> Run:
    """Descend from zero at each rate in turn, until a step is below `eps` or θ has `arrived`."""
    zero = [0.0] * len(slope.ridge)
    ceiling = DIVERGED * descend(slope, zero, 0.0, 0.0, 1, math.inf)[1][0]
    for rate in watched(rates, 0.95):
        theta, steps, history, every = zero, 0, [], 1
        for limit in watched(rounds(max_iter, arrived is not None), 1.0):
            theta, losses, small = descend(slope, theta, rate, eps, limit, ceiling)
            if not losses[-1] <= ceiling < math.inf:
                break
            kept = range(-steps % every, len(losses), every)
            history += [(steps + i, max(losses[i], 0.0)) for i in kept]
            steps += len(losses) - small
            while len(history) >= HISTORY:
                history, every = history[::2], every * 2
            if small or (arrived and arrived(theta)):
                last = max(descend(slope, theta, 0.0, 0.0, 1, math.inf)[1][0], 0.0)
                earlier = [(step, loss) for step, loss in history if step < steps]
                return Run(theta, rate, steps, [*earlier, (steps, last)])
    stable = losses[-1] <= ceiling < math.inf
    outcome = f"ran out of its {max_iter:,} steps" if stable else "diverged"
    raise ConvergenceError(
        f"gradient descent {outcome} at learning rate {rate:g}: leave the learning rate and the "
        'scale at "auto", raise max_iter (--max-iter) or tol, or use a direct solver'
    )


def rounds(max_iter: int, growing: bool) -> list[int]:
    """`max_iter` steps in rounds. Growing by an eighth, they overshoot the arrival by no more."""
    sizes, left = [], max_iter
    while left:
        most = max(HISTORY, max_iter // HISTORY)
        sizes.append(min(left, most, 1 + (max_iter - left) // 8 if growing else most))
        left -= sizes[-1]
    return sizes
