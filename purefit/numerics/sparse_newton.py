"""Newton's method under an L1 penalty: each step is a lasso, on the triangle of the Hessian.

The penalty is on the coefficients c of the plain terms; with more than two classes, on those of
every class. θ, from which the scores are computed, can be found from c only with cancellation. So
the point that the method moves holds both: θ, and then c.

>>> from .likelihood import BINOMIAL
>>> from .newton import Limits
>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0]], [[1.0, 0.0, 1.0, 1.0]], None, 4)
>>> penalty, limits = Penalty([10.0], [], False), Limits(1e-9, 99)
>>> fit = SparseNewton(data, plain_terms(1, True), BINOMIAL, penalty, limits).minimise().fit
>>> [round(math.exp(c), 12) for c in fit.predictor.coefficients[0]]
[3.0, 1.0]
"""

from __future__ import annotations

import math
from operator import sub

from ..reference.arithmetic import dot
from .active_set import LassoProblem
from .algebra import as_rows, diagonal_matrix, matrix_sum, scaled_columns
from .basis import Basis, Replacement, identity_basis
from .coefficients import CANCELLATION, Fit, Predictor, scaled_penalties
from .design import Precise, cross_products, design
from .double_double import add
from .elimination import Elimination
from .lasso import FORBIDDEN, Penalty, capped, dependence_noise, minima
from .newton import Newton
from .normal_equation import needed_replacements
from .plain_form import (
    cancels,
    check_resolved,
    coefficients_that_fit,
    in_basis,
    in_terms,
    plain_columns,
    sparse_predictor,
)
from .records import Data, Floats, Matrix, Vector
from .replacements import unreplaced_columns
from .separation import typical_sizes
from .terms import Terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reference.newton import Derivatives

#: Of the length of a typical column. It only shortens steps, and so does not move the optimum.
DAMPING = 1e-10


class SparseNewton(Newton):
    def start_afresh(self, data: Data) -> None:
        super().start_afresh(data)
        if not self.terms.linear:
            M = plain_columns(self.equation.elimination.triangle, self.equation.basis)
            check_resolved(self.equation, M, self.family.scores)
        theta = self.point  # Only the intercepts are not 0, so c is θ; but c has class 0 too.
        first_class = [0.0] * self.terms.size if self.family.scores > 1 else []
        self.point = [*theta, *first_class, *theta]
        self.set_penalty(self.penalty)
        self.damping: Matrix = []  # Rows, whose cross-products are added to the Hessian.

    def start_from(self, C: Matrix) -> None:
        """Start from these coefficients of plain terms, in the units of the data."""
        basis, first, c = self.objective.basis, self.terms.intercept, []
        at_shift = [own[0] + dot(own[1:], basis.shift) if first else 0.0 for own in C]
        for own, value in zip(C, at_shift):
            if first:  # With several classes, the intercept of class 0 is held at 0.
                c.append(value - at_shift[0] if len(C) > 1 else value)
            c += [slope / scale for slope, scale in zip(own[first:], basis.scale)]
        self.point = [*self.theta_of(c), *c]

    def set_penalty(self, penalty: Penalty) -> None:
        self.penalty = penalty
        if self.known:
            self.point = self.known[0]
        self.l1 = capped(scaled_penalties(self.objective.basis, penalty.l1, 1))
        if self.family.scores > 1:
            self.l1 *= self.family.scores + 1
            if self.terms.intercept:  # Only differences count, so that of class 0 is held at 0.
                self.l1[0] = FORBIDDEN

    def prepare_restart(self) -> None:
        """θ and c move side by side, and rounding parts them. Damping may have hidden some rows."""
        self.damping = self.damping and scaled_columns(self.damping, [DAMPING] * self.size)
        c = self.point[self.size :]
        self.point = [*self.theta_of(c), *c]

    def l1_norm(self, c: Vector) -> float:
        return dot(self.l1, list(map(abs, c)))

    def at(self, point: Vector) -> Derivatives:
        loss, gradient, equation = super().at(point)
        return loss + self.l1_norm(point[self.size :]), gradient, equation

    def eliminated(self, equation: Matrix) -> Elimination:
        """Unlike L2, this penalty adds no curvature. So once the Hessian is in trouble, a trace of
        it is added, for the directions whose rows have lost all their weight."""
        if not self.damping:
            elimination = super().eliminated(equation)
            if not needed_replacements(elimination, self.most_inflation):
                return elimination
            sizes = typical_sizes(self.objective.data, self.objective.basis) * self.family.scores
            unit = DAMPING * math.sqrt(max(elimination.diagonal))
            self.damping = diagonal_matrix([unit * size for size in sizes])
        self.in_doubt = True
        added = cross_products(as_rows(self.damping), identity_basis(self.size))[0]
        return super().eliminated(matrix_sum(equation, 1.0, added))

    def rebase(self, replacements: list[Replacement]) -> bool:
        if not super().rebase(replacements):
            return False
        replaced = identity_basis(self.size).replace(replacements=replacements)
        self.damping = design(as_rows(self.damping), replaced, False)
        return True

    def model_step(self, point: Vector, elimination: Elimination) -> tuple[Vector, float]:
        """The model is ‖y - R·step‖²/2, where R⁻¹y is the step that no penalty would give."""
        *R, y = elimination.triangle
        c = point[self.size :]
        (M, noise), zeros = self.columns_of_c(R, all(elimination.pivots)), [0.0] * len(c)
        found = minima(LassoProblem(M, y, c, self.l1, zeros, zeros, noise), [1.0], [0.0], c)
        new_c = list(found.C[0])
        change = list(map(sub, new_c, c))
        guess = [] if all(elimination.pivots) else self.theta_of(change)
        step = [*coefficients_that_fit(elimination, guess, found.fitted[0]), *change]
        gain = (elimination.explained[0] - found.rss[0]) / 2 + self.l1_norm(c) - self.l1_norm(new_c)
        return step, gain

    def has_arrived(self, point: Vector, step: Vector) -> bool:
        """Where the Hessian has all but vanished, a step that it calls short may go anywhere."""
        return sum(map(abs, step[: self.size])) < 0.1 and super().has_arrived(point, step)

    def columns_of_c(self, R: Matrix, independent: bool) -> tuple[Matrix, Vector]:
        """The triangle with a column for each entry of c, and the noise of those columns."""
        basis = self.objective.basis
        shifted = [unreplaced_columns(block, basis) for block in self.objective.columns_by_score(R)]
        if len(shifted) > 1:  # Raising the score of class 0 lowers all the differences.
            first = scaled_columns(shifted[0], [-1.0] * self.terms.size)
            for block in shifted[1:]:
                first = matrix_sum(first, -1.0, block)
            shifted.insert(0, first)
        blocks = [plain_columns(block, basis.unreplaced()) for block in shifted]
        if len(blocks) == 1:
            return blocks[0], [0.0] * self.size if independent else dependence_noise(blocks[0])
        noise = [x for block in blocks for x in dependence_noise(block)]
        return [column for block in blocks for column in block], noise

    def by_class(self, c: Vector) -> Floats:
        p = self.terms.size
        return [list(c[k : k + p]) for k in range(0, len(c), p)]

    def theta_of(self, c: Vector) -> list[float]:
        each = self.by_class(c)
        if len(each) > 1:
            each = [list(map(sub, own, each[0])) for own in each[1:]]
        return self.objective.from_scores([in_basis(self.objective.basis, own) for own in each])

    def fit(self) -> Fit:
        basis, lengths = self.objective.basis, self.equation.lengths
        C = self.by_class(self.point[self.size :])
        exact = any(cancels(basis, lengths, c, lengths[0]) for c in C)
        return sparse_fit(basis, C, self.coefficients() if exact else None, self.terms)


def sparse_fit(basis: Basis, C: Matrix, exact: Precise | None, terms: Terms) -> Fit:
    """The fit for the coefficients of each class: see `sparse_predictor`.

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
    return Fit(f, len(terms.products), [])


def from_median_class(f: Predictor, C: Matrix) -> Predictor:
    """The same probabilities, with each term's b measured from the class that has 0 for it in C."""
    b = [list(zip(high, low)) for high, low in zip(f.b, f.low)]
    for j in range(f.basis.terms.intercept, len(C[0])):
        high, low = next(own[j] for own, c in zip(b, C) if c[j] == 0)
        for own in b:
            own[j] = add(own[j], (-high, -low))
    highs, lows = Precise.of_pairs(b)
    return f.replace(b=highs, low=lows)
