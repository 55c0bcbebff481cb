"""`reference.newton` for every family and penalty, in a basis that keeps its Hessian sound.

Each step minimises the quadratic model of the loss, plus the penalty. With an L2 penalty or none,
that is least squares, and Gauss-Jordan gives the step. With an L1 penalty it is a lasso: see
`sparse_newton`.

>>> from .likelihood import BINOMIAL
>>> from .terms import plain_terms
>>> data = Data([[0.0, 0.0, 1.0, 1.0, 1.0]], [[0.0, 1.0, 0.0, 1.0, 1.0]], None, 5)
>>> method = Newton(data, plain_terms(1, True), BINOMIAL, Penalty([], [], False), Limits(1e-9, 99))
>>> round(math.exp(method.minimise().fit.predictor.coefficients[0][1]), 12)  # The odds ratio.
2.0
"""

from __future__ import annotations

import math

from ..reference.arithmetic import dot, multiply
from ..reference.errors import ConvergenceError
from ..reference.newton import newton
from .algebra import matrix_sum, weighted_sum
from .basis import Replacement, scaled_basis
from .coefficients import Fit
from .columns import ranges, select
from .design import Precise
from .double_double import add
from .elimination import RESOLUTION, Elimination, check_size, gauss_jordan
from .inference import Covariance
from .kernels import watched
from .lasso import MOST_MISS, MOST_RESTARTS, Penalty
from .least_norm import fit_of
from .likelihood import Family, null_fit
from .normal_equation import MOST_INFLATION, equation_in, needed_replacements
from .objective import Objective, with_penalty
from .records import Data, Matrix, Record, Vector
from .replacements import after_replacements
from .separation import check_direction, search_direction
from .terms import Terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reference.newton import Derivatives

#: Some 10 steps are usual; and one for each e-fold by which the classes are nearly separated.
MOST_STEPS = 5000
#: Steps need fewer digits than standard errors do, since each makes up for the one before.
MOST_INFLATION_OF_STEPS = 1e10
#: The optimum of every 8th row, or of fewer, is a start that saves a third of the steps. But only
#: if that sample has this many rows, and 30 for each unknown.
SAMPLE_STEP, LEAST_SAMPLE = 8, 1200
#: The drift of the Hessian is the greatest relative change of a pivot in one step. Near an optimum
#: it falls to 0. Along a direction that separates the classes, weights fade by e in each step,
#: which is a drift of 0.46. The first few steps drift that much in any fit.
SETTLED, FADING, FIRST_STEPS = 0.05, 0.2, 5
#: If weights still fade after this many steps, a direction that separates is sought outright.
SEARCH_AFTER = 20
#: The steps have stalled if so many in a row lower the objective by less than this share of it,
#: and no weight is fading. They may be wandering along a valley of optima, or be mere rounding.
MOST_IDLE, FLAT = 20, 1e-14
#: A fit that takes more steps than this is checked on the rows.
USUAL_STEPS = 20
#: Rounding alone can keep that check from `tol` by this factor, however often it starts again.
TOLERATED = 10
#: Scores are about 1, so `tol` is relative to at least this much.
LEAST_SCORE = 1e-3
#: The error that a step leaves is only estimated, and is given four digits to spare.
MARGIN = 1e4

BEYOND_FLOATS = (
    "floating point cannot find the optimum, as the terms are too alike, or some rows or a class "
    "too far from the others: use standardize=True (--standardize), a larger gamma (--gamma), or "
    'in place of L1 penalty="l2" (--penalty l2)'
)


class Limits(Record):
    tol: float
    max_iter: int


#: A sample's optimum is only near the true one, so any step with a settled Hessian is close enough.
#: A sample that needs many steps is nearly separated, and misleads.
LIMITS_OF_SAMPLE = Limits(1e3, 12)


class Optimum(Record):
    fit: Fit  # With one score for two classes or counts, and else one for each class.
    history: list[float]  # The objective before each step, and at the end.
    covariance: Covariance | None  # For one score and no penalty.


class Step(Record):
    elimination: Elimination  # Of the Hessian.
    length: float  # With each entry of θ measured by its effect on the scores.
    predicted: float  # The objective after it, by the quadratic model.


class Newton:
    """Each call of `minimise` starts from `point`, where the last one ended.

    The loop is `reference.newton`, which calls three methods: `at` for the derivatives, `step`, and
    `has_arrived`. `step` notes each Hessian in `steps`, where `has_arrived` compares the last two.
    If a Hessian has lost too many digits, `step` moves the objective to a better basis, notes the
    `replacements` and returns zero. That ends the loop, and `iterate` starts it again.
    """

    def __init__(
        self, data: Data, terms: Terms, family: Family, penalty: Penalty, limits: Limits
    ) -> None:
        check_size(terms.size * family.scores)
        self.terms, self.family, self.limits = terms, family, limits
        self.size, self.penalised = terms.size * family.scores, bool(penalty.l1 or penalty.l2)
        self.inference = family.scores == 1 and not self.penalised
        # An L2 penalty on powers ties the θ together, so its gradient cancels by the inflation too.
        is_strict = self.inference or (penalty.l2 and not terms.linear)
        self.most_inflation = MOST_INFLATION if is_strict else MOST_INFLATION_OF_STEPS
        self.penalty, self.extent = penalty, ranges(data.replace(Y=[]), 1)
        self.known: tuple[Vector, Derivatives] | None = None  # The last that `at` gave.
        self.in_doubt = False  # Whether the steps have shown that they cannot be trusted.
        if not self.start_from_sample(data):
            self.in_doubt = False
            self.start_afresh(data)

    def start_afresh(self, data: Data) -> None:
        """Find the dependent columns and a good basis, and fit the intercept alone."""
        ridge, p = self.penalty.l2, self.terms.size
        basis = scaled_basis(self.terms, self.extent, ridge)
        features = data.replace(Y=[])
        self.equation = equation_in(basis, features, self.extent, ridge, self.most_inflation)
        self.aliasing = self.equation.elimination.same_aliasing() * self.family.scores
        self.objective = Objective(data, self.equation.basis, self.family, ridge)
        theta = [0.0] * self.size
        if self.terms.intercept:
            theta[::p] = null_fit(data, self.family)[0]
        self.point: Vector = theta
        self.known = None

    def start_from_sample(self, data: Data) -> bool:
        """Start from the optimum of a sample of the rows, unless it misrepresents the rest."""
        wanted = max(LEAST_SAMPLE, 30 * self.size)
        if data.n < SAMPLE_STEP * wanted:
            return False
        step = min(data.n // wanted, 4 * SAMPLE_STEP)
        sample, limits = select(data, range(0, data.n, step)), self.limits
        sample = sample.replace(w=weighted_sum([step], [sample.weights()]))
        self.limits = LIMITS_OF_SAMPLE
        try:
            self.start_afresh(sample)
            start = self.objective
            value = self.iterate()[-1]
        except ValueError:  # The sample may have missed a rare class, or a rare feature.
            return False
        finally:
            self.limits = limits
        if self.equation.null or self.objective is not start or start.basis.replacements:
            return False
        self.objective = Objective(data, start.basis, self.family, self.penalty.l2)
        self.known = None
        return self.at(self.point)[0] <= value + abs(value) / 2

    def set_penalty(self, penalty: Penalty) -> None:
        """To spare a pass, go back to the last known derivatives, and correct them for it."""
        self.penalty, before = penalty, self.objective.P
        self.objective.set_ridge(penalty.l2)
        if self.known and before:
            self.point, change = self.known[0], matrix_sum(self.objective.P, -1.0, before)
            self.known = self.point, with_penalty(self.known[1], self.point, change)
        else:
            self.known = None

    def minimise(self) -> Optimum:
        """The optimum. Where the steps leave it in doubt, they start again, and the rows are asked.

        The last step is made from the gradient of every term, and if it is short, so is that. But
        steps that creep or stall prove nothing, nor do those of a damped or singular Hessian.
        """
        history = self.iterate()
        fit, covariance, wanted = self.fit(), None, max(self.limits.tol, MOST_MISS)
        if self.in_doubt or len(history) > USUAL_STEPS:
            for _ in range(MOST_RESTARTS):
                self.prepare_restart()
                history += self.iterate()
                fit = self.fit()
                if (miss := self.miss(fit)) <= wanted:
                    break
            if miss > TOLERATED * wanted:
                raise ConvergenceError(BEYOND_FLOATS)
        if self.inference:
            root = self.steps[-1].elimination.root
            covariance = Covariance(self.objective.basis, root, self.equation.null)
        return Optimum(fit, history, covariance)

    def prepare_restart(self) -> None:
        """Shed whatever rounding has built up in `point`. θ alone has none."""

    def miss(self, fit: Fit) -> float:
        from .optimality import likelihood_miss

        data = self.objective.data
        return likelihood_miss(data, self.terms, self.family, self.penalty, fit.predictor)

    def fit(self) -> Fit:
        equation = self.equation.replace(basis=self.objective.basis)
        return fit_of(equation, self.coefficients())

    def coefficients(self) -> Precise:
        """The coefficients of the one score, or of each class."""
        each = self.objective.by_score(self.point[: self.size])
        return each if self.family.scores == 1 else summing_to_zero(each)

    def iterate(self) -> list[float]:
        """Move `point` to the optimum. Returns the history of the objective.

        When the Hessian calls for replacements, the method starts again in the new basis.
        """
        self.history: list[float] = []
        self.searched, self.idle, self.lowest = False, 0, math.inf
        turns = iter(watched(range(self.limits.max_iter), 0.95, 4))
        while True:
            self.steps: list[Step] = []  # The last two.
            self.replacements: list[Replacement] = []
            for point in newton(self.at, self.step, self.has_arrived, self.point):
                self.point = point
                if next(turns, None) is None:
                    raise ConvergenceError(
                        f"Newton's method did not reach the optimum in {self.limits.max_iter} "
                        "steps: raise max_iter (--max-iter), tol or gamma (--gamma)"
                    )
            if not self.replacements:
                return [*self.history, self.steps[-1].predicted]
            theta = after_replacements(self.point[: self.size], self.replacements)
            self.point, self.known = [*theta, *self.point[self.size :]], None

    def at(self, point: Vector) -> Derivatives:
        if not self.known or self.known[0] is not point:
            self.known = point, self.objective(point[: self.size])
        return self.known[1]

    def step(self, point: Vector, here: Derivatives) -> Vector:
        """The step to the minimum of the quadratic model; or none, if the basis must change."""
        value, _, equation = here  # The Hessian, with minus the gradient as a last column.
        if not math.isfinite(value):
            raise ConvergenceError(
                "the likelihood overflows: change the units of y or the exposure"
            )
        elimination = self.eliminated(equation)
        replacements = needed_replacements(elimination, self.most_inflation)
        if replacements and self.rebase(replacements):
            return [0.0] * len(point)
        if replacements or elimination.pivots.count(0.0) > self.aliasing.count(math.inf):
            self.in_doubt = True
        step, gain = self.model_step(point, elimination)
        self.steps = [*self.steps[-1:], Step(elimination, length(step, elimination), value - gain)]
        self.history.append(value)
        if self.has_stalled(value):
            self.in_doubt = True
            return [0.0] * len(point)
        return step

    def has_stalled(self, value: float) -> bool:
        progress = value < self.lowest - FLAT * abs(value) or self.drift() > FADING
        self.idle, self.lowest = 0 if progress else self.idle + 1, min(self.lowest, value)
        return self.idle > MOST_IDLE

    def drift(self) -> float:
        pivots = zip(self.steps[-1].elimination.pivots, self.steps[0].elimination.pivots)
        return max([abs(a - b) / (a + b) for a, b in pivots if a or b], default=0.0)

    def check_separation(self, point: Vector, step: Vector) -> None:
        check_direction(self.objective, step)
        check_direction(self.objective, point)
        if len(self.history) > SEARCH_AFTER:
            self.search_for_separation()

    def search_for_separation(self) -> None:
        if not (self.penalised or self.searched):
            self.searched = True
            search_direction(self.objective, list(map(bool, self.equation.elimination.pivots)))

    def eliminated(self, equation: Matrix) -> Elimination:
        """Columns that are dependent in the data are aliased throughout."""
        return gauss_jordan(equation, self.aliasing, RESOLUTION)

    def rebase(self, replacements: list[Replacement]) -> bool:
        if self.family.scores > 1:  # Each step in the new basis will cost as much as the search.
            self.search_for_separation()
        better = self.objective.replaced(replacements)
        if better:
            self.objective, self.replacements = better, replacements
            self.in_doubt |= self.family.scores > 1
        return better is not None

    def model_step(self, point: Vector, elimination: Elimination) -> tuple[Vector, float]:
        """The step, and by how much it lowers the quadratic model."""
        return elimination.solutions[0], elimination.explained[0] / 2

    def has_arrived(self, point: Vector, step: Vector) -> bool:
        """Whether this step ends within `tol` of the optimum.

        A small step is no proof: a row that is classified rightly by a wide margin holds the steps
        back until its weight has faded. So the Hessian must have settled as well. The error after
        the step is then its length, times the share by which the Hessian changes along it.

        Lengths hide the rows that have all but lost their weight, which is about exp(-|score|). So
        a drift d means that the last step moved a score by 2d. Each step squares such an error, and
        this one leaves less than (2d)⁴.
        """
        if not any(step):
            return True
        if len(self.steps) < 2:
            return False
        before, now = self.steps
        drift = self.drift()
        if drift > SETTLED or (2 * drift) ** 4 > self.limits.tol:
            if drift > FADING and len(self.history) > FIRST_STEPS and not self.penalised:
                self.check_separation(point, step)
            return False
        least = LEAST_SCORE * math.sqrt(now.elimination.diagonal[0])
        size = max(length(point, now.elimination), least)
        if self.inference:  # Standard errors use the last Hessian, from before the step.
            return now.length <= self.limits.tol / 10 * size
        change = now.length * max(drift / (before.length or 1.0), 1 / size)
        return now.length * min(MARGIN * change, 1.0) <= self.limits.tol * size


def length(vector: Vector, elimination: Elimination) -> float:
    return math.sqrt(dot(multiply(vector, vector), elimination.diagonal))


def summing_to_zero(differences: Precise) -> Precise:
    """The coefficients of all the classes, from their differences from those of class 0."""
    first = [(-math.fsum(each) / (len(each) + 1), 0.0) for each in zip(*differences.high)]
    others = [list(map(add, zip(high, low), first)) for high, low in zip(*differences)]
    return Precise.of_pairs([first, *others])
