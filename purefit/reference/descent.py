"""Batch gradient descent, from zero, on J(θ) = (Σ wᵢ(h(xᵢ) - yᵢ)² + Σ λⱼθⱼ²) / 2n.

The hypothesis is h(x) = θ·x, where x₀ = 1. n is Σ wᵢ, and λⱼ is alpha but for λ₀ = 0. Then

    stepⱼ = rate · (Σᵢ wᵢ·(h(xᵢ) - yᵢ)·xᵢⱼ + λⱼ·θⱼ) / n,    θ ← θ - step.
"""

from __future__ import annotations

import math

from .arithmetic import INFINITY, dot, multiply
from .errors import ConvergenceError
from .lasso import soft_threshold
from .matrices import add_multiple, check_not_negative, columns_and_weights, times, transposed_times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from .arithmetic import Matrix, Vector

MOST_DESCENT_STEPS = 100_000


def descend(
    X: Matrix,
    y: Vector,
    w: Vector,
    n: float,
    ridge: Vector,
    theta: Vector,
    rate: float,
    eps: float,
    limit: int,
) -> tuple[Vector, list[float], bool]:
    """Take up to `limit` steps from θ. X is a list of columns, and `ridge` is λ.

    Returns the last θ, J before each step, and whether it stopped because a step was below eps.
    """
    losses = []
    for _ in range(limit):
        errors = [h - y_i for h, y_i in zip(times(X, theta), y)]
        weighted, shrinkage = multiply(w, errors), multiply(ridge, theta)
        losses.append((dot(weighted, errors) + dot(shrinkage, theta)) / (2 * n))
        if not losses[-1] < INFINITY:
            break
        sums = transposed_times(X, weighted)
        step = [rate * (sum_j + shrinkage_j) / n for sum_j, shrinkage_j in zip(sums, shrinkage)]
        if all(abs(step_j) < eps for step_j in step):
            return theta, losses, True
        theta = add_multiple(theta, -1, step)
    return theta, losses, False


def gradient_descent(
    X: Matrix, y: Vector, rate: float, eps: float, alpha: float = 0, weights: Vector | None = None
) -> list[float]:
    """[intercept, *coefficients], once every component of the step is below `eps`.

    A small step does not show that the optimum is near. Here it is [2, 0.5]:

    >>> x = range(1, 11)
    >>> theta = gradient_descent([[a] for a in x], [a / 2 + 2 for a in x], 0.01, 1e-4)
    >>> [round(c, 3) for c in theta]
    [1.952, 0.507]
    """
    check_not_negative("alpha", alpha)
    if not (rate > 0 and eps > 0):
        raise ValueError("rate and eps must be above 0")
    columns, w = columns_and_weights(X, y, weights)
    design, ridge = [[1.0] * len(y)] + columns, [0.0] + [alpha] * len(columns)
    theta: Vector = [0.0] * len(design)
    for _ in range(MOST_DESCENT_STEPS // 100):  # A hundred at a time, to keep few losses in memory.
        theta, losses, arrived = descend(design, y, w, sum(w), ridge, theta, rate, eps, 100)
        if arrived:
            return list(theta)
        if not losses[-1] < INFINITY:
            break
    raise ConvergenceError(
        "gradient descent does not converge at this rate: purefit.GradientDescentRegressor scales "
        "the features and finds a rate"
    )


def descent_steps(
    gradient_at: Callable[[Vector], Vector], l1: Vector, rate: float, momentum: bool
) -> Iterator[tuple[Vector, Vector]]:
    """Descend from zero on any smooth loss plus Σ l1ⱼ·|θⱼ|. Yields each θ, and the step to it.

    After each step down the gradient, the L1 penalty shrinks θ: the proximal gradient method.
    Nesterov's momentum takes the gradient a little further on, in the direction of the last move.
    It starts afresh whenever it leads uphill (the adaptive restart of O'Donoghue and Candès).
    """
    theta = ahead = [0.0] * len(l1)
    t = 1.0
    while True:
        downhill = add_multiple(ahead, -rate, gradient_at(ahead))
        new = [soft_threshold(value, rate * l1_j) for value, l1_j in zip(downhill, l1)]
        step, move = add_multiple(new, -1, ahead), add_multiple(new, -1, theta)
        if dot(step, move) < 0:
            t, ahead = 1.0, theta
            continue
        next_t = (1 + math.sqrt(1 + 4 * t * t)) / 2 if momentum else 1.0
        theta, ahead, t = new, add_multiple(new, (t - 1) / next_t, move), next_t
        yield theta, step
