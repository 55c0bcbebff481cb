"""Logistic regression by gradient descent, on a standardised copy of the design matrix Z.

The copy is Z·B, so its coefficients θ give B·θ as those of Z. `gamma` is the strength of the
penalty, which is L2 or L1. A score is a linear predictor: two classes have one, and more have more.

The loss can be too flat in some direction for descent to finish, as when the classes are all but
separated. Newton's method then takes over. It is descent on terms that are decorrelated by the
Hessian at each step, and it also finds out whether there is an optimum at all.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.

>>> from ...reference.logistic import Logistic
>>> from ..design.terms import linear_terms
>>> data = Data(X=[[1.0, 2.0, 3.0, 4.0]], Y=[[0.0, 0.0, 1.0, 1.0]], w=None, n=4)
>>> model = GLM(linear_terms(1, intercept=True), Logistic())
>>> settings = DescentSettings(rate=None, tol=1e-9, eps=None, max_iter=1000)
>>> found = descended(data, model, 1.0, settings)
>>> [round(c, 9) for c in found.optimum.fit.predictor.coefficients[0]], found.decorrelated
([-2.395714875, 0.95828595], False)
"""

from __future__ import annotations

import math

from ..core.algebra import matrix_of_entries, product, weighted_sum
from ..core.columns import full_ranges, transpose
from ..core.records import Data, Matrix, Record
from ..design.basis import scaled_basis
from ..design.coefficients import penalty_matrix, scaled_penalties
from ..design.loops import DoubleDouble, design_times, moments
from ..design.moments import terms_as_columns
from ..glm.newton import summing_to_zero
from ..glm.problem import GLM, Optimum
from ..glm.solver import optimum, tall_solver
from ..glm.sparse_newton import sparse_fit
from ..linear.covariance import Covariance
from ..linear.least_norm import fit_of
from ..linear.normal_equation import normal_equation
from ..linear.wide import dual_problem, is_wide
from ..penalised.penalty import FORBIDDEN
from .log_loss import LogLoss, greatest_information
from .run import DescentSettings, Run, minimise
from .standardising import standardising

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..design.basis import Basis


class LogisticDescent(Record):
    """A logistic fit, and how gradient descent got there."""

    optimum: Optimum
    run: Run | None  # None if Newton's method took over.
    decorrelated: bool  # Whether the columns were mixed, as well as centred and scaled.


class TooFlat(Exception):
    """The loss is so flat in some direction that descent would not finish."""


def descended(data: Data, model: GLM, gamma: float, settings: DescentSettings) -> LogisticDescent:
    """The optimum of a classifier, by gradient descent wherever that can finish.

    With more terms than rows and no L1 penalty, the coefficients lie in the span of the rows. The
    dual problem is the same fit in an orthonormal basis of that span. It is used unless its answer
    loses digits on the way back.
    """
    # The rate rests on a bound on the Hessian, which is known only for the logit link.
    if not model.family.is_canonical:
        return by_newton(optimum(data, model, gamma))
    if model.is_l1 and gamma:
        return under_l1(data, model, gamma, settings)
    if is_wide(data, model.terms):
        dual = dual_problem(data, model.terms, model.deviations if gamma else ())
        narrow_model = model.replace(terms=dual.terms, deviations=[])
        narrow = under_l2(dual.data, narrow_model, gamma, settings)
        if dual.keeps_digits(narrow.optimum.fit):
            fit = dual.widened(narrow.optimum.fit, penalised=gamma > 0)
            widened = Optimum(fit, narrow.optimum.history)
            return LogisticDescent(widened, narrow.run, decorrelated=True)
    return under_l2(data, model, gamma, settings)


def by_newton(found: Optimum) -> LogisticDescent:
    """The result of a fit in which Newton's method took over, and found this optimum."""
    return LogisticDescent(found, run=None, decorrelated=True)


def under_l2(data: Data, model: GLM, gamma: float, settings: DescentSettings) -> LogisticDescent:
    """The fit under an L2 penalty, or under none if gamma is 0."""

    def newtons_optimum() -> Optimum:
        solve = tall_solver(data, model, gamma)  # On these columns, with no dual problem.
        return solve(gamma, model.family)

    def on_flat() -> None:
        if settings.rate is None:
            raise TooFlat
        if not gamma:  # A given rate is kept to. But this raises an error if there is no optimum.
            newtons_optimum()

    family = model.family
    features = data.without_targets()
    ridge = model.penalty(gamma).l2
    # At even odds the Hessian is information·ZᵀWZ + P, where W holds the weights and P the penalty.
    # Divided by the information, that is the matrix of a ridge regression.
    information = greatest_information(family)
    equation = normal_equation(features, model.terms, [x / information for x in ridge])
    basis = equation.basis  # How the columns of Z are made from the features.
    B, decorrelated = standardising(equation, data.total_weight())
    P = product(transpose(B), product(penalty_matrix(basis, ridge), B)) if ridge else []
    standardised = data.replace(X=design_times(features, basis, B))
    problem = LogLoss(standardised, family, P=P, l1=[], on_flat=on_flat)
    try:
        run = minimise(problem, settings)
    except TooFlat:
        return by_newton(newtons_optimum())

    coefficients = DoubleDouble.of(
        [weighted_sum(theta, B) for theta in problem.by_class(run.theta)]
    )
    if family.score_count > 1:
        coefficients = summing_to_zero(coefficients)  # θ held the differences from class 0.

    def covariance() -> Covariance:
        root = problem.inverted_hessian(run.theta).root  # F, where F·Fᵀ is the inverse Hessian.
        each = ([weighted_sum(own, B) for own in problem.by_class(v)] for v in root)
        return Covariance(basis, [[x for own in v for x in own] for v in each], equation.null)

    history = [final_objective(run, data)]
    found = Optimum(fit_of(equation, coefficients), history, None if ridge else covariance)
    return LogisticDescent(found, run, decorrelated)


def under_l1(data: Data, model: GLM, gamma: float, settings: DescentSettings) -> LogisticDescent:
    """The fit under an L1 penalty. That is on each term alone, so the columns cannot be mixed."""

    def on_flat() -> None:
        if settings.rate is None:  # A given rate is kept to.
            raise TooFlat

    features, terms = terms_as_columns(
        data.without_targets(), model.terms
    )  # A column for each term.
    basis = scaled_basis(terms, full_ranges(features))  # Z has each column within [-1, 1].
    B = standardising_each(features, basis)
    l1_on_Z = scaled_penalties(basis, model.penalty(gamma).l1, power=1)
    # A penalty of FORBIDDEN keeps its coefficient at 0 as surely as a greater, and cannot overflow.
    l1 = [min(penalty * B[j][j], FORBIDDEN) for j, penalty in enumerate(l1_on_Z)]
    standardised = data.replace(X=design_times(features, basis, B))
    problem = LogLoss(standardised, model.family, P=[], l1=l1, on_flat=on_flat)
    try:
        run = minimise(problem, settings)
    except TooFlat:
        return by_newton(optimum(data, model, gamma))

    coefficients = [weighted_sum(theta, B) for theta in problem.by_class(run.theta)]
    fit = sparse_fit(basis, coefficients, None, model.terms)
    return LogisticDescent(Optimum(fit, [final_objective(run, data)]), run, decorrelated=False)


def standardising_each(features: Data, basis: Basis) -> Matrix:
    """The B that standardises each column of Z alone. It centres them only beside an intercept."""
    terms = basis.terms
    n = features.total_weight()
    totals, squares = moments(features, basis)
    entries = []
    for j, (total, square) in enumerate(zip(totals, squares)):
        mean = total / n if terms.intercept and j > 0 else 0.0
        sd = math.sqrt(max(square / n - mean * mean, 0.0))
        scale = 1 / sd if sd else 1.0
        entries += [(0, j, -mean * scale), (j, j, scale)]
    return matrix_of_entries(terms.column_count, terms.column_count, entries)


def final_objective(run: Run, data: Data) -> float:
    """The penalised loss at the end of the run, as a sum over the rows and not as their mean."""
    _, mean_loss = run.history[-1]
    return mean_loss * data.total_weight()
