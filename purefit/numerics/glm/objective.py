"""The objective of a generalised linear model, as a function of the coefficients θ of a basis.

The Hessian is ZᵀWZ with weights that change from step to step, so a basis (the terms, shifted and
scaled) that was good at the start may not stay so. A column that has become nearly a combination of
others is then replaced by its residual from them, just as for least squares: see
`linear.normal_equation`.

With K > 2 classes each has its coefficients, and only their differences matter to the loss. The L2
norm is least when they sum to zero. So the K - 1 differences from class 0 are fitted, under the
penalty that they then have: Σ‖θₖ‖² - ‖Σθₖ‖²/K.

A score is a row's linear predictor.
"""

from __future__ import annotations

import itertools

from ...reference.arithmetic import dot
from ...reference.families import Family
from ...reference.matrices import add_multiple
from ..core.algebra import matrix_of_entries, matrix_sum, weighted_sum
from ..core.records import Data, DesignRows, Matrix, Vector
from ..design.basis import Basis, Replacement
from ..design.coefficients import penalty_matrix
from ..design.loops import DoubleDouble, precise_design
from .likelihood import WITH_HESSIAN, likelihood, split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...reference.newton import Derivatives


class Objective:
    """The loss and the L2 penalty, as a function of θ. All the scores share one basis."""

    def __init__(self, data: Data, basis: Basis, family: Family, l2: Vector) -> None:
        self.data, self.basis, self.family = data, basis, family
        # What each pass reads: at first the data, and after any replacement a stored design.
        self.rows, self.row_basis = data, basis
        self.set_l2(l2)

    def set_l2(self, l2: Vector) -> None:
        """Make P, for which θᵀPθ/2 is this penalty on the user's coefficients."""
        self.l2, self.P = l2, penalty_matrix(self.basis, l2) if l2 else []
        if l2 and self.family.score_count > 1:
            self.P = penalty_on_differences(self.P, self.family.score_count)

    def __call__(self, theta: Vector) -> Derivatives:
        return likelihood(self.rows, self.row_basis, self.family, theta, self.P, WITH_HESSIAN)

    def replace_columns(self, replacements: list[Replacement]) -> None:
        """Move to the basis that these replacements give. There must be only one score."""
        self.store_rows(replacements)
        self.basis = self.basis.replace(replacements=self.basis.replacements + replacements)
        self.set_l2(self.l2)

    def store_rows(self, replacements: list[Replacement]) -> None:
        """Store the design with the replacements made, so that a pass only reads it."""
        rows, basis = self.rows, self.row_basis
        basis = basis.replace(replacements=basis.replacements + replacements)
        high, low = precise_design(rows.without_targets(), basis)
        self.rows = DesignRows(high, rows.Y, rows.w, rows.n, rows.offset, low=low)
        self.row_basis = basis.without_replacements()

    def by_score(self, theta: Vector) -> DoubleDouble:
        """The coefficients of each score, in `self.basis`."""
        return DoubleDouble.of(split(theta, self.basis.terms.column_count))

    def from_scores(self, coefficients: Matrix) -> list[float]:
        """θ, from the coefficients of each score in `self.basis`."""
        return [x for own in coefficients for x in own]

    def columns_by_score(self, columns: Matrix) -> list[Matrix]:
        """A matrix with a column for each entry of θ, cut into one matrix for each score."""
        p = self.basis.terms.column_count
        return [columns[k : k + p] for k in range(0, len(columns), p)]


def with_penalty(here: Derivatives, theta: Vector, P: Matrix) -> Derivatives:
    """The derivatives at θ, after θᵀPθ/2 is added to the objective."""
    value, gradient, equation = here  # The Hessian, with minus the gradient as a last column.
    slopes, size = weighted_sum(theta, P), len(theta)
    side = matrix_of_entries(size, size + 1, [(j, size, -x) for j, x in enumerate(slopes)])
    equation = matrix_sum(matrix_sum(equation, 1.0, P), 1.0, side)
    return value + dot(theta, slopes) / 2, add_multiple(gradient, 1, slopes), equation


def penalty_on_differences(P: Matrix, count: int) -> Matrix:
    """The penalty on `count` differences from class 0: the Kronecker product of I - 11ᵀ/K and P."""
    p = len(P)
    nonzero = [(i, j, x) for j, column in enumerate(P) for i, x in enumerate(column) if x]
    entries = [
        (a * p + i, b * p + j, (float(a == b) - 1 / (count + 1)) * x)
        for a, b in itertools.product(range(count), repeat=2)
        for i, j, x in nonzero
    ]
    return matrix_of_entries(count * p, count * p, entries)
