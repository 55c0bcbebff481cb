"""Newton's method for a generalised linear model: minimise Σ wᵢ·loss(yᵢ, zᵢ·b) + gamma·‖c‖²/2.

b is the intercept and the coefficients c, and zᵢ·b is the score of row i. From y and the score, the
family gives the row's loss, its residual r and its curvature v: see families.py. Then

    gradient = -ZᵀWr + gamma·c,    Hessian = ZᵀW·diag(v)·Z + gamma·I.

The intercept's entry is 0 in both terms with gamma.
Each step solves Hessian·step = -gradient, the normal equation of a weighted least-squares fit.
"""

from __future__ import annotations

import math

from .arithmetic import EPSILON, dot, multiply
from .errors import ConvergenceError
from .matrices import (
    add_diagonal,
    add_multiple,
    centre,
    check_not_negative,
    columns_and_weights,
    cross_products,
    gauss_jordan,
    mean,
    times,
    transposed_times,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from .arithmetic import Matrix, Vector
    from .families import Family

    Derivatives = tuple[float, Vector, Matrix]  # The objective, its gradient and its Hessian.
    ObjectiveFunction = Callable[[Vector], Derivatives]

MOST_NEWTON_STEPS = 60
#: Near the optimum each step doubles the correct digits. So after a step this small, all are.
SMALL_STEP = math.sqrt(EPSILON)
NO_OPTIMUM = (
    "Newton's method found no optimum, and without a penalty there may be none: "
    "purefit.LogisticRegression and purefit.PoissonRegression say why"
)


def derivatives(
    Z: Matrix, y: Vector, w: Vector, family: Family, scores: Vector
) -> tuple[float, Vector, Vector]:
    """Σ wᵢ·lossᵢ, its gradient in b, and the working weights wᵢ·vᵢ of its Hessian."""
    losses, residuals, curvatures = zip(*map(family.derivatives, y, scores))
    gradient = [-total for total in transposed_times(Z, multiply(w, residuals))]
    return dot(w, losses), gradient, multiply(w, curvatures)


def line_search(
    objective: ObjectiveFunction, b: Vector, step: Vector, value: float
) -> tuple[Vector, Derivatives]:
    """Halve the step until the objective falls from `value`, or rises by no more than rounding."""
    share = 1.0
    while True:
        trial = add_multiple(b, share, step)
        there = objective(trial)
        if there[0] <= value + SMALL_STEP * abs(value) or not share:
            return trial, there
        share /= 2


def newton(
    objective: ObjectiveFunction,
    newton_step: Callable[[Vector, Derivatives], Vector],
    has_arrived: Callable[[Vector, Vector], bool],
    b: Vector,
) -> Iterator[Vector]:
    """Newton's method from b. Yields each new b, and ends with the optimum."""
    here = objective(b)
    while True:
        step = newton_step(b, here)
        if has_arrived(b, step):
            yield add_multiple(b, 1, step)
            return
        b, here = line_search(objective, b, step, here[0])
        yield b


def generalised_linear(
    X: Matrix, y: Vector, family: Family, gamma: float, weights: Vector | None
) -> list[float]:
    """[intercept, *coefficients] for any family. Centring spares the digits."""
    check_not_negative("gamma", gamma)
    columns, w = columns_and_weights(X, y, weights)
    centred, means = centre(columns, w)
    Z, ridge = [[1.0] * len(y)] + centred, [0.0] + [gamma] * len(columns)
    start = [family.start(mean(y, w))] + [0.0] * len(columns)

    def objective(b: Vector) -> Derivatives:
        loss, gradient, working_weights = derivatives(Z, y, w, family, times(Z, b))
        hessian = add_diagonal(cross_products(Z, working_weights), ridge)
        shrinkage = multiply(ridge, b)
        return loss + dot(shrinkage, b) / 2, add_multiple(gradient, 1, shrinkage), hessian

    def newton_step(b: Vector, here: Derivatives) -> Vector:
        _, gradient, hessian = here
        try:
            return [-entry for entry in times(gauss_jordan(hessian), gradient)]
        except ValueError:
            if b is start:  # The columns are collinear. Later on, it is the weights that vanish.
                raise
            raise ConvergenceError(NO_OPTIMUM) from None

    def has_arrived(b: Vector, step: Vector) -> bool:
        return max(map(abs, times(Z, step))) <= SMALL_STEP  # No score would change.

    for count, b in enumerate(newton(objective, newton_step, has_arrived, start)):  # noqa: B007
        if count == MOST_NEWTON_STEPS:
            raise ConvergenceError(NO_OPTIMUM)
    return [b[0] - dot(means, b[1:])] + list(b[1:])
