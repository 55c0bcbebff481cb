"""The elastic net when it keeps more terms than there are rows: solve for the residuals instead.

The objective is ‖y - M·c‖²/2 + Σ (l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2), where M is wide: it has more columns Mⱼ
than rows. The active-set method takes a time that grows with the cube of the number of cⱼ that are
not 0. But under an L2 penalty the residuals r fix every coefficient:

    cⱼ = soft_threshold(Mⱼ·r, l1ⱼ) / l2ⱼ.

The right r is the one for which r = y - M·c. It minimises ‖r‖²/2 - y·r + Σ l2ⱼ·cⱼ²/2, the dual
problem, whose Hessian is I + Σ MⱼMⱼᵀ / l2ⱼ over the cⱼ that are not 0. Newton's method ends as soon
as it has found which those are. An intercept has no penalty, so r must be orthogonal to its column.

Any weights are already multiplied into M and y. A cⱼ whose entry in `positive` is 1 may not be
negative.

A function marked `@kernel` has a twin in C.

>>> from .problem import penalised_problem
>>> M, zeros, ones = [[1.0], [2.0], [0.1]], [0.0] * 3, [1.0] * 3
>>> problem = penalised_problem(M, y=[9.0], l1=ones, l2=ones)
>>> dual = DualElasticNet(problem, l1_strength=1.0, l2_strength=1.0, intercept=False)
>>> [round(c, 12) for c in dual.minimum(start=zeros)]
[1.0, 3.0, 0.0]
"""

from __future__ import annotations

import math
from itertools import islice

from ...reference.arithmetic import dot
from ...reference.lasso import soft_threshold
from ...reference.matrices import add_multiple, norm
from ...reference.newton import newton
from ..core.algebra import (
    as_design,
    centred,
    diagonal_matrix,
    dots,
    matrix_sum,
    squared_lengths,
    weighted_sum,
)
from ..core.columns import take, transpose
from ..core.elimination import LEAST_PIVOT_SHARE, MOST_UNKNOWNS, gauss_jordan
from ..core.kernels import kernel, with_progress
from ..design.basis import identity_basis
from ..design.loops import cross_products
from .active_set import LIMITS, LassoMinima, active_set, minima
from .problem import nonzero_columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...reference.newton import Derivatives
    from ..core.records import Matrix, Vector
    from .problem import LassoProblem

#: Up to this many nonzero coefficients, or twice the rows, the active set is as quick as the dual.
QUICK_ACTIVE_SET = 250
#: Rounding in Mⱼ·r reaches cⱼ multiplied by ‖Mⱼ‖² / l2ⱼ. So many steps of refinement may mend that.
MOST_REFINEMENTS = 8
#: Newton's method ends with a step that is this share of the size of the solution.
SMALL_STEP = 1e-10
#: The residuals of c may differ from r by this share of y.
SMALL_GAP = 1e-13
#: Some five steps are usual. After so many, the active set takes over again.
MOST_STEPS = 200


def wide_minima(
    problem: LassoProblem,
    l1_strengths: Vector,
    l2_strengths: Vector,
    start: Vector,
    first_exact: int,
    intercept: bool,
) -> LassoMinima:
    """The minima of a wide problem, with its l1 and l2 times each pair of strengths in turn.

    The active set begins, from the coefficients `start`, and goes on until it is too large for
    speed. Then the dual takes over, for as long as it reaches its minimum. Before
    the pair number `first_exact`, a column that is within rounding of entering may be left out:
    to tell is costly, and those minima are only steps on the way.
    """
    most_columns = max(2 * len(problem.y), QUICK_ACTIVE_SET)
    if not any(problem.l2) or most_columns > MOST_UNKNOWNS:  # No dual, or too large a one.
        return minima(problem, l1_strengths, l2_strengths, start, first_exact)
    limits = LIMITS.replace(most_columns=most_columns)
    found = LassoMinima(
        *active_set(problem, l1_strengths, l2_strengths, start, first_exact, limits)
    )
    if found.is_complete():
        return found

    solved_count = list(map(math.isnan, found.rss)).index(True)  # The others have NaN.
    coefficients = list(found.coefficients[:solved_count])
    columns = list(zip(squared_lengths(problem.M), problem.l2))[1 if intercept else 0 :]
    has_dual = all(l2 for square, l2 in columns if square)
    for k in with_progress(range(solved_count, len(l1_strengths))):
        previous = coefficients[-1] if coefficients else start
        c = None
        if has_dual and l2_strengths[k]:
            dual = DualElasticNet(problem, l1_strengths[k], l2_strengths[k], intercept)
            c = dual.minimum(previous)
        if c is None:
            still_inexact = max(first_exact - k, 0)
            rest = minima(problem, l1_strengths[k:], l2_strengths[k:], previous, still_inexact)
            coefficients += rest.coefficients
            break
        coefficients.append(c)
    fitted = [weighted_sum(c, problem.M) for c in coefficients]
    errors = matrix_sum(fitted, -1.0, [problem.y] * len(fitted))
    return LassoMinima(coefficients, fitted, squared_lengths(errors))


@kernel
def coefficients_for(
    problem: LassoProblem, l1_strength: float, l2_strength: float, r: Vector
) -> tuple[Vector, float]:
    """The c that the residuals r give, and Σ l2ⱼ·cⱼ². The intercept is left at 0."""
    shrunk_slopes = [
        soft_threshold(dot(column, r), l1_strength * l1, bool(positive))
        for column, l1, positive in zip(problem.M, problem.l1, problem.positive)
    ]
    c = [slope / (l2_strength * l2) if l2 else 0.0 for slope, l2 in zip(shrunk_slopes, problem.l2)]
    return c, dot(shrunk_slopes, c)


class DualElasticNet:
    """Newton's method on the residuals, for a problem whose l1 and l2 are times these strengths."""

    def __init__(
        self, problem: LassoProblem, l1_strength: float, l2_strength: float, intercept: bool
    ) -> None:
        self.problem = problem
        self.l1_strength = l1_strength
        self.l2_strength = l2_strength
        self.rows = transpose(problem.M)  # As the columns of a table, which has a row for each Mⱼ.
        self.constant = list(problem.M[0]) if intercept else []  # The intercept's column.
        # The Hessian changes only when other coefficients are nonzero, so its inverse is kept.
        self.nonzero: list[int] = []
        self.inverse: Matrix = diagonal_matrix([1.0] * len(problem.y))
        self.c: Vector = []  # At the latest r.
        self.squared_size = 0.0  # ‖r‖² + Σ l2ⱼ·cⱼ², at the latest r.
        self.squared_step = 0.0  # stepᵀ·Hessian·step, of the latest step.

    def minimum(self, start: Vector) -> list[float] | None:
        """The best c, sought from the c of a nearby problem. None if the steps do not end."""
        problem = self.problem
        points = newton(self.derivatives, self.step, self.has_arrived, self.first_residuals(start))
        *earlier, r = islice(points, MOST_STEPS + 1)
        if len(earlier) == MOST_STEPS:
            return None
        c = self.refined(r)
        if c and self.constant:
            c[0] = self.mean(add_multiple(problem.y, -1, weighted_sum(c, problem.M)))
        return c

    def refined(self, r: Vector) -> list[float] | None:
        """The c of r, corrected by further steps until r are its residuals. None if that fails."""
        problem = self.problem
        self.c = c = list(coefficients_for(problem, self.l1_strength, self.l2_strength, r)[0])
        for _ in range(MOST_REFINEMENTS):
            gradient = self.gradient(r, c)
            if norm(gradient) <= SMALL_GAP * norm(problem.y):
                return c
            step = self.step(r, (0.0, gradient, []))
            r, slopes = add_multiple(r, 1, step), dots(problem.M, step)
            for j in self.nonzero:
                moved = c[j] + slopes[j] / (self.l2_strength * problem.l2[j])
                stops_at_zero = problem.l1[j] or problem.positive[j]
                c[j] = 0.0 if stops_at_zero and moved * c[j] < 0 else moved
        return None

    def gradient(self, r: Vector, c: Vector) -> Vector:
        """That of the dual objective: how far r is from the residuals of c."""
        fitted = weighted_sum(c, self.problem.M)
        return self.centred(add_multiple(add_multiple(r, -1, self.problem.y), 1, fitted))

    def mean(self, v: Vector) -> float:
        """The weighted mean of a column: its coefficient in a regression on the intercept's."""
        return dot(self.constant, v) / dot(self.constant, self.constant)

    def centred(self, v: Vector) -> Vector:
        """A column less its weighted mean, if there is an intercept."""
        return centred(v, self.constant) if self.constant else v

    def first_residuals(self, c: Vector) -> Vector:
        """The r to start from: the residuals of c, the minimum under a stronger penalty.

        As they are, they would make too many coefficients nonzero. So they are shrunk until
        r·Mc = Σ (l1ⱼ + l2ⱼ·|cⱼ|)·|cⱼ|, as holds at the minimum.
        """
        problem = self.problem
        fitted = weighted_sum(c, problem.M)
        r = self.centred(add_multiple(problem.y, -1, fitted))
        wanted = sum(
            (self.l1_strength * problem.l1[j] + self.l2_strength * problem.l2[j] * abs(c[j]))
            * abs(c[j])
            for j in nonzero_columns(c)
        )
        present = dot(r, fitted)
        return [x * wanted / present for x in r] if present > wanted else r

    def derivatives(self, r: Vector) -> Derivatives:
        """The dual objective at r, and its gradient. The Hessian is left empty: `step` makes it."""
        problem = self.problem
        self.c, l2_squares = coefficients_for(problem, self.l1_strength, self.l2_strength, r)
        self.squared_size = dot(r, r) + l2_squares
        return self.squared_size / 2 - dot(problem.y, r), self.gradient(r, self.c), []

    def step(self, r: Vector, derivatives: Derivatives) -> Vector:
        """Newton's step from r, with the Hessian for the nonzero entries of `self.c`."""
        nonzero = nonzero_columns(self.c)
        if nonzero != self.nonzero:
            self.nonzero = nonzero
            no_tolerances = [0.0] * len(r)
            self.inverse = gauss_jordan(self.hessian(), no_tolerances, LEAST_PIVOT_SHARE).inverse
        _, gradient, _ = derivatives
        step = weighted_sum([-slope for slope in gradient], self.inverse)
        if self.constant:  # The best step of those that keep r orthogonal to the constant.
            correction = weighted_sum(self.constant, self.inverse)
            step = add_multiple(step, -self.mean(step) / self.mean(correction), correction)
        self.squared_step = -dot(gradient, step)
        return step

    def hessian(self) -> Matrix:
        """I + Σ MⱼMⱼᵀ / l2ⱼ, over the coefficients that are not 0."""
        row_count = len(self.problem.y)
        identity = diagonal_matrix([1.0] * row_count)
        if not self.nonzero:
            return identity
        # The sum is the cross-products of a table that has each Mⱼ as a row, of weight 1 / l2ⱼ.
        weights = [1 / (self.l2_strength * self.problem.l2[j]) for j in self.nonzero]
        transposed = as_design(take(self.rows, self.nonzero)).replace(w=weights)
        products, _ = cross_products(transposed, identity_basis(row_count))
        return matrix_sum(identity, 1.0, products)

    def has_arrived(self, r: Vector, step: Vector) -> bool:
        """Whether the latest step was negligible beside the solution."""
        return self.squared_step <= SMALL_STEP**2 * self.squared_size
