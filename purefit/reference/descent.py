"""Batch gradient descent, from zero, on J(θ) = (Σ wᵢ(h(xᵢ) - yᵢ)² + Σ λⱼθⱼ²) / 2n.

The hypothesis is h(x) = θ·x, where x₀ = 1. n is Σ wᵢ, and λⱼ is alpha but for λ₀ = 0. Then

    stepⱼ = rate · (Σᵢ wᵢ·(h(xᵢ) - yᵢ)·xᵢⱼ + λⱼ·θⱼ) / n,    θ ← θ - step.

With Nesterov's momentum, θ does not stay where a step lands. It is carried on by a share of the
way from the landing before. If that turns out to have led uphill, θ goes back to where it landed,
and the share starts again from 0 (the adaptive restart of O'Donoghue and Candès).
"""

from __future__ import annotations

import math

from .arithmetic import INFINITY, dot, multiply
from .errors import ConvergenceError
from .lasso import soft_threshold
from .matrices import add_multiple, check_not_negative, columns_and_weights, times, transposed_times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .arithmetic import Matrix, Vector

MOST_DESCENT_STEPS = 100_000


class Position:
    """θ, with what momentum remembers: where the last step landed, and Nesterov's number t."""

    def __init__(self, theta: Vector, landed: Vector, t: float) -> None:
        self.theta = theta
        self.landed = landed
        self.t = t  # 1 at rest. It grows by about 1/2 in each step.


def at_rest(theta: Vector) -> Position:
    """The position θ, without any momentum."""
    return Position(theta, theta, 1.0)


def has_overshot(position: Position, landing: Vector) -> bool:
    """Whether the step from θ to `landing` points back, against the way from the last landing."""
    along = 0.0
    for new, theta_j, old in zip(landing, position.theta, position.landed):
        along += (new - theta_j) * (new - old)
    return along < 0


def carried_on(position: Position, landing: Vector) -> Position:
    """The position beyond `landing` to which momentum carries θ."""
    t = position.t
    next_t = (1 + math.sqrt(1 + 4 * t * t)) / 2
    share = (t - 1) / next_t
    theta = [new + share * (new - old) for new, old in zip(landing, position.landed)]
    return Position(theta, landing, next_t)


def descend(
    X: Matrix,
    y: Vector,
    w: Vector,
    n: float,
    ridge: Vector,
    position: Position,
    rate: float,
    momentum: bool,
    eps: float,
    limit: int,
) -> tuple[Position, list[float], bool]:
    """Take up to `limit` steps down J. X is a list of columns, and `ridge` is λ.

    Returns the last position, J before each step, and whether it has arrived: every component of a
    step was below eps. That step is not taken, so the last J is then that of the last position.
    """
    losses: list[float] = []
    while len(losses) < limit:
        theta = position.theta
        errors = add_multiple(times(X, theta), -1, y)
        weighted = multiply(w, errors)
        shrinkage = multiply(ridge, theta)
        loss = (dot(weighted, errors) + dot(shrinkage, theta)) / (2 * n)
        if not loss < INFINITY:
            return position, losses + [loss], False

        sums = transposed_times(X, weighted)
        step = [rate * (sum_j + shrinkage_j) / n for sum_j, shrinkage_j in zip(sums, shrinkage)]
        landing = add_multiple(theta, -1, step)
        if momentum and has_overshot(position, landing):
            position = at_rest(position.landed)
            continue

        losses.append(loss)
        if all(abs(step_j) < eps for step_j in step):
            return position, losses, True
        position = carried_on(position, landing) if momentum else at_rest(landing)
    return position, losses, False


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
    design = [[1.0] * len(y)] + columns
    ridge = [0.0] + [alpha] * len(columns)
    position = at_rest([0.0] * len(design))
    for _ in range(MOST_DESCENT_STEPS // 100):  # A hundred at a time, to keep few losses in memory.
        position, losses, arrived = descend(
            design, y, w, sum(w), ridge, position, rate, momentum=False, eps=eps, limit=100
        )
        if arrived:
            return list(position.theta)
        if not losses[-1] < INFINITY:
            break
    raise ConvergenceError(
        "gradient descent does not converge at this rate: purefit.GradientDescentRegressor scales "
        "the features and finds a rate"
    )


def l1_penalty(l1: Vector, theta: Vector) -> float:
    """Σ l1ⱼ·|θⱼ|."""
    return dot(l1, list(map(abs, theta)))


def proximal_descent(
    loss_and_gradient: Callable[[Vector], tuple[float, Vector]],
    l1: Vector,
    position: Position,
    rate: float,
    momentum: bool,
    eps: float,
    limit: int,
) -> tuple[Position, list[float], bool]:
    """Take up to `limit` steps down any smooth loss plus Σ l1ⱼ·|θⱼ|: the proximal gradient method.

    After each step down the gradient, the L1 penalty shrinks θ, and can make a coefficient exactly
    0. So the step that is below eps is taken too, and no momentum is added to it.

    Returns the last position, the penalised loss before each step, and whether it has arrived.
    If so, the penalised loss of the last position follows the others.
    """
    losses: list[float] = []
    while len(losses) < limit:
        theta = position.theta
        loss, gradient = loss_and_gradient(theta)
        landing = [
            soft_threshold(theta_j - rate * slope, rate * l1_j)
            for theta_j, slope, l1_j in zip(theta, gradient, l1)
        ]
        if momentum and has_overshot(position, landing):
            position = at_rest(position.landed)
            continue

        losses.append(loss + l1_penalty(l1, theta))
        if all(abs(new - old) < eps for new, old in zip(landing, theta)):
            loss, _ = loss_and_gradient(landing)
            return at_rest(landing), losses + [loss + l1_penalty(l1, landing)], True
        position = carried_on(position, landing) if momentum else at_rest(landing)
    return position, losses, False
