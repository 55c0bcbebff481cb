"""The elastic net when it keeps more terms than there are rows: solve for the residuals instead.

`active_set` takes a time that grows with the cube of the terms kept. But under an L2 penalty the
residuals r fix every coefficient, by the rule of coordinate descent:

    cⱼ = soft_threshold(Mⱼ·r, l1ⱼ) / l2ⱼ.

The right r is the one for which r = y - M·c. It minimises ‖r‖²/2 - y·r + Σ l2ⱼ·cⱼ²/2, whose
Hessian is I + Σ MⱼMⱼᵀ / l2ⱼ over the cⱼ that are not 0. Newton's method ends as soon as it has
found which those are. An intercept has no penalty, so r must be orthogonal to its column.

>>> zeros, ones = [0.0] * 3, [1.0] * 3
>>> problem = LassoProblem([[1.0], [2.0], [0.1]], [9.0], zeros, ones, ones, zeros, zeros)
>>> [round(c, 12) for c in DualProblem(problem, 1.0, 1.0, False).minimum(zeros)]
[1.0, 3.0, 0.0]
"""

from __future__ import annotations

import math
from itertools import compress, islice

from ...reference.arithmetic import dot
from ...reference.lasso import soft_threshold
from ...reference.matrices import add_multiple
from ...reference.newton import newton
from ..core.algebra import (
    as_rows,
    centred,
    diagonal_matrix,
    matrix_sum,
    squared_lengths,
    weighted_sum,
)
from ..core.columns import take, transpose
from ..core.elimination import RESOLUTION, gauss_jordan
from ..core.kernels import kernel
from ..core.records import Matrix, Vector
from ..design.basis import identity_basis
from ..design.loops import cross_products
from .active_set import LassoProblem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...reference.newton import Derivatives

#: Rounding in Mⱼ·r reaches cⱼ multiplied by ‖Mⱼ‖² / l2ⱼ. Up to this much, ten digits are left.
MOST_AMPLIFICATION = 1e6
#: The last step is this share of the size of the solution. Some five steps are usual.
SMALL_STEP, MOST_STEPS = 1e-10, 200


def least_l2_strength(problem: LassoProblem, intercept: bool) -> float:
    """Below this multiple of the L2 penalty, the residuals do not fix c to enough digits."""
    columns = list(zip(squared_lengths(problem.M), problem.l2))[intercept:]
    ratios = [square / l2 if l2 else math.inf for square, l2 in columns if square]
    return max(ratios, default=0.0) / MOST_AMPLIFICATION


@kernel
def coefficients_for(
    problem: LassoProblem, l1_strength: float, l2_strength: float, r: Vector
) -> tuple[Vector, float]:
    """The c that these residuals give, and Σ l2ⱼ·cⱼ². The intercept is left at 0."""
    columns = zip(problem.M, problem.l1, problem.positive)
    shrunk = [soft_threshold(dot(z, r), l1_strength * l1, bool(bound)) for z, l1, bound in columns]
    c = [x / (l2_strength * l2) if l2 else 0.0 for x, l2 in zip(shrunk, problem.l2)]
    return c, dot(shrunk, c)


class DualProblem:
    def __init__(self, problem: LassoProblem, l1: float, l2: float, intercept: bool) -> None:
        """`l1` and `l2` are the strengths."""
        self.problem, self.M, self.y, self.l1, self.l2 = problem, problem.M, problem.y, l1, l2
        self.rows = transpose(problem.M)
        self.constant = list(problem.M[0]) if intercept else []
        self.active: list[int] = []  # The columns that `inverse` is for.
        self.inverse: Matrix = diagonal_matrix([1.0] * len(self.y))  # Of the Hessian.
        self.c: Vector = []  # At the last r, as is:
        self.size = 0.0  # ‖r‖² + Σ l2ⱼ·cⱼ².
        self.decrease = 0.0  # stepᵀ·Hessian·step, of the last step.

    def minimum(self, start: Vector) -> list[float] | None:
        """c, found from the c of a nearby problem. None if the steps do not end."""
        points = newton(self.at, self.step, self.has_arrived, self.starting_residuals(start))
        *earlier, r = islice(points, MOST_STEPS + 1)
        if len(earlier) == MOST_STEPS:
            return None
        c = list(coefficients_for(self.problem, self.l1, self.l2, r)[0])
        if self.constant:
            c[0] = self.mean(add_multiple(self.y, -1, weighted_sum(c, self.M)))
        return c

    def mean(self, v: Vector) -> float:
        return dot(self.constant, v) / dot(self.constant, self.constant)

    def centred(self, v: Vector) -> Vector:
        return centred(v, self.constant) if self.constant else v

    def starting_residuals(self, c: Vector) -> Vector:
        """Under a weaker penalty, the residuals of c would bring in too many columns. So they are
        shrunk until r·Mc = Σ (l1ⱼ + l2ⱼ·|cⱼ|)·|cⱼ|, as holds at the minimum."""
        fitted, l1, l2 = weighted_sum(c, self.M), self.problem.l1, self.problem.l2
        r = self.centred(add_multiple(self.y, -1, fitted))
        kept = [(j, abs(c[j])) for j in compress(range(len(c)), c)]
        wanted = sum((self.l1 * l1[j] + self.l2 * l2[j] * size) * size for j, size in kept)
        present = dot(r, fitted)
        return [x * wanted / present for x in r] if present > wanted else r

    def at(self, r: Vector) -> Derivatives:
        """The objective and its gradient. `step` makes the Hessian, from the c that is noted."""
        self.c, squares = coefficients_for(self.problem, self.l1, self.l2, r)
        self.size = dot(r, r) + squares
        gradient = add_multiple(add_multiple(r, -1, self.y), 1, weighted_sum(self.c, self.M))
        return self.size / 2 - dot(self.y, r), self.centred(gradient), []

    def step(self, r: Vector, here: Derivatives) -> Vector:
        active, m = list(compress(range(len(self.c)), self.c)), len(r)
        if active != self.active:
            H = diagonal_matrix([1.0] * m)
            if active:
                rows = as_rows(take(self.rows, active))
                weighted = rows.replace(w=[1 / (self.l2 * self.problem.l2[j]) for j in active])
                H = matrix_sum(H, 1.0, cross_products(weighted, identity_basis(m))[0])
            self.active, self.inverse = active, gauss_jordan(H, [0.0] * m, RESOLUTION).inverse
        gradient = here[1]
        step = weighted_sum([-slope for slope in gradient], self.inverse)
        if self.constant:  # The best step of those that keep r orthogonal to the constant.
            back = weighted_sum(self.constant, self.inverse)
            step = add_multiple(step, -self.mean(step) / self.mean(back), back)
        self.decrease = -dot(gradient, step)
        return step

    def has_arrived(self, r: Vector, step: Vector) -> bool:
        return self.decrease <= SMALL_STEP**2 * self.size
