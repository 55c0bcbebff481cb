"""A generalised linear model on tall data or wide, and the path of its penalty.

Under an L2 penalty, or none, wide data have a dual problem. Under an L1 penalty few of their terms
are ever in the model. So a few are fitted, and then joined by those others whose gradient shows
that they would leave zero, until there are none.

>>> from .likelihood import BINOMIAL
>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0]], [[0.0, 0.0, 1.0, 1.0]], None, 4)
>>> model = GLM(plain_terms(1, True), BINOMIAL, False, [], Limits(1e-9, 99))
>>> [round(c, 9) for c in optimum(data, model, 1.0).fit.predictor.coefficients[0]]
[-2.395714875, 0.95828595]
"""

from __future__ import annotations

import math
from operator import sub

from .algebra import as_rows
from .basis import identity_basis, scaled_basis
from .coefficients import Predictor, predict, scaled_penalties
from .columns import ranges, select
from .design import design
from .kernels import side_by_side
from .lasso import Penalty
from .likelihood import Family, likelihood, null_fit, totals_of
from .moments import as_plain, column_moments, squared_deviations
from .newton import Limits, Newton, Optimum
from .records import Data, Matrix, Record, Vector
from .sparse_newton import SparseNewton, sparse_fit
from .terms import Terms, plain_terms
from .tuning import Trial, assign_folds, best, descending, training_rows, trial
from .wide import dual_problem, is_wide

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Solver = Callable[[float], Optimum]

PER_DECADE = 3
#: Along the path: the last step of Newton's method then leaves about the square of it.
PATH_TOLERANCE = 1e-3


class GLM(Record):
    terms: Terms
    family: Family
    l1: bool
    deviations: Vector  # Of the terms, if the penalty is on their standardised coefficients.
    limits: Limits

    def penalty(self, gamma: float) -> Penalty:
        if not gamma:
            return Penalty([], [], False)
        sizes = self.deviations or [1.0] * len(self.terms.products)
        l1, l2 = (sizes, []) if self.l1 else ([], squared_deviations(sizes))
        return Penalty(l1, l2, False).times(gamma)


def optimum(data: Data, model: GLM, gamma: float) -> Optimum:
    return solver(data, model, gamma)(gamma)


def solver(data: Data, model: GLM, first: float) -> Solver:
    """A function from gamma to the optimum. Each call starts from the answer to the last."""
    if not is_wide(data, model.terms):
        return tall_solver(data, model, first)
    if model.l1 and first:
        return WorkingSet(data, model).optimum
    dual = dual_problem(data, model.terms, model.deviations if first else ())
    narrow = tall_solver(dual.data, model.replace(terms=dual.terms, deviations=[]), first)

    def widened(gamma: float) -> Optimum:
        fit, history, _ = narrow(gamma)
        if not dual.holds(fit):
            return tall_solver(data, model, gamma)(gamma)
        return Optimum(dual.widened(fit, gamma > 0), history, None)

    return widened


def tall_solver(data: Data, model: GLM, first: float) -> Solver:
    kind = SparseNewton if model.l1 and first else Newton
    method = kind(data, model.terms, model.family, model.penalty(first), model.limits)

    def at(gamma: float) -> Optimum:
        if model.penalty(gamma) != method.penalty:
            method.set_penalty(model.penalty(gamma))
        return method.minimise()

    return at


class WorkingSet:
    """Newton's method under an L1 penalty, on the terms that matter so far."""

    def __init__(self, data: Data, model: GLM) -> None:
        plain, self.terms = as_plain(data, model.terms)
        self.model, self.family, features = model, model.family, plain.replace(Y=[])
        self.basis = scaled_basis(self.terms, ranges(features, 1))
        self.Z, self.data = design(features, self.basis, False), data
        self.rows = as_rows(self.Z, data.Y).replace(w=data.w)
        classes = 1 if self.family.scores == 1 else self.family.scores + 1
        self.C = [[0.0] * self.terms.size for _ in range(classes)]
        if self.terms.intercept:
            for c, intercept in zip(self.C[classes > 1 :], null_fit(data, self.family)[0]):
                c[0] = intercept

    def slopes(self) -> tuple[float, list[float]]:
        """The loss; and for each column its steepest slope, of any class."""
        C, p = self.C, self.terms.size
        theta = C[0] if len(C) == 1 else [x for c in C[1:] for x in map(sub, c, C[0])]
        loss, gradient, _ = likelihood(self.rows, self.basis, self.family, theta, [], False)
        if len(C) == 1:
            return loss, list(map(abs, gradient))
        each = zip(*(gradient[k : k + p] for k in range(0, len(gradient), p)))
        return loss, [max(abs(sum(g)), *map(abs, g)) for g in each]

    def optimum(self, gamma: float) -> Optimum:
        first, history, tried = int(self.terms.intercept), [], set[int]()
        l1 = scaled_penalties(self.basis, self.model.penalty(gamma).l1, 1)
        while True:
            loss, slopes = self.slopes()
            excess = [(l1[j] - g, j) for j, g in enumerate(slopes) if g > l1[j] * (1 + 1e-9)]
            entering = [j for _, j in sorted(excess) if j >= first and j not in tried]
            active = {j for c in self.C for j, x in enumerate(c) if x and j >= first}
            if not entering and (tried or not active):
                break
            # Doubling their number each time soon has them all.
            tried = active.union(entering[: max(len(active), 20)])
            history += self.refit(sorted(tried), l1)
        return Optimum(
            sparse_fit(self.basis, self.C, None, self.model.terms), history or [loss], None
        )

    def refit(self, columns: list[int], l1: Vector) -> list[float]:
        """Fit these columns alone, from their present coefficients. Returns the history."""
        intercept, data = self.terms.intercept, self.data.replace(X=[self.Z[j] for j in columns])
        penalty = Penalty([l1[j] for j in columns], [], False)
        terms = plain_terms(len(columns), intercept)
        method = SparseNewton(data, terms, self.family, penalty, self.model.limits)
        places = [0] * intercept + columns
        method.start_from([[c[j] for j in places] for c in self.C])
        best = method.minimise()
        for c, found in zip(self.C, best.fit.predictor.coefficients):
            for j, value in zip(places, found[not intercept :]):
                c[j] = value
        return best.history


def total_loss(data: Data, family: Family, scores: Matrix) -> float:
    """Σ wᵢ·lossᵢ, given the score of each row; or for more than two classes, one for each."""
    count = len(scores)
    differences = [float(j == k) - (j == 0) for k in range(1, count) for j in range(count)]
    rows, theta = data.replace(X=scores), differences or [1.0]
    return likelihood(rows, identity_basis(count), family, theta, [], False)[0]


def saturated(data: Data, family: Family) -> float:
    """The least loss that any model could have. The deviance is twice the loss above it."""
    return totals_of(data).saturated_loss if family.poisson else 0.0


def deviance(data: Data, family: Family, f: Predictor) -> float:
    """Twice the loss above the saturated model's. It is infinite if a mean count overflows."""
    loss = total_loss(data, family, predict(f, data.X, data.n))
    return math.inf if math.isnan(loss) else max(2 * (loss - saturated(data, family)), 0.0)


def strength_range(data: Data, model: GLM) -> tuple[float, float]:
    """A gamma that flattens the fit; and one that is slight even for the term in the least units.

    A term's curvature is its variance times that of y, for each row. Its slope at zero is at most
    the product of their deviations. A slight penalty is a tenth of what one row would give.
    """
    terms, weight = model.terms, data.total()
    _, means, deviations = column_moments(data.replace(Y=data.Y[:1]), terms)
    y_size = math.hypot(deviations[-1], means[-1] * (not terms.intercept))
    noise = math.sqrt(means[-1]) if model.family.poisson else 0.5  # The deviation of one y.
    sizes = deviations[:-1] if terms.intercept else list(map(math.hypot, means, deviations))[:-1]
    sizes = [
        x / unit for x, unit in zip(sizes, model.deviations or [1.0] * len(sizes)) if x and unit
    ]
    if not sizes:
        return 1.0, 1.0
    row = weight / data.n
    if model.l1:
        slope = max(y_size, 1e-3 * noise) if model.family.poisson else 0.5
        return weight * slope * max(sizes), 0.1 * row * noise * min(sizes)
    largest, least = noise * max(sizes), noise * min(sizes)
    return 30 * weight * largest * largest, 0.1 * row * least * least


def tuned(data: Data, model: GLM) -> tuple[float, list[Trial]]:
    """The gamma with the least held-out deviance, and the path."""
    first, slight = strength_range(data, model)
    quick = model.replace(limits=model.limits.replace(tol=max(model.limits.tol, PATH_TOLERANCE)))
    folds = assign_folds(data)
    held_out = [select(data, rows) for rows in folds]
    training = [select(data, training_rows(folds, k)) for k in range(len(folds))]
    # Each fold has the same penalty for each unit of weight as all the rows have.
    shares = [rows.total() / data.total() for rows in training]
    solvers = [solver(rows, quick, first * share) for rows, share in zip(training, shares)]
    on_all, weights = solver(data, quick, first), [rows.total() for rows in held_out]
    path: list[Trial] = []
    cost = data.n * min(model.terms.size, data.n) ** 2 / 30
    for gamma in descending("gamma", first, PER_DECADE):
        jobs = [(at, gamma * share) for at, share in zip([*solvers, on_all], [*shares, 1.0])]
        *fits, whole = side_by_side(lambda job: job[0](job[1]).fit.predictor, jobs, cost)
        losses = [deviance(rows, model.family, f) for rows, f in zip(held_out, fits)]
        path.append(trial(gamma, [c[1:] for c in whole.coefficients], losses, weights))
        if is_finished(path, gamma <= slight):
            break
    return best(path).strength, path


def is_finished(path: list[Trial], slight: bool) -> bool:
    """Whether the fit has clearly begun to overfit, or else gains next to nothing any more."""
    errors = [each.error for each in path]
    if len(errors) <= PER_DECADE:
        return False
    overfits = errors[-1] > max(1.5 * min(errors), errors[0])
    return overfits or (slight and errors[-1 - PER_DECADE] - errors[-1] <= 1e-3 * errors[0])
