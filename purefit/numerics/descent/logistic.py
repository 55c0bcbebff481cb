"""Logistic regression by gradient descent, on a standardised copy of the design.

Its curvature is at most that of least squares, times 1/4 for two classes and 1/2 for more. Near the
optimum it may be far less, so the least curvature is measured again as descent goes on. Where the
two are too far apart to finish, the terms are decorrelated by the curvature itself. Each step is
then a step of Newton's method, which also finds out whether there is an optimum at all.

>>> from ...reference.logistic import Logistic
>>> from ..design.terms import linear_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0]], [[0.0, 0.0, 1.0, 1.0]], None, 4)
>>> model = GLM(linear_terms(1, True), Logistic(), False)
>>> found, run, decorrelated = descended(data, model, 1.0, DescentSettings(None, 1e-9, None, 1000))
>>> [round(c, 9) for c in found.fit.predictor.coefficients[0]], decorrelated
([-2.395714875, 0.95828595], False)
"""

from __future__ import annotations

import math
from operator import sub

from ...reference.arithmetic import dot
from ...reference.families import Family
from ..core.algebra import matrix_of_entries, product, weighted_sum
from ..core.columns import ranges, transpose
from ..core.elimination import RESOLUTION, check_size, gauss_jordan
from ..core.records import Data, Floats, Matrix, Vector
from ..design.basis import identity_basis, scaled_basis
from ..design.coefficients import penalty_matrix, scaled_penalties
from ..design.loops import Precise, combine, cross_products, moments
from ..design.moments import written_out
from ..glm.likelihood import likelihood
from ..glm.newton import summing_to_zero
from ..glm.objective import penalty_on_differences
from ..glm.problem import GLM, Optimum
from ..glm.solver import optimum
from ..glm.sparse_newton import sparse_fit
from ..linear.covariance import Covariance
from ..linear.least_norm import fit_of
from ..linear.normal_equation import normal_equation
from ..linear.wide import dual_problem, is_wide
from ..penalised.penalty import FORBIDDEN
from .least_squares import standardising
from .run import MOST_CONDITION, DescentProblem, DescentSettings, Run, eigenvalue_bound, minimise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class TooFlat(Exception):
    """Descent would not finish."""


class LogLoss(DescentProblem):
    """`l1` is empty, or has an entry for each column. Under it, each class has its coefficients."""

    def __init__(
        self, data: Data, family: Family, P: Matrix, l1: Vector, on_flat: Callable[[], object]
    ) -> None:
        check_size(len(data.X) * family.score_count)
        self.data, self.family, self.on_flat, self.n = data, family, on_flat, data.total_weight()
        self.basis, self.p = identity_basis(len(data.X)), len(data.X)
        self.all_classes = bool(l1) and family.score_count > 1
        blocks = family.score_count + 1 if self.all_classes else family.score_count
        self.l1 = [x / self.n for x in l1 or [0.0] * self.p] * blocks
        self.P = (
            penalty_on_differences(P, family.score_count) if P and family.score_count > 1 else P
        )
        squares = eigenvalue_bound(cross_products(data.without_targets(), self.basis)[0])
        most = squares / (4 if family.score_count == 1 else 2) + (eigenvalue_bound(P) if P else 0.0)
        self.greatest, self.least, self.measured = most / self.n, 0.0, -1

    def by_class(self, theta: Vector) -> Floats:
        return [list(theta[k : k + self.p]) for k in range(0, len(theta), self.p)]

    def derivatives(self, theta: Vector, hessian: bool) -> tuple[float, Vector, Matrix]:
        if self.all_classes:
            first, *rest = self.by_class(theta)
            theta = [x for own in rest for x in map(sub, own, first)]
        return likelihood(self.data, self.basis, self.family, theta, self.P, hessian)

    def loss(self, theta: Vector) -> float:
        return self.derivatives(theta, False)[0] / self.n + dot(self.l1, list(map(abs, theta)))

    def gradient(self, theta: Vector) -> Vector:
        gradient = [slope / self.n for slope in self.derivatives(theta, False)[1]]
        if self.all_classes:
            return [-sum(each) for each in zip(*self.by_class(gradient))] + gradient
        return gradient

    def greatest_curvature(self) -> float:
        return self.greatest

    def least_curvature(self, theta: Vector, steps: int) -> float:
        # A Hessian costs many steps. So it is measured after each 20% more, or in a new attempt.
        if steps > self.measured * 1.2 or steps < self.measured:
            self.root, self.least = self.measure(theta)
            self.measured = steps
            if self.greatest > MOST_CONDITION * self.least:
                self.on_flat()
        return self.least

    def measure(self, theta: Vector) -> tuple[Matrix, float]:
        """A root of the inverse Hessian, and the least curvature. L1 allows dependent columns."""
        equation = self.derivatives(theta, True)[2]
        elimination = gauss_jordan(equation, [0.0] * (len(equation) - 1), RESOLUTION)
        flat = not (all(elimination.pivots) or any(self.l1))
        least = 0.0 if flat else 1 / self.n / (eigenvalue_bound(elimination.inverse) or 1)
        return elimination.root, least


def descended(
    data: Data, model: GLM, gamma: float, settings: DescentSettings
) -> tuple[Optimum, Run | None, bool]:
    """The optimum; the run, unless Newton's method took over; and whether it was decorrelated."""
    checked: list[Optimum] = []

    def on_flat() -> None:
        if settings.rate is None:
            raise TooFlat
        if not (gamma or checked):  # A given rate is kept to. But there must be an optimum.
            checked.append(optimum(data, model, gamma))

    try:
        if model.l1 and gamma:
            return under_l1(data, model, gamma, settings, on_flat)
        if is_wide(data, model.terms):
            dual = dual_problem(data, model.terms, model.deviations if gamma else ())
            narrow = model.replace(terms=dual.terms, deviations=[])
            found, run, _ = under_l2(dual.data, narrow, gamma, settings, on_flat)
            if dual.holds(found.fit):
                return Optimum(dual.widened(found.fit, gamma > 0), found.history, None), run, True
        return under_l2(data, model, gamma, settings, on_flat)
    except TooFlat:
        return optimum(data, model, gamma), None, True


def under_l2(
    data: Data, model: GLM, gamma: float, settings: DescentSettings, on_flat: Callable[[], object]
) -> tuple[Optimum, Run, bool]:
    features, ridge, family = data.without_targets(), model.penalty(gamma).l2, model.family
    # At the start the Hessian is ZᵀWZ/4 + P. Four times that is a normal equation.
    equation = normal_equation(features, model.terms, [4 * x for x in ridge])
    basis, (B, decorrelated) = equation.basis, standardising(equation, data.total_weight())
    P = product(transpose(B), product(penalty_matrix(basis, ridge), B)) if ridge else []
    problem = LogLoss(data.replace(X=combine(features, basis, B)), family, P, [], on_flat)
    run = minimise(problem, settings)
    scores = Precise.of([weighted_sum(theta, B) for theta in problem.by_class(run.theta)])
    covariance = None
    if family.score_count > 1:
        scores = summing_to_zero(scores)
    elif not ridge:
        covariance = Covariance(basis, product(B, problem.measure(run.theta)[0]), equation.null)
    history = [run.history[-1][1] * problem.n]
    return Optimum(fit_of(equation, scores), history, covariance), run, decorrelated


def under_l1(
    data: Data, model: GLM, gamma: float, settings: DescentSettings, on_flat: Callable[[], object]
) -> tuple[Optimum, Run, bool]:
    """The penalty is on the user's own terms, so they can be centred and scaled, but not mixed."""
    plain, terms = written_out(data.without_targets(), model.terms)
    basis, n, entries = scaled_basis(terms, ranges(plain, 1)), data.total_weight(), []
    l1 = scaled_penalties(basis, model.penalty(gamma).l1, 1)
    for j, (total, square) in enumerate(zip(*moments(plain, basis))):
        mean = total / n if terms.intercept and j else 0.0
        scale = 1 / (math.sqrt(max(square / n - mean * mean, 0.0)) or 1.0)
        entries += [(0, j, -mean * scale), (j, j, scale)]
        l1[j] = min(l1[j] * scale, FORBIDDEN)
    B = matrix_of_entries(terms.size, terms.size, entries)
    problem = LogLoss(data.replace(X=combine(plain, basis, B)), model.family, [], l1, on_flat)
    run = minimise(problem, settings)
    fit = sparse_fit(
        basis, [weighted_sum(c, B) for c in problem.by_class(run.theta)], None, model.terms
    )
    return Optimum(fit, [run.history[-1][1] * n], None), run, False
