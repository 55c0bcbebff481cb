"""`reference.newton` for every family and penalty, in a basis that keeps the Hessian's digits.

Each step minimises the quadratic model of the loss, plus the penalty. With an L2 penalty or none,
that is least squares, and Gauss-Jordan gives the step. With an L1 penalty it is a lasso: see
`sparse_newton`. θ is the vector of coefficients in the basis, and gamma the penalty's strength.

A score is a row's linear predictor. A double-double has 32 digits, as the sum of two doubles: high
+ low.

A column that has become nearly a combination of others is replaced by its residual from them. For
softmax that needs the `pairwise` form of the objective, which has a row for each pair of classes.
A row's weight in the Hessian "fades" as its prediction becomes certain.
"""

from __future__ import annotations

import math
from itertools import chain

from ...options import option
from ...reference.errors import ConvergenceError
from ...reference.newton import newton
from ..core.algebra import matrix_sum
from ..core.double_double import add
from ..core.elimination import LEAST_PIVOT_SHARE, check_unknown_count, gauss_jordan
from ..core.kernels import with_progress
from ..design.basis import scaled_basis
from ..design.loops import DoubleDouble
from ..design.replacements import after_replacements
from ..linear.covariance import Covariance
from ..linear.least_norm import fit_of
from ..linear.normal_equation import (
    MOST_INFLATION,
    equation_in,
    invert_in_order,
    needed_replacements,
    summed,
)
from ..penalised.conditions import MOST_MISS, MOST_RESTARTS
from .convergence import Convergence
from .deviance import null_intercepts
from .likelihood import fitted_scores, weighted_responses
from .objective import Objective, with_penalty
from .problem import Optimum
from .separation import check_direction, search_direction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...reference.families import Family
    from ...reference.newton import Derivatives
    from ..core.columns import Ranges
    from ..core.elimination import Elimination
    from ..core.records import Data, Matrix, Vector
    from ..design.basis import Replacement
    from ..design.coefficients import Fit
    from ..penalised.penalty import Penalty
    from .problem import GLM


#: The variance inflation at which a column is replaced, if no standard errors are wanted. Steps
#: need few digits, since each makes up for the one before.
MOST_INFLATION_OF_STEPS = 1e10
#: Weights fade in the first few steps of any fit. After those, that hints at separated classes.
FIRST_STEPS = 5
#: A fit that takes more steps is checked on the rows. If weights still fade, a direction that
#: separates the classes is sought outright.
USUAL_STEPS = 20
#: Rounding alone can keep the check from `tol` by this factor, however often the fit starts again.
TOLERATED = 10


def beyond_floats() -> ConvergenceError:
    return ConvergenceError(
        "floating point cannot find the optimum, as the terms are too alike, or some rows or a "
        f"class too far from the others: use {option('standardize', True)}, a larger gamma, or in "
        f"place of L1 {option('penalty', 'l2')}"
    )


class Newton:
    """Each call of `minimise` starts from `point`, where the last one ended.

    The loop is `reference.newton`, which calls three methods: `derivatives`, `step` and
    `has_arrived`. If a Hessian has lost too many digits, `step` moves the objective to a better
    basis, notes the `replacements` and returns zero. That ends the loop, and `iterate` starts it
    again in the new basis.
    """

    def __init__(self, data: Data, extent: Ranges, model: GLM, penalty: Penalty) -> None:
        """Find the dependent columns and a good basis, and start from the intercept alone.

        `extent` has the range of each feature.
        """
        terms, family = model.terms, model.family
        self.terms, self.family = terms, family
        self.penalty, self.stopping = penalty, model.stopping
        self.size = terms.column_count * family.score_count  # Of θ.
        check_unknown_count(self.size)
        self.is_penalised = bool(penalty.l1 or penalty.l2)
        # An L2 penalty on powers ties the θ together, so its gradient cancels by the inflation too.
        # Softmax takes its standard errors with fewer digits, since a new basis is so costly for
        # it.
        has_errors = family.score_count == 1 and not self.is_penalised
        needs_digits = has_errors or (penalty.l2 and not terms.is_linear)
        self.most_inflation = MOST_INFLATION if needs_digits else MOST_INFLATION_OF_STEPS

        features, basis = data.without_targets(), scaled_basis(terms, extent, penalty.l2)
        self.equation = equation_in(basis, features, extent, penalty.l2, self.most_inflation)
        # With these, every Hessian skips the columns that are dependent in the data.
        self.tolerances = self.equation.elimination.same_aliasing() * family.score_count
        self.objective = Objective(data, self.equation.basis, family, penalty.l2)

        theta = [0.0] * self.size
        if terms.intercept:
            theta[:: terms.column_count] = null_intercepts(data, family)
        self.point: Vector = theta  # θ. A subclass may append more.
        self.latest: tuple[Vector, Derivatives] | None = None  # A point, and its derivatives.
        self.in_doubt = False  # Whether the steps have shown that they cannot be trusted.

    def set_penalty(self, penalty: Penalty) -> None:
        """Change the strength, but not to or from 0, and correct the latest derivatives."""
        self.penalty, before = penalty, self.objective.P
        self.objective.set_l2(penalty.l2)
        if self.latest and before:
            self.point, here = self.latest
            change = matrix_sum(self.objective.P, -1.0, before)
            self.latest = self.point, with_penalty(here, self.point, change)
        else:
            self.latest = None

    def set_family(self, family: Family) -> None:
        """Go on with another family of the same link."""
        self.family = self.objective.family = family
        self.latest = None

    def minimise(self) -> Optimum:
        """The optimum.

        A short last step shows that the gradient of every term is small. But
        steps that creep or stall prove nothing, nor do those of a damped or singular Hessian. After
        those the method starts again, until the rows meet the conditions of the optimum.
        """
        history = self.iterate()
        fit, wanted = self.fit(), max(self.stopping.tol, MOST_MISS)
        if self.in_doubt or len(history) > USUAL_STEPS:
            from .optimality import likelihood_miss

            for _ in range(MOST_RESTARTS):
                self.prepare_restart()
                history += self.iterate()
                fit, data = self.fit(), self.objective.data
                miss = likelihood_miss(data, self.terms, self.family, self.penalty, fit.predictor)
                if miss <= wanted:
                    break
            if miss > TOLERATED * wanted:
                raise beyond_floats()
        return Optimum(fit, history, None if self.is_penalised else lambda: self.covariance(fit))

    def covariance(self, fit: Fit) -> Covariance:
        """The inverse of the information at the optimum. A canonical link has it as its Hessian."""
        basis, inverted = self.objective.basis, self.convergence.steps[-1].hessian
        if self.family.score_count > 1:  # The root is wanted in the basis that all scores share.
            root = [list(chain(*self.objective.by_score(v).high)) for v in inverted.root]
            return Covariance(basis, root, self.equation.null)
        if not self.family.is_canonical:
            data = self.objective.data
            scores = fitted_scores(data, fit.predictor)
            w, _ = weighted_responses(self.family, data.Y[0], scores, data.w)
            rows = [data.without_targets().replace(w=w)]
            S = summed(rows, basis).products
            basis, inverted = invert_in_order(rows, basis, S, self.tolerances)
        return Covariance(basis, inverted.root, self.equation.null)

    def prepare_restart(self) -> None:
        """Shed whatever rounding has built up in `point`. θ alone has none."""

    def fit(self) -> Fit:
        return fit_of(self.equation.replace(basis=self.objective.basis), self.coefficients())

    def coefficients(self) -> DoubleDouble:
        """The coefficients in the basis: of the one score, or of every class."""
        each = self.objective.by_score(self.point[: self.size])
        return each if self.family.score_count == 1 else summing_to_zero(each)

    def iterate(self) -> list[float]:
        """Move `point` to the optimum. Returns the objective before each step, and at the end."""
        self.convergence, self.has_searched = Convergence(), False
        turns = iter(with_progress(range(self.stopping.max_iter), share_of_work=0.95, typical=4))
        while True:
            self.replacements: list[Replacement] = []
            for point in newton(self.derivatives, self.step, self.has_arrived, self.point):
                self.point = point
                if next(turns, None) is None:
                    raise ConvergenceError(
                        f"Newton's method did not reach the optimum in {self.stopping.max_iter} "
                        f"steps: raise {option('max_iter')}, {option('tol')} or {option('gamma')}"
                    )
            if not self.replacements:
                return [*self.convergence.history, self.convergence.steps[-1].predicted]
            theta = after_replacements(self.point[: self.size], self.replacements)
            self.point, self.latest = [*theta, *self.point[self.size :]], None
            self.convergence.steps.clear()

    def derivatives(self, point: Vector) -> Derivatives:
        if not self.latest or self.latest[0] is not point:
            self.latest = point, self.objective(point[: self.size])
        return self.latest[1]

    def step(self, point: Vector, here: Derivatives) -> Vector:
        """The step to the minimum of the quadratic model; or zero, to end the loop."""
        value, _, equation = here  # The Hessian, with minus the gradient as a last column.
        if not math.isfinite(value):
            raise ConvergenceError(
                "the likelihood overflows: change the units of y or the exposure"
            )
        hessian = self.eliminated(equation)
        replacements = needed_replacements(hessian, self.most_inflation)
        if replacements and self.change_basis(replacements):
            return [0.0] * len(point)
        if replacements or hessian.pivots.count(0.0) > self.tolerances.count(math.inf):
            self.in_doubt = True
        step, gain = self.step_and_gain(point, hessian)
        self.convergence.note(value, hessian, step, gain)
        if self.convergence.has_stalled():
            self.in_doubt = True
            return [0.0] * len(point)
        return step

    def eliminated(self, equation: Matrix) -> Elimination:
        """Newton's equation, solved by Gauss-Jordan."""
        return gauss_jordan(equation, self.tolerances, LEAST_PIVOT_SHARE)

    def step_and_gain(self, point: Vector, hessian: Elimination) -> tuple[Vector, float]:
        """The step, and by how much it lowers the quadratic model."""
        return hessian.solutions[0], hessian.explained[0] / 2

    def change_basis(self, replacements: list[Replacement]) -> bool:
        """Make these replacements in the objective. Returns False if there is no room for that."""
        if self.family.score_count > 1:
            from .pairwise import Pairwise, fits_in_memory

            self.search_for_separation()  # Each pairwise step will cost as much as this.
            if not fits_in_memory(self.objective):
                return False
            if not isinstance(self.objective, Pairwise):
                self.objective, self.in_doubt = Pairwise(self.objective), True
        self.objective.replace_columns(replacements)
        self.replacements = replacements
        return True

    def has_arrived(self, point: Vector, step: Vector) -> bool:
        """Whether this step ends at the optimum. It raises `NoMaximum` if there is none."""
        if not any(step):
            return True
        count = len(self.convergence.history)
        if count > FIRST_STEPS and not self.is_penalised and self.convergence.is_fading():
            check_direction(self.objective, step)
            check_direction(self.objective, point)
            if count > USUAL_STEPS:
                self.search_for_separation()
        # With a canonical link, standard errors use the Hessian from before the last step. And
        # Fisher scoring does not double its digits in each step.
        has_errors = self.family.is_canonical and not self.is_penalised
        needs_short_step = has_errors or not self.family.has_exact_curvature
        return self.convergence.has_arrived(point, self.stopping.tol, needs_short_step)

    def search_for_separation(self) -> None:
        """Raise `NoMaximum` if there is none. That is costly, so it is done only once."""
        if not (self.is_penalised or self.has_searched):
            self.has_searched = True
            search_direction(self.objective, list(map(bool, self.equation.elimination.pivots)))


def summing_to_zero(differences: DoubleDouble) -> DoubleDouble:
    """The coefficients of all the classes, from their differences from those of class 0."""
    first = [(-math.fsum(each) / (len(each) + 1), 0.0) for each in zip(*differences.high)]
    others = [list(map(add, zip(high, low), first)) for high, low in zip(*differences)]
    return DoubleDouble.of_pairs([first, *others])
