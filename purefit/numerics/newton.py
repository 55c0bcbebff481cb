"""`reference.newton` for every family and penalty, in a basis that keeps its Hessian sound.

Each step minimises the quadratic model of the loss, plus the penalty. With an L2 penalty or none,
that is least squares, and Gauss-Jordan gives the step. With an L1 penalty it is a lasso on the
triangle of the Hessian. That penalty is on the coefficients c of the plain terms, of every class,
so these are then carried along behind θ.

>>> from .likelihood import BINOMIAL
>>> from .terms import plain_terms
>>> data = Data([[0.0, 0.0, 1.0, 1.0, 1.0]], [[0.0, 1.0, 0.0, 1.0, 1.0]], None, 5)
>>> method = Newton(data, plain_terms(1, True), BINOMIAL, Penalty([], [], False), Limits(1e-9, 99))
>>> round(math.exp(method.minimise().fit.predictor.coefficients[0][1]), 12)  # The odds ratio.
2.0
"""

from __future__ import annotations

import math
from operator import mul

from ..reference.arithmetic import dot
from ..reference.errors import ConvergenceError
from ..reference.newton import newton
from .active_set import Problem
from .algebra import matrix_sum, scaled_columns, weighted_sum
from .basis import Basis, Replacement, after_replacements, scaled_basis, unit_basis
from .coefficients import Fit, scaled_penalties
from .columns import ranges, select
from .dependence import rounding_noise
from .design import Precise
from .elimination import RESOLUTION, Elimination, check_size, gauss_jordan
from .inference import Covariance
from .kernels import watched
from .lasso import (
    Penalty,
    cancels,
    coefficients_that_fit,
    dependence_noise,
    in_basis,
    in_terms,
    minima,
    plain_columns,
    sparse_predictor,
    unreplaced_columns,
)
from .least_norm import fit_of
from .likelihood import Family, likelihood, totals_of
from .normal_equation import (
    MOST_INFLATION,
    Equation,
    needed_replacements,
    orthogonalised,
    summed,
)
from .objective import Objective
from .records import Data, Floats, Matrix, Record, Vector
from .separation import check_direction
from .terms import Terms, plain_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reference.newton import Derivatives

#: Some 10 steps are usual; and one for each e-fold by which the classes are nearly separated.
MOST_STEPS = 1000
#: Steps need fewer digits than standard errors do, since each makes up for the one before.
MOST_INFLATION_OF_STEPS = 1e10
#: From this many rows on, and 30 in it for each unknown, a sample's optimum halves the steps.
MANY_ROWS, SAMPLE_STEP = 8000, 16


class Limits(Record):
    tol: float
    max_iter: int


class Optimum(Record):
    fit: Fit  # With one score for two classes or counts, and else one for each class.
    history: list[float]  # The objective before each step, and at the end.
    covariance: Covariance | None  # For one score and no penalty.


class Newton:
    """Each call of `minimise` starts where the last one ended."""

    def __init__(
        self, data: Data, terms: Terms, family: Family, penalty: Penalty, limits: Limits
    ) -> None:
        check_size(terms.size * family.scores)
        self.data, self.terms, self.family, self.limits = data, terms, family, limits
        self.penalty, self.size = penalty, terms.size * family.scores
        self.inference = family.scores == 1 and not (penalty.l1 or penalty.l2)
        self.most_inflation = MOST_INFLATION if self.inference else MOST_INFLATION_OF_STEPS
        self.extent = ranges(data.replace(Y=[]), 1)
        if not self.start_from_sample():
            self.start_afresh(data)

    def start_afresh(self, data: Data) -> None:
        """Find the dependent columns and a good basis, and fit the intercept alone."""
        features, ridge, p = data.replace(Y=[]), self.penalty.l2, self.terms.size
        basis = scaled_basis(self.terms, self.extent, ridge)
        sums = summed([features], basis)
        noise = rounding_noise(basis, list(map(math.sqrt, sums.squares)), not ridge)
        self.equation: Equation = orthogonalised(
            [features], self.extent, ridge, basis, sums, noise, self.most_inflation
        )
        self.objective = Objective(data, self.equation.basis, self.family, ridge)
        intercepts = null_fit(data, self.family)[0] if self.terms.intercept else []
        starts = [[x] + [0.0] * (p - 1) for x in intercepts] or [[0.0] * p] * self.family.scores
        self.point: Vector = [x for start in starts for x in start]
        if self.penalty.l1:
            self.point = [*self.point, *[0.0] * p * (self.family.scores > 1), *self.point]

    def start_from_sample(self) -> bool:
        """Start from the optimum of every 16th row, unless they misrepresent the rest."""
        data, limits = self.data, self.limits
        if data.n < max(MANY_ROWS, 30 * SAMPLE_STEP * self.size):
            return False
        sample = select(data, range(0, data.n, SAMPLE_STEP))
        sample = sample.replace(w=weighted_sum([SAMPLE_STEP], [sample.weights()]))
        self.limits = Limits(1e-2, 12)  # Sampling leaves a greater error than that.
        try:
            self.start_afresh(sample)
            if self.equation.null or self.equation.basis.replacements:
                return False
            loss = self.iterate()[-1]
        except ValueError:  # The sample may have missed a rare class, or a rare feature.
            return False
        finally:
            self.limits = limits
        if self.objective.basis.replacements or type(self.objective) is not Objective:
            return False
        self.objective = Objective(data, self.objective.basis, self.family, self.penalty.l2)
        self.known = self.point, self.at(self.point)
        return self.known[1][0] <= loss + abs(loss) / 2

    known: tuple[Vector, Derivatives] | None = None

    def start_from(self, C: Matrix) -> None:
        """Start from these coefficients of plain terms, in the units of the data."""
        basis, first = self.objective.basis, self.terms.intercept
        c, at_shift = [], [own[0] + dot(own[1:], basis.shift) if first else 0.0 for own in C]
        for own, value in zip(C, at_shift):
            c += [value - at_shift[0] * (len(C) > 1)] * first
            c += [value / scale for value, scale in zip(own[first:], basis.scale)]
        self.point, self.known = [*self.theta_of(c), *c], None

    def set_penalty(self, penalty: Penalty) -> None:
        self.penalty, self.known = penalty, None
        if penalty.l2:
            self.objective = self.objective.with_ridge(penalty.l2)

    def minimise(self) -> Optimum:
        history, covariance = self.iterate(), None
        if self.inference:
            root = self.last.elimination.kept_root()
            covariance = Covariance(self.objective.basis, root, self.equation.null)
        return Optimum(self.fit(), history, covariance)

    def iterate(self) -> list[float]:
        """Move `point` to the optimum. Returns the history of the objective."""
        self.history: list[float] = []
        self.l1 = self.l1_of_each()
        turns = iter(watched(range(self.limits.max_iter), 0.95, 4))
        while True:
            self.before: Step | None = None
            self.replacements: list[Replacement] = []
            for point in newton(self.at, self.step, self.has_arrived, self.point):
                self.point = point
                if not self.arrived and next(turns, None) is None:
                    raise ConvergenceError(
                        f"Newton's method did not reach the optimum in {self.limits.max_iter} "
                        "steps: raise max_iter (--max-iter), tol or gamma (--gamma)"
                    )
            if not self.replacements:
                return self.history
            theta = after_replacements(self.point[: self.size], self.replacements)
            self.point = [*theta, *self.point[self.size :]]
            if next(turns, None) is None:
                raise ConvergenceError("the Hessian stays singular: raise gamma (--gamma)")

    def at(self, point: Vector) -> Derivatives:
        if self.known and self.known[0] is point:
            return self.known[1]
        if not self.l1_of_each():
            return self.objective(point)
        value, gradient, equation = self.objective(point[: self.size])
        return value + self.l1_norm(point), gradient, equation

    def l1_of_each(self) -> list[float]:
        """The L1 penalty on each entry of c."""
        if not self.penalty.l1:
            return []
        l1 = [min(x, 1e250) for x in scaled_penalties(self.objective.basis, self.penalty.l1, 1)]
        if self.family.scores == 1:
            return l1
        # Only the differences of the intercepts count, so that of class 0 is held at 0.
        return [1e250] * self.terms.intercept + (l1 * (self.family.scores + 1))[
            self.terms.intercept :
        ]

    def l1_norm(self, point: Vector) -> float:
        return dot(self.l1_of_each(), list(map(abs, point[self.size :])))

    def step(self, point: Vector, here: Derivatives) -> Vector:
        """The step to the minimum of the quadratic model; or none, if the basis must change."""
        value, gradient, equation = here
        if not math.isfinite(value):
            raise ConvergenceError(
                "the likelihood overflows: change the units of y or the exposure"
            )
        dependent = [0.0 if pivot else math.inf for pivot in self.equation.elimination.pivots]
        done = gauss_jordan(equation, dependent * self.family.scores, RESOLUTION)
        replacements = needed_replacements(done, self.most_inflation)
        if replacements and (better := self.objective.replaced(replacements)):
            self.objective, self.replacements, self.known = better, replacements, None
            return [0.0] * len(point)
        step = self.lasso_step(point, done) if self.penalty.l1 else done.solutions[0]
        self.last = Step(done, value, dot(gradient, step), length(step, done))
        self.history.append(value)
        return step

    def lasso_step(self, point: Vector, done: Elimination) -> Vector:
        size, objective = self.size, self.objective
        theta, c, R = point[:size], point[size:], done.triangle[:size]
        basis, zeros = objective.basis, [0.0] * len(c)
        shifted = [unreplaced_columns(block, basis) for block in objective.columns_by_score(R)]
        if self.family.scores > 1:  # Raising the score of class 0 lowers all the differences.
            first = scaled_columns(shifted[0], [-1.0] * self.terms.size)
            for block in shifted[1:]:
                first = matrix_sum(first, -1.0, block)
            shifted.insert(0, first)
        blocks = [plain_columns(block, basis.unreplaced()) for block in shifted]
        M = blocks[0] if len(blocks) == 1 else [column for block in blocks for column in block]
        noise = zeros
        if len(c) > size or not all(done.pivots):
            noise = [x for block in shifted for x in dependence_noise(block)]
        y = [a + b for a, b in zip(weighted_sum(theta, R), done.triangle[size])]
        problem = Problem(M, y, self.l1, zeros, zeros, noise)
        found = minima(problem, [1.0], [0.0], c)
        new_c = list(found.C[0])
        guess = self.theta_of(new_c) if not all(done.pivots) else []
        new = [*coefficients_that_fit(done, guess, found.fitted[0]), *new_c]
        return [a - b for a, b in zip(new, point)]

    def classes_of(self, c: Vector) -> Floats:
        p = self.terms.size
        return [list(c[k : k + p]) for k in range(0, len(c), p)]

    def theta_of(self, c: Vector) -> list[float]:
        each = self.classes_of(c)
        if self.family.scores > 1:
            each = [[a - b for a, b in zip(own, each[0])] for own in each[1:]]
        return self.objective.from_scores([in_basis(self.objective.basis, own) for own in each])

    def has_arrived(self, point: Vector, step: Vector) -> bool:
        """Whether this step ends within `tol` of the optimum.

        A small step is no proof: a row that is far on its own side holds the steps back until its
        weight has faded. So the Hessian must have settled as well. The error after the step is
        then its length, times the share by which the Hessian changes along it.
        """
        self.arrived = True
        if self.replacements:
            return True
        now, before, theta = self.last, self.before, point[: self.size]
        self.before, self.arrived = now, False
        if before is None:
            self.arrived = not now.length
        else:
            pivots = zip(now.elimination.pivots, before.elimination.pivots)
            drift = max((abs(a - b) / max(a, b) for a, b in pivots if a or b), default=0.0)
            # Scores are about 1, so an optimum below a thousandth has no size of its own.
            whole = max(length(theta, now.elimination), 1e-3 * now.elimination.diagonal[0] ** 0.5)
            change = now.length * max(drift / before.length, 1 / whole) if now.length else 0.0
            # Standard errors need the Hessian at the optimum itself.
            left = now.length * (10 if self.inference else min(1e4 * change, 1.0))
            self.arrived = drift < 0.1 and left <= self.limits.tol * whole
            if drift > 0.3 and len(self.history) > 5 and not (self.penalty.l1 or self.penalty.l2):
                check_direction(self.objective, step)
                check_direction(self.objective, theta)
        if self.arrived:
            self.history.append(now.value + (0.0 if self.penalty.l1 else now.slope / 2))
        return self.arrived

    def fit(self) -> Fit:
        basis, scores = self.objective.basis, self.objective.by_score(self.point[: self.size])
        if self.family.scores > 1:
            scores = summing_to_zero([[0.0] * self.terms.size, *scores])
        if not self.penalty.l1:
            return fit_of(self.equation.replace(basis=basis), Precise.of(scores))
        C, lengths = self.classes_of(self.point[self.size :]), self.equation.lengths
        exact = any(cancels(basis, lengths, c, lengths[0]) for c in C)
        return sparse_fit(basis, C, Precise.of(scores) if exact else None, self.terms)


class Step(Record):
    elimination: Elimination  # Of the Hessian.
    value: float  # Of the objective before the step,
    slope: float  # and its derivative along the step.
    length: float


def length(vector: Vector, done: Elimination) -> float:
    """With each entry measured by its effect on the scores."""
    return math.sqrt(dot(list(map(mul, vector, vector)), done.diagonal))


def summing_to_zero(vectors: Matrix) -> Floats:
    means = [math.fsum(each) / len(vectors) for each in zip(*vectors)]
    return [[x - mean for x, mean in zip(vector, means)] for vector in vectors]


def sparse_fit(basis: Basis, C: Matrix, exact: Precise | None, terms: Terms) -> Fit:
    """The fit for the coefficients of each class under an L1 penalty: see `sparse_predictor`.

    Adding the same to every class changes no probability, and the L1 norm is least when the median
    of a term's coefficients is 0. Of two medians, take the one that more classes share. The
    intercepts sum to zero, as scikit-learn reports them.
    """
    if len(C) > 1:
        middles = [sorted(each)[(len(C) - 1) // 2 : len(C) // 2 + 1] for each in zip(*C)]
        medians = [max(pair, key=each.count) for pair, each in zip(middles, zip(*C))]
        C = [[x - median for x, median in zip(c, medians)] for c in C]
    f = in_terms(sparse_predictor(basis, C, exact), terms)
    if len(C) > 1 and terms.intercept:
        mean = math.fsum(c[0] for c in f.coefficients) / len(C)
        b, C = ([[row[0] - mean, *row[1:]] for row in rows] for rows in (f.b, f.coefficients))
        f = f.replace(b=b, coefficients=C)
    return Fit(f, len(terms.products), [])


def null_fit(data: Data, family: Family) -> tuple[list[float], float]:
    """The intercept of each score, and the loss, of the best model without terms."""
    if family.counts:
        totals = totals_of(data)
        if not totals.counts:
            raise ConvergenceError("all counts are 0")
        intercept = math.log(totals.counts) - math.log(totals.exposure)
        return [intercept], totals.counts * (1 - intercept) - totals.offsets
    # At 0, the gradient is each class's equal share of the weight, less its real share.
    constant, zero = unit_basis(plain_terms(0, True)), [0.0] * family.scores
    gradient, weight = (
        likelihood(data.replace(X=[]), constant, family, zero, [], False)[1],
        data.total(),
    )
    shares = [1 / (family.scores + 1) - slope / weight for slope in gradient]
    shares = [max(share, 1e-15) for share in (1 - math.fsum(shares), *shares)]
    logs = list(map(math.log, shares))
    return [log - logs[0] for log in logs[1:]], -weight * dot(shares, logs)
