"""The objective of softmax, in a form whose basis can mix the scores of different classes.

Where two classes meet at features of 10⁹, say, and two others at features of 1, no one basis keeps
the digits of the whole Hessian. So the design is written out, with a column for each entry of θ,
and any of those columns can then be replaced by its residual from the others.

That design has a row for each row of the data and each pair of classes k and l. Its fitted value
is sₖ - sₗ, and the Hessian is the cross-products of these rows, with the weights pₖ·pₗ. Each row of
the data counts the classes from its own. So its first pairs give the lead of every other class over
its own, and those leads fix its loss.

A score is a row's linear predictor.
"""

from __future__ import annotations

import itertools
from array import array
from operator import mul

from ...reference.arithmetic import dot, multiply
from ...reference.matrices import add_multiple
from ..core.algebra import dots, matrix_sum, weighted_sum
from ..core.records import DesignRows
from ..design.basis import identity_basis
from ..design.coefficients import penalty_rows
from ..design.loops import DoubleDouble, cross_products, precise_design
from ..design.replacements import after_replacements, before_replacements, unreplaced_columns
from .likelihood import split
from .objective import Objective
from .probabilities import LOGARITHMS, PROBABILITIES, softmax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...reference.newton import Derivatives
    from ..core.records import Data, Matrix, Vector
    from ..design.basis import Replacement


#: The design is stored whole, in at most 1.6 GB.
MOST_CELLS = 10**8


def fits_in_memory(shared: Objective) -> bool:
    """Whether the pairwise design of this objective may be written out."""
    return (
        shared.data.n * shared.basis.terms.column_count * shared.family.score_count**3 // 2
        <= MOST_CELLS
    )


class Pairwise(Objective):
    """The same function as an `Objective` of softmax. θ is in the basis `mixed`."""

    def __init__(self, shared: Objective) -> None:
        self.data, self.basis, self.family = shared.data, shared.basis, shared.family
        self.classes, self.l2, self.P = shared.family.score_count + 1, shared.l2, shared.P
        self.pairs = [(k, other) for other, k in itertools.combinations(range(self.classes), 2)]
        self.rows = self.paired_rows(self.data.without_targets(), self.data.Y[0])
        self.row_basis = self.mixed = identity_basis(len(self.rows.X))

    def paired_rows(self, data: Data, labels: Vector) -> DesignRows:
        """The design of these rows, whose own classes are the `labels`, pair after pair."""
        signs = [self.signs(label, labels) for label in range(1, self.classes)]

        def columns(Z: Matrix) -> Matrix:
            repeated = [list(z) * len(self.pairs) for z in Z]
            return [memoryview(array("d", map(mul, own, z))) for own in signs for z in repeated]

        high, low = precise_design(data, self.basis)
        return DesignRows(columns(high), [], None, data.n * len(self.pairs), low=columns(low))

    def signs(self, label: int, labels: Vector) -> list[int]:
        """For each row of the design: 1 if this class is its k, -1 if it is its l, and else 0."""
        places = [(label - own) % self.classes for own in labels]
        return [
            1 if place == k else -1 if place == other else 0
            for k, other in self.pairs
            for place in places
        ]

    def set_l2(self, l2: Vector) -> None:
        """Make P from rows too: Σ‖cₖ - their mean‖² is the sum over the pairs of ‖cₖ - cₗ‖² / K."""
        self.l2, self.P = l2, []
        if l2:
            rows = penalty_rows(self.basis, l2, 0)
            w = [weight / self.classes for weight in rows.weights()] * len(self.pairs)
            paired = self.paired_rows(rows, [0] * rows.n).replace(w=w)
            self.P, _ = cross_products(paired, self.mixed)

    def __call__(self, theta: Vector) -> Derivatives:
        n, w, Z = self.data.n, self.data.weights(), self.rows.X
        leads = [[0.0] * n, *split(weighted_sum(theta, Z)[: n * (self.classes - 1)], n)]
        p, loss = softmax(leads, PROBABILITIES), -dot(w, softmax(leads, LOGARITHMS)[0])
        weighted = [multiply(w, p_k) for p_k in p]
        slopes = [x for column in weighted[1:] for x in column]  # Of the loss, in each lead.
        gradient = dots(Z, slopes + [0.0] * (self.rows.n - len(slopes)))
        curvatures = [x for k, other in self.pairs for x in map(mul, weighted[k], p[other])]
        H = cross_products(self.rows.replace(w=curvatures), self.row_basis)[0]
        if self.P:
            shrinkage = weighted_sum(theta, self.P)
            loss, H = loss + dot(theta, shrinkage) / 2, matrix_sum(H, 1.0, self.P)
            gradient = add_multiple(gradient, 1, shrinkage)
        return loss, gradient, [*H, [-slope for slope in gradient]]

    def replace_columns(self, replacements: list[Replacement]) -> None:
        self.store_rows(replacements)
        self.mixed = self.mixed.replace(replacements=self.mixed.replacements + replacements)
        self.set_l2(self.l2)

    def by_score(self, theta: Vector) -> DoubleDouble:
        (high,), (low,) = before_replacements(self.mixed, DoubleDouble.of([theta]))
        return DoubleDouble(
            split(high, self.basis.terms.column_count), split(low, self.basis.terms.column_count)
        )

    def from_scores(self, coefficients: Matrix) -> list[float]:
        return after_replacements(super().from_scores(coefficients), self.mixed.replacements)

    def columns_by_score(self, columns: Matrix) -> list[Matrix]:
        return super().columns_by_score(unreplaced_columns(columns, self.mixed))
