"""A few rows that stand for all the data in least squares, in the user's own terms and units.

The classic gradient descent must see the terms as the user gave them. But its steps depend on the
design matrix Z, the weights W and a target y only through ZᵀWZ and ZᵀWy. The Cholesky factor R of
the normal equation has the same cross-products, and only as many rows as Z has columns.

To keep its digits, the normal equation works on other columns. It shifts each x and y to near 0,
scales them by powers of 2, and replaces a nearly collinear column by its residual on the others.
All three are undone here, on the rows of R.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined. A double-double
has 32 digits, as the sum of two doubles: high + low.
"""

from __future__ import annotations

from ..core.algebra import as_design, scaled_columns
from ..core.columns import check_all_finite
from ..core.double_double import ldexp
from ..core.records import Data, Matrix, Record
from ..design.basis import exponents, original_in_shifted, unscaled_basis
from ..design.coefficients import Fit, expansion_matrix
from ..design.loops import WEIGHTED, DoubleDouble, design, design_times
from ..design.replacements import inverse_basis
from ..linear.least_norm import fit_of
from ..linear.normal_equation import normal_equation
from ..linear.wide import dual_problem, is_wide

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..design.terms import Terms
    from ..linear.normal_equation import NormalEquation


class OriginalRows(Record):
    columns: Matrix  # One for each column of Z, and then for each target. The weights are in them.
    unexplained: list[float]  # What these rows leave out of each target's residual sum of squares.
    rank_only_fit: Fit  # Only to tell the rank, and which coefficients the data do not fix.


def original_rows(data: Data, terms: Terms) -> OriginalRows:
    """Rows with the weighted cross-products of these terms and the targets."""
    if is_wide(data, terms):
        return weighted_rows(data, terms)
    equation = normal_equation(data, terms)
    basis = equation.basis
    p = terms.column_count
    powers = exponents(basis)  # Each column was multiplied by 2 to this power.

    # An entry (j, k, share) says that original column k holds this share of shifted column j.
    # A share is the sum of a pair of floats. Column 0, the constant, gives each target its shift.
    shares = original_in_shifted(basis)
    if terms.intercept:
        for target, (shift, scale) in enumerate(basis.targets()):
            shares.append((0, p + target, (shift * scale, 0.0)))
    unshifting = expansion_matrix(len(powers), shares).high

    R = equation.elimination.triangle  # It goes on with a column for each target.
    unshifted = design_times(as_design(R[:p], R[p:]), inverse_basis(basis), unshifting)
    columns = scaled_columns(unshifted, [ldexp(1.0, -power) for power in powers])
    unexplained = [
        ldexp(squares, -2 * power) for squares, power in zip(equation.unexplained(), powers[p:])
    ]
    return OriginalRows(columns, unexplained, rank_only_fit(equation, len(data.Y)))


def weighted_rows(data: Data, terms: Terms) -> OriginalRows:
    """The data's own rows, each times √weight. With more terms than rows, R would be no smaller."""
    check_all_finite(data)
    targets = len(data.Y)
    # The rank is that of the dual problem, which has at most one column for each row.
    dual = dual_problem(data, terms)
    narrow_fit = rank_only_fit(normal_equation(dual.data, dual.terms), targets)
    columns = design(data, unscaled_basis(terms, targets), WEIGHTED)
    return OriginalRows(columns, [0.0] * targets, dual.widened(narrow_fit, penalised=False))


def rank_only_fit(equation: NormalEquation, targets: int) -> Fit:
    """A fit that has the rank of this normal equation, and 0 as its solution for each target."""
    zeros = [[0.0] * equation.basis.terms.column_count for _ in range(targets)]
    return fit_of(equation, DoubleDouble.of(zeros))
