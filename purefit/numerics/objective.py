"""The objective of a generalised linear model, as a function of the coefficients θ of a basis.

The Hessian is ZᵀWZ with weights that change from step to step, so a basis that was good at the
start may not stay so. Its columns are then replaced, just as for least squares.

With K > 2 classes each has its coefficients, and only their differences matter to the loss. The L2
norm is least when they sum to zero. So the K - 1 differences from class 0 are fitted, under the
penalty that they then have: Σ‖θₖ‖² - ‖Σθₖ‖²/K.
"""

from __future__ import annotations

import itertools
import math
from array import array

from ..reference.arithmetic import dot
from ..reference.logistic import log_softmax
from .algebra import matrix_sum, sparse_matrix, weighted_sum
from .basis import Basis, Replacement, after_replacements, identity_basis
from .coefficients import identity_rows, penalty_matrix, penalty_rows
from .design import (
    Precise,
    combine,
    cross_products,
    precise_combine,
    precise_design,
    residual_products,
)
from .lasso import unreplaced_columns
from .likelihood import Family, likelihood
from .records import Data, DesignRows, Floats, Matrix, Vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reference.newton import Derivatives

#: `Pairwise` stores its design whole, in at most 1.6 GB.
MOST_CELLS = 10**8


class Objective:
    """All scores share one basis."""

    def __init__(self, data: Data, basis: Basis, family: Family, ridge: Vector) -> None:
        self.data, self.basis, self.family, self.ridge = data, basis, family, ridge
        self.P: Matrix = penalty_matrix(basis, ridge) if ridge else []
        if ridge and family.scores > 1:
            self.P = of_differences(self.P, family.scores)

    def __call__(self, theta: Vector, hessian: bool = True) -> Derivatives:
        return likelihood(self.data, self.basis, self.family, theta, self.P, hessian)

    def with_ridge(self, ridge: Vector) -> Objective:
        return Objective(self.data, self.basis, self.family, ridge)

    def replaced(self, replacements: list[Replacement]) -> Objective | None:
        """The same objective after these replacements of the entries of θ, if that can be done."""
        if self.family.scores == 1:
            basis = self.basis.replace(replacements=self.basis.replacements + replacements)
            return Objective(self.data, basis, self.family, self.ridge)
        cells = self.data.n * self.basis.terms.size * self.family.scores**3 // 2
        return Pairwise(self, replacements) if cells <= MOST_CELLS else None

    def by_score(self, theta: Vector) -> Floats:
        """The coefficients of each score, in `self.basis`."""
        p = self.basis.terms.size
        return [list(theta[k : k + p]) for k in range(0, len(theta), p)]

    def from_scores(self, vectors: Matrix) -> list[float]:
        """θ for those coefficients."""
        return [x for vector in vectors for x in vector]

    def columns_by_score(self, columns: Matrix) -> list[Matrix]:
        """A matrix with a column for each entry of θ, as one for each score, in `self.basis`."""
        p = self.basis.terms.size
        return [columns[k : k + p] for k in range(0, len(columns), p)]


def of_differences(P: Matrix, count: int) -> Matrix:
    """The penalty on `count` differences from class 0: the Kronecker product of I - 11ᵀ/K and P."""
    p = len(P)
    nonzero = [(i, j, x) for j, column in enumerate(P) for i, x in enumerate(column) if x]
    entries = [
        (a * p + i, b * p + j, ((a == b) - 1 / (count + 1)) * x)
        for a, b in itertools.product(range(count), repeat=2)
        for i, j, x in nonzero
    ]
    return sparse_matrix(count * p, count * p, entries)


class Pairwise(Objective):
    """Softmax, for when the Hessian needs replacements that mix the scores of different classes.

    That happens where two classes meet at features of 10⁹, say, and two others at features of 1.
    So the design is written out, with a column for each entry of θ. It has a row for each row of
    the data and each pair of classes k > l, whose fitted value is sₖ - sₗ. The Hessian is the
    cross-products of those rows, with the weights pₖ·pₗ.
    """

    def __init__(self, shared: Objective, replacements: list[Replacement]) -> None:
        self.data, self.basis, self.family = shared.data, shared.basis, shared.family
        self.shared, self.ridge, classes = shared, shared.ridge, shared.family.scores + 1
        self.pairs = [(k, other) for k in range(classes) for other in range(k)]
        self.rows = self.paired(self.data.replace(Y=[]))
        self.mixed = identity_basis(len(self.rows.X)).replace(replacements=replacements)
        self.P = []
        if self.ridge:  # Σ‖cₖ - their mean‖² is the sum over the pairs of ‖cₖ - cₗ‖² / K.
            rows = penalty_rows(self.basis, self.ridge, 0)
            w = [weight / classes for weight in rows.weights()] * len(self.pairs)
            self.P = cross_products(self.paired(rows).replace(w=w), self.mixed)[0]

    def paired(self, data: Data) -> DesignRows:
        def spread(column: Vector, score: int) -> Vector:
            signs = [(score == k) - (score == other) for k, other in self.pairs]
            times = {sign: array("d", [sign * x for x in column]) for sign in set(signs)}
            return memoryview(b"".join(times[sign] for sign in signs)).cast("d")

        scores = range(1, self.family.scores + 1)
        high, low = (
            [spread(z, k) for k in scores for z in Z] for Z in precise_design(data, self.basis)
        )
        return DesignRows(high, [], None, data.n * len(self.pairs), low)

    def __call__(self, theta: Vector, hessian: bool = True) -> Derivatives:
        n, y, w = self.data.n, self.data.Y[0], self.data.weights()
        (values,) = combine(self.rows, self.mixed, [theta])
        leads = {pair: values[place * n : (place + 1) * n] for place, pair in enumerate(self.pairs)}

        def lead(k: int, own: int, i: int) -> float:
            return leads[k, own][i] if k > own else -leads[own, k][i] if k < own else 0.0

        classes = range(self.family.scores + 1)
        logs = [log_softmax([lead(k, int(y[i]), i) for k in classes]) for i in range(n)]
        p = [list(map(math.exp, log)) for log in logs]
        slopes, variances = [], []
        for k, other in self.pairs:
            rows = list(zip(w, y, p))
            slopes += [
                w_i * (q[k] * (y_i == other) - q[other] * (y_i == k)) for w_i, y_i, q in rows
            ]
            variances += [w_i * q[k] * q[other] for w_i, _, q in rows]
        zero = Precise.of([[0.0] * len(theta)])
        gradient = residual_products(self.rows.replace(Y=[slopes]), self.mixed, zero)[0].high[0]
        loss = -dot(w, [log[int(y_i)] for log, y_i in zip(logs, y)])
        H = cross_products(self.rows.replace(w=variances), self.mixed)[0]
        if self.P:
            shrinkage = weighted_sum(theta, self.P)
            loss, H = loss + dot(theta, shrinkage) / 2, matrix_sum(H, 1.0, self.P)
            gradient = [a + b for a, b in zip(gradient, shrinkage)]
        return loss, gradient, [*H, [-slope for slope in gradient]]

    def with_ridge(self, ridge: Vector) -> Objective:
        return Pairwise(self.shared.with_ridge(ridge), self.mixed.replacements)

    def replaced(self, replacements: list[Replacement]) -> Objective:
        return Pairwise(self.shared, self.mixed.replacements + replacements)

    def by_score(self, theta: Vector) -> Floats:
        unmixed = precise_combine(identity_rows(self.mixed), self.mixed, Precise.of([theta]))
        return super().by_score(unmixed.high[0])

    def from_scores(self, vectors: Matrix) -> list[float]:
        return after_replacements(super().from_scores(vectors), self.mixed.replacements)

    def columns_by_score(self, columns: Matrix) -> list[Matrix]:
        return super().columns_by_score(unreplaced_columns(columns, self.mixed))
