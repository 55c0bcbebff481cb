"""A few rows that stand for all the data, so that the lasso's steps never pass over the data.

Let Z hold the model's terms as columns, and W the weights. The Cholesky factor R of ZᵀWZ, called
the triangle, has a row for each term and the same cross-products as the data. So for any c,

    Σ wᵢ(yᵢ - zᵢ·c)² = ‖R⁻ᵀZᵀWy - R·c‖² + the residual sum of squares (RSS) of least squares.

R is computed in a basis: columns that are shifted, scaled and recombined, to lose fewer digits. But
an L1 penalty or a bound acts on the user's own terms, so R is carried back to those.

Wide data, with more terms than rows, have few rows already. Row i is only multiplied by √wᵢ.

>>> from ..design.terms import linear_terms
>>> data = Data(X=[[1.0, 2.0, 3.0, 4.0]], Y=[[2.0, 3.0, 5.0, 6.0]], w=None, n=4)
>>> rows = compressed_rows(data, linear_terms(1, intercept=True))
>>> len(rows.M[0]), round(rows.unexplained[0], 12)
(2, 0.2)
"""

from __future__ import annotations

from ..core.algebra import squared_lengths
from ..core.columns import full_ranges, sampled_ranges
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import Basis, scaled_basis, shifted_basis
from ..design.coefficients import scaled_penalties
from ..design.loops import WEIGHTED, design
from ..design.moments import terms_as_columns
from ..design.terms import Terms
from ..linear.normal_equation import NormalEquation, are_safe_unscaled, normal_equation
from ..linear.wide import is_wide
from .original_terms import check_powers_distinct, original_columns
from .penalty import without_overflow
from .problem import LassoProblem, length_tolerances

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .penalty import Penalty


class CompressedRows(Record):
    """Rows M and Y such that ‖Y[t] - M·c‖² + unexplained[t] is the data's RSS for target t."""

    M: Matrix  # A column for any intercept, and for each of the user's terms, shifted and scaled.
    Y: Matrix  # A column for each target, shifted and scaled.
    unexplained: list[float]
    tolerances: Vector  # The length below which each column's residual on the others counts as 0.
    weight: float  # The total weight of the data.
    basis: Basis  # It holds the shifts and the scales.
    terms: Terms  # The model's. The basis of wide data takes each term for a feature of its own.
    equation: NormalEquation | None  # The one whose triangle M is. None for wide data.

    def is_wide(self) -> bool:
        """Whether these are rows of the data themselves, and not of a triangle."""
        return self.equation is None

    def includes_l2(self) -> bool:
        """Whether the triangle has an L2 penalty in it, which the RSS above then includes."""
        return self.equation is not None and bool(self.equation.ridge)


def compressed_rows(data: Data, terms: Terms, ridge: Vector = ()) -> CompressedRows:
    """The rows that stand for the data. A triangle takes in `ridge`, each term's L2 penalty."""
    if not is_wide(data, terms):
        return rows_of_equation(normal_equation(data, terms, ridge), data.total_weight())
    data, column_terms = terms_as_columns(data, terms)  # Each term is now a column of X.
    _, middles, _ = sampled_ranges(data)
    rows = wide_rows(data, shifted_basis(column_terms, middles), terms)
    if are_safe_unscaled(squared_lengths(rows.M) + squared_lengths(rows.Y), data):
        return rows
    # In such extreme units, products would overflow or underflow unless the columns are scaled.
    return wide_rows(data, scaled_basis(column_terms, full_ranges(data)), terms)


def wide_rows(data: Data, basis: Basis, terms: Terms) -> CompressedRows:
    """The data's own rows, shifted and scaled as the basis says, and each multiplied by √wᵢ."""
    columns = design(data, basis, WEIGHTED)
    M = columns[: terms.column_count]
    return CompressedRows(
        M=M,
        Y=columns[terms.column_count :],
        unexplained=[0.0] * len(data.Y),
        tolerances=length_tolerances(M),
        weight=data.total_weight(),
        basis=basis,
        terms=terms,
        equation=None,
    )


def rows_of_equation(equation: NormalEquation, weight: float) -> CompressedRows:
    """The triangle of a normal equation, for data of this total weight."""
    elimination, basis = equation.elimination, equation.basis
    size = basis.terms.column_count
    M = original_columns(elimination.triangle[:size], basis)
    if not basis.terms.is_linear:
        check_powers_distinct(equation, M)
    are_independent = all(elimination.pivots)
    return CompressedRows(
        M=M,
        Y=elimination.triangle[size:],
        unexplained=equation.unexplained(),
        tolerances=[0.0] * size if are_independent else length_tolerances(M),
        weight=weight,
        basis=basis,
        terms=basis.terms,
        equation=equation,
    )


def problem_of(rows: CompressedRows, target: int, penalty: Penalty) -> LassoProblem:
    """The lasso problem of one target, with the user's penalty restated for the scaled columns."""
    basis, terms = rows.basis, rows.terms
    l1 = l2 = zeros = [0.0] * terms.column_count
    if penalty.l1:
        l1 = scaled_penalties(basis, penalty.l1, power=1)
        # Scaling y scales c with it. The RSS and the L2 part grow by its square, and so must this.
        _, y_scale = basis.targets()[target]
        if y_scale != 1:
            l1 = [x * y_scale for x in l1]
    if penalty.l2:
        l2 = scaled_penalties(basis, penalty.l2, power=2)
    positive = [1.0 if penalty.positive else 0.0] * terms.column_count
    if terms.intercept:
        positive[0] = 0.0
    return LassoProblem(
        M=rows.M,
        y=rows.Y[target],
        origin=zeros,  # The coefficients are measured from 0.
        l1=without_overflow(l1),
        l2=without_overflow(l2),
        positive=positive,
        tolerances=rows.tolerances,
    )
