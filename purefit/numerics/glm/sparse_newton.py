"""Newton's method under an L1 penalty: each step is a lasso, on the triangle of the Hessian.

The penalty is on the coefficients c of the user's original terms; with more than two classes, on
those of every class. The scores are computed from θ, the coefficients of the basis, which can be
found from c only with cancellation. So the point that the method moves holds both: θ, and then c.
A step that changes θ by d has the quadratic model ‖y - R·d‖²/2, where RᵀR is the Hessian.

A score is a row's linear predictor. A double-double has 32 digits, as the sum of two doubles: high
+ low.
"""

from __future__ import annotations

import math
from operator import sub, truediv

from ...reference.arithmetic import dot
from ..core.algebra import as_design, diagonal_matrix, matrix_sum, scaled_columns
from ..core.double_double import add
from ..core.elimination import Elimination
from ..core.records import Data, Matrix, Vector
from ..design.basis import Basis, Replacement, identity_basis
from ..design.coefficients import CANCELLATION, Fit, Predictor, scaled_penalties
from ..design.loops import UNWEIGHTED, DoubleDouble, cross_products, design
from ..design.replacements import unreplaced_columns
from ..design.terms import Terms
from ..linear.normal_equation import needed_replacements
from ..penalised.active_set import minima
from ..penalised.original_terms import (
    cancels,
    check_powers_distinct,
    coefficients_that_fit,
    in_basis,
    in_terms,
    original_columns,
    sparse_predictor,
)
from ..penalised.penalty import FORBIDDEN, Penalty, without_overflow
from ..penalised.problem import LassoProblem, length_tolerances
from .likelihood import split, theta_of_classes
from .newton import Newton
from .separation import typical_sizes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...reference.newton import Derivatives
    from ..core.columns import Ranges
    from .problem import GLM

#: The share of a typical column's length by which a troubled Hessian is damped. That only shortens
#: the steps, and so does not move the optimum.
DAMPING = 1e-10
#: Where the Hessian has all but vanished, a step that it calls short may go anywhere. So the last
#: step must also be shorter than this in θ itself.
LONGEST_LAST_STEP = 0.1


class SparseNewton(Newton):
    """Newton's method on the loss plus Σ l1ⱼ·|cⱼ|."""

    def __init__(self, data: Data, extent: Ranges, model: GLM, penalty: Penalty) -> None:
        super().__init__(data, extent, model, penalty)
        terms, family = model.terms, model.family
        if not terms.is_linear:
            M = original_columns(self.equation.elimination.triangle, self.equation.basis)
            check_powers_distinct(self.equation, M, family.score_count)
        theta = self.point  # Only the intercepts are not 0, so c is θ; but c has class 0 too.
        first_class = [0.0] * terms.column_count if family.score_count > 1 else []
        self.point = [*theta, *first_class, *theta]
        self.set_penalty(penalty)
        self.damping: Matrix = []  # Rows, whose cross-products are added to the Hessian.

    def start_from(self, C: Matrix) -> None:
        """Start from these coefficients of each class, in the units of the data. No powers."""
        basis, c = self.objective.basis, []
        if self.terms.intercept:
            # In the basis, an intercept is the score at the shift. That of class 0 is held at 0.
            at_shift = [own[0] + dot(own[1:], basis.shift) for own in C]
            level = at_shift[0] if len(C) > 1 else 0.0
            for score, own in zip(at_shift, C):
                c += [score - level, *map(truediv, own[1:], basis.scale)]
        else:
            c = [x for own in C for x in map(truediv, own, basis.scale)]
        self.point = [*self.theta_of(c), *c]

    def set_penalty(self, penalty: Penalty) -> None:
        self.penalty = penalty
        if self.latest:
            self.point = self.latest[0]
        self.l1 = without_overflow(scaled_penalties(self.objective.basis, penalty.l1, 1))
        if self.family.score_count > 1:
            self.l1 *= self.family.score_count + 1
            if self.terms.intercept:  # Only differences count, so that of class 0 is held at 0.
                self.l1[0] = FORBIDDEN

    def prepare_restart(self) -> None:
        """Make θ anew from c, since rounding parts them; and damp less, lest that hide rows."""
        if self.damping:
            self.damping = scaled_columns(self.damping, [DAMPING] * self.size)
        c = self.point[self.size :]
        self.point = [*self.theta_of(c), *c]

    def l1_norm(self, c: Vector) -> float:
        return dot(self.l1, list(map(abs, c)))

    def derivatives(self, point: Vector) -> Derivatives:
        loss, gradient, equation = super().derivatives(point)
        return loss + self.l1_norm(point[self.size :]), gradient, equation

    def eliminated(self, equation: Matrix) -> Elimination:
        """Newton's equation, solved with damping once the Hessian has lost too many digits.

        Unlike L2, this penalty adds no curvature in directions whose rows have lost their weight.
        """
        if not self.damping:
            elimination = super().eliminated(equation)
            if not needed_replacements(elimination, self.most_inflation):
                return elimination
            sizes = typical_sizes(self.objective.data, self.objective.basis)
            sizes *= self.family.score_count  # The same for the coefficients of each score.
            unit = DAMPING * math.sqrt(max(elimination.diagonal))
            self.damping = diagonal_matrix([unit * size for size in sizes])
        self.in_doubt = True
        added = cross_products(as_design(self.damping), identity_basis(self.size))[0]
        return super().eliminated(matrix_sum(equation, 1.0, added))

    def change_basis(self, replacements: list[Replacement]) -> bool:
        if not super().change_basis(replacements):
            return False
        replaced = identity_basis(self.size).replace(replacements=replacements)
        self.damping = design(as_design(self.damping), replaced, UNWEIGHTED)
        return True

    def step_and_gain(self, point: Vector, hessian: Elimination) -> tuple[Vector, float]:
        """The step in θ and in c that the lasso gives, and by how much it lowers the model."""
        *R, y = hessian.triangle
        c = point[self.size :]
        (M, tolerances), zeros = self.columns_of_c(R, all(hessian.pivots)), [0.0] * len(c)
        found = minima(LassoProblem(M, y, c, self.l1, zeros, zeros, tolerances), [1.0], [0.0], c)
        new_c = list(found.coefficients[0])
        change = list(map(sub, new_c, c))
        guess = [] if all(hessian.pivots) else self.theta_of(change)
        step = [*coefficients_that_fit(hessian, guess, found.fitted[0]), *change]
        gain = (hessian.explained[0] - found.rss[0]) / 2 + self.l1_norm(c) - self.l1_norm(new_c)
        return step, gain

    def has_arrived(self, point: Vector, step: Vector) -> bool:
        is_short = sum(map(abs, step[: self.size])) < LONGEST_LAST_STEP
        return is_short and super().has_arrived(point, step)

    def columns_of_c(self, R: Matrix, independent: bool) -> tuple[Matrix, Vector]:
        """The triangle with a column for each entry of c, and the tolerance of each column."""
        basis = self.objective.basis
        shifted = [unreplaced_columns(block, basis) for block in self.objective.columns_by_score(R)]
        if len(shifted) > 1:  # Raising the score of class 0 lowers all the differences.
            first = scaled_columns(shifted[0], [-1.0] * self.terms.column_count)
            for block in shifted[1:]:
                first = matrix_sum(first, -1.0, block)
            shifted.insert(0, first)
        blocks = [original_columns(block, basis.without_replacements()) for block in shifted]
        if len(blocks) == 1:
            return blocks[0], [0.0] * self.size if independent else length_tolerances(blocks[0])
        tolerances = [x for block in blocks for x in length_tolerances(block)]
        return [column for block in blocks for column in block], tolerances

    def theta_of(self, c: Vector) -> list[float]:
        """The coefficients of the basis that give the same scores as c."""
        each = split(theta_of_classes(split(c, self.terms.column_count)), self.terms.column_count)
        return self.objective.from_scores([in_basis(self.objective.basis, own) for own in each])

    def fit(self) -> Fit:
        basis, lengths = self.objective.basis, self.equation.lengths
        C = split(self.point[self.size :], self.terms.column_count)
        exact = any(cancels(basis, lengths, c, lengths[0]) for c in C)
        return sparse_fit(basis, C, self.coefficients() if exact else None, self.terms)


def sparse_fit(basis: Basis, C: Matrix, exact: DoubleDouble | None, terms: Terms) -> Fit:
    """The fit that has the coefficients C for each class.

    If they cancel too far to predict with, `exact` gives the same scores in the basis.
    Adding the same to every class changes no probability, and the L1 norm is least when the median
    of a term's coefficients is 0. Of two medians, take the one that more classes share. The
    intercepts sum to zero, as scikit-learn reports them.
    """
    if len(C) > 1:
        middles = [sorted(each)[(len(C) - 1) // 2 : len(C) // 2 + 1] for each in zip(*C)]
        medians = [max(pair, key=each.count) for pair, each in zip(middles, zip(*C))]
        C = [list(map(sub, c, medians)) for c in C]
    f = in_terms(sparse_predictor(basis, C, exact), terms)
    if len(C) > 1 and exact:
        f = from_median_class(f, C)
    if len(C) > 1 and terms.intercept:
        mean = math.fsum(c[0] for c in f.coefficients) / len(C)
        b, C = ([[row[0] - mean, *row[1:]] for row in rows] for rows in (f.b, f.coefficients))
        # A huge constant in every score would round their differences away.
        f = f.replace(b=b if abs(mean) < CANCELLATION else f.b, coefficients=C)
    return Fit(f, terms.slope_count, [])


def from_median_class(f: Predictor, C: Matrix) -> Predictor:
    """The same probabilities, with each term's b measured from the class that has 0 for it in C."""
    b = [list(zip(high, low)) for high, low in zip(f.b, f.low)]
    for j in range(f.basis.terms.first_slope, len(C[0])):
        high, low = next(own[j] for own, c in zip(b, C) if c[j] == 0)
        for own in b:
            own[j] = add(own[j], (-high, -low))
    highs, lows = DoubleDouble.of_pairs(b)
    return f.replace(b=highs, low=lows)
