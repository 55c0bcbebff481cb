"""The objective of a generalised linear model, as a function of the coefficients θ of a basis.

The Hessian is ZᵀWZ with weights that change from step to step, so a basis that was good at the
start may not stay so. Its columns are then replaced, just as for least squares.

With K > 2 classes each has its coefficients, and only their differences matter to the loss. The L2
norm is least when they sum to zero. So the K - 1 differences from class 0 are fitted, under the
penalty that they then have: Σ‖θₖ‖² - ‖Σθₖ‖²/K.
"""

from __future__ import annotations

import itertools
from array import array
from operator import mul

from ..reference.arithmetic import dot, multiply
from ..reference.matrices import add_multiple
from .algebra import dots, matrix_of_entries, matrix_sum, weighted_sum
from .basis import Basis, Replacement, identity_basis
from .coefficients import penalty_matrix, penalty_rows
from .design import (
    Precise,
    cross_products,
    precise_design,
)
from .likelihood import Family, likelihood, softmax
from .records import Data, DesignRows, Floats, Matrix, Vector
from .replacements import (
    after_replacements,
    before_replacements,
    unreplaced_columns,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reference.newton import Derivatives

#: `Pairwise` stores its design whole, in at most 1.6 GB.
MOST_CELLS = 10**8


class Objective:
    """All scores share one basis."""

    def __init__(self, data: Data, basis: Basis, family: Family, ridge: Vector) -> None:
        self.data, self.basis, self.family = data, basis, family
        self.rows, self.row_basis = data, basis  # What each pass reads.
        self.set_ridge(ridge)

    def set_ridge(self, ridge: Vector) -> None:
        self.ridge, self.P = ridge, penalty_matrix(self.basis, ridge) if ridge else []
        if ridge and self.family.scores > 1:
            self.P = of_differences(self.P, self.family.scores)

    def __call__(self, theta: Vector) -> Derivatives:
        return likelihood(self.rows, self.row_basis, self.family, theta, self.P, True)

    def replaced(self, replacements: list[Replacement]) -> Objective | None:
        """The objective after these replacements of the entries of θ, if they can be made."""
        if self.family.scores > 1:
            cells = self.data.n * self.basis.terms.size * self.family.scores**3 // 2
            return Pairwise(self).replaced(replacements) if cells <= MOST_CELLS else None
        self.write_out(replacements)
        self.basis = self.basis.replace(replacements=self.basis.replacements + replacements)
        self.set_ridge(self.ridge)
        return self

    def write_out(self, replacements: list[Replacement]) -> None:
        """Store the rows with the replacements made, which spares each pass their work."""
        rows, basis = self.rows, self.row_basis
        basis = basis.replace(replacements=basis.replacements + replacements)
        high, low = precise_design(rows.replace(Y=[]), basis)
        self.rows, self.row_basis = (
            DesignRows(high, rows.Y, rows.w, rows.n, low),
            basis.unreplaced(),
        )

    def by_score(self, theta: Vector) -> Precise:
        """The coefficients of each score, in `self.basis`."""
        return Precise.of(self.split(theta))

    def split(self, theta: Vector) -> Floats:
        p = self.basis.terms.size
        return [list(theta[k : k + p]) for k in range(0, len(theta), p)]

    def from_scores(self, vectors: Matrix) -> list[float]:
        """θ for those coefficients."""
        return [x for vector in vectors for x in vector]

    def columns_by_score(self, columns: Matrix) -> list[Matrix]:
        """A matrix with a column for each entry of θ, as one for each score, in `self.basis`."""
        p = self.basis.terms.size
        return [columns[k : k + p] for k in range(0, len(columns), p)]


def with_penalty(here: Derivatives, theta: Vector, P: Matrix) -> Derivatives:
    """The derivatives at θ, after θᵀPθ/2 is added to the objective."""
    value, gradient, equation = here
    slopes, size = weighted_sum(theta, P), len(theta)
    side = matrix_of_entries(size, size + 1, [(j, size, -x) for j, x in enumerate(slopes)])
    equation = matrix_sum(matrix_sum(equation, 1.0, P), 1.0, side)
    return value + dot(theta, slopes) / 2, add_multiple(gradient, 1, slopes), equation


def of_differences(P: Matrix, count: int) -> Matrix:
    """The penalty on `count` differences from class 0: the Kronecker product of I - 11ᵀ/K and P."""
    p = len(P)
    nonzero = [(i, j, x) for j, column in enumerate(P) for i, x in enumerate(column) if x]
    entries = [
        (a * p + i, b * p + j, ((a == b) - 1 / (count + 1)) * x)
        for a, b in itertools.product(range(count), repeat=2)
        for i, j, x in nonzero
    ]
    return matrix_of_entries(count * p, count * p, entries)


class Pairwise(Objective):
    """Softmax, for when the Hessian needs replacements that mix the scores of different classes.

    That happens where two classes meet at features of 10⁹, say, and two others at features of 1.
    So the design is written out, with a column for each entry of θ. It has a row for each row of
    the data and each pair of classes, whose fitted value is sₖ - sₗ. The Hessian is the
    cross-products of those rows, with the weights pₖ·pₗ. In the pairs, each row counts the classes
    from its own, so that the first pairs give the lead of each other class over the row's own.
    """

    def __init__(self, shared: Objective) -> None:
        self.data, self.basis, self.family = shared.data, shared.basis, shared.family
        self.classes, self.ridge = shared.family.scores + 1, shared.ridge
        self.pairs = [(k, other) for other, k in itertools.combinations(range(self.classes), 2)]
        self.rows = self.paired(self.data.replace(Y=[]), self.data.Y[0])
        self.row_basis = self.mixed = identity_basis(len(self.rows.X))

    def paired(self, data: Data, labels: Vector) -> DesignRows:
        def signs(score: int) -> list[int]:
            places = [(score - label) % self.classes for label in labels]
            return [(place == k) - (place == other) for k, other in self.pairs for place in places]

        each, count = list(map(signs, range(1, self.classes))), len(self.pairs)
        high, low = (
            [memoryview(array("d", map(mul, sign, list(z) * count))) for sign in each for z in Z]
            for Z in precise_design(data, self.basis)
        )
        return DesignRows(high, [], None, data.n * count, low)

    def set_ridge(self, ridge: Vector) -> None:
        """Σ‖cₖ - their mean‖² is the sum over the pairs of ‖cₖ - cₗ‖² / K."""
        self.ridge, self.P = ridge, []
        if ridge:
            rows = penalty_rows(self.basis, ridge, 0)
            w = [weight / self.classes for weight in rows.weights()] * len(self.pairs)
            self.P = cross_products(self.paired(rows, [0] * rows.n).replace(w=w), self.mixed)[0]

    def __call__(self, theta: Vector) -> Derivatives:
        n, w, Z = self.data.n, self.data.weights(), self.rows.X
        values = weighted_sum(theta, Z)
        leads = [[0.0] * n, *(values[k * n : k * n + n] for k in range(self.classes - 1))]
        p, loss = softmax(leads, False), -dot(w, softmax(leads, True)[0])
        weighted = [multiply(w, p_k) for p_k in p]
        slopes = [x for column in weighted[1:] for x in column]
        gradient = dots(Z, slopes + [0.0] * (self.rows.n - len(slopes)))
        variances = [x for k, other in self.pairs for x in map(mul, weighted[k], p[other])]
        H = cross_products(self.rows.replace(w=variances), self.row_basis)[0]
        if self.P:
            shrinkage = weighted_sum(theta, self.P)
            loss, H = loss + dot(theta, shrinkage) / 2, matrix_sum(H, 1.0, self.P)
            gradient = add_multiple(gradient, 1, shrinkage)
        return loss, gradient, [*H, [-slope for slope in gradient]]

    def replaced(self, replacements: list[Replacement]) -> Objective:
        self.write_out(replacements)
        self.mixed = self.mixed.replace(replacements=self.mixed.replacements + replacements)
        self.set_ridge(self.ridge)
        return self

    def by_score(self, theta: Vector) -> Precise:
        (high,), (low,) = before_replacements(self.mixed, Precise.of([theta]))
        return Precise(self.split(high), self.split(low))

    def from_scores(self, vectors: Matrix) -> list[float]:
        return after_replacements(super().from_scores(vectors), self.mixed.replacements)

    def columns_by_score(self, columns: Matrix) -> list[Matrix]:
        return super().columns_by_score(unreplaced_columns(columns, self.mixed))
