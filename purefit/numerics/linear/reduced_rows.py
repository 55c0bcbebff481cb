"""What least squares keeps of its rows: a triangle, which has the same cross-products as they do.

Let Z be the design matrix, W the weights and u the solution. The Cholesky factor R of ZᵀWZ is a
triangle with a row for each column of Z, and RᵀR = ZᵀWZ. So the rows of R, with the targets R·u,
have the same solution as all the data. Only the residual sum of squares (RSS) is missing, and is
noted beside them. That is enough for a summary, and for adding more rows later.

The columns of Z are those of a `Basis`: the user's terms, shifted and scaled, with each nearly
collinear one replaced by its residual from the others.

>>> from ..core.records import Data
>>> from ..design.terms import linear_terms
>>> from .refinement import least_squares
>>> data = Data([[1.0, 2.0, 3.0]], [[2.0, 3.0, 5.0]], None, 3)
>>> rows = reduced(least_squares(data, linear_terms(1, True)), (), 3.0)
>>> len(rows.triangle[0]), round(6 * rows.minimum[0], 12)
(2, 1.0)
"""

from __future__ import annotations

from ..core.columns import copy_of
from ..core.elimination import LEAST_PIVOT_SHARE
from ..core.records import Record
from .covariance import covariance_of
from .dependence import null_vectors
from .normal_equation import STRICTER, invert_in_order, summed
from .refinement import solve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.columns import Ranges
    from ..core.records import Data, Matrix, Vector
    from ..design.loops import DoubleDouble
    from .covariance import Covariance
    from .normal_equation import NormalEquation
    from .refinement import Solution


class ReducedRows(Record):
    """Rows reduced to the triangle R. All but `ridge`, `ranges` and `weight` are in R's basis."""

    covariance: Covariance  # It holds that basis, and the null vectors of any dependent columns.
    triangle: Matrix  # The columns of R.
    u: DoubleDouble  # The solution, for each target.
    minimum: list[float]  # The RSS of each target, plus its penalty.
    total_squares: list[float]  # The total sum of squares of each target.
    ridge: Vector  # The penalty on each term, which RᵀR includes. Empty if there is none.
    ranges: Ranges  # The least, a middle and the greatest value of each feature and target.
    weight: float  # The sum of the weights.
    sure_rank: int  # How many columns are so clearly independent that more rows cannot undo it.
    #: What later rows are added to, if R has lost what they may need.
    finer: ReducedRows | Data | None = None


def reduced(
    solution: Solution, ridge: Vector, weight: float, data: Data | None = None
) -> ReducedRows:
    """The triangle of a solution, whose rows have this total `weight` and the penalty `ridge`.

    `data` are those rows, if all are at hand. While they do not outnumber a triangle's, they are
    kept too: so few cannot show which columns are dependent, or which row is an outlier.
    """
    equation = solution.equation
    kept = ReducedRows(
        covariance=covariance_of(equation),
        triangle=equation.elimination.triangle,
        u=solution.u,
        minimum=solution.minimum,
        total_squares=equation.total_squares,
        ridge=ridge,
        ranges=equation.ranges,
        weight=weight,
        sure_rank=equation.sure_rank(),
    )
    if data is not None and data.n <= equation.basis.terms.column_count:
        return kept.replace(finer=copy_of(data))
    if not drops_needed_residuals(equation):
        return kept
    finer, u, minimum = solve(with_stricter_rank(equation))
    covariance, triangle = covariance_of(finer), finer.elimination.triangle
    return kept.replace(
        finer=kept.replace(covariance=covariance, triangle=triangle, u=u, minimum=minimum)
    )


def drops_needed_residuals(equation: NormalEquation) -> bool:
    """Whether the triangle drops residuals of dependent columns that later rows may need.

    A column counts as dependent if its residual from the others is within its rounding error, and
    the triangle omits that residual. If other columns are nearly collinear too, later rows may
    just tip it into independence. Its coefficient is then huge, and multiplies what was omitted.
    """
    elimination = equation.elimination
    nearly_collinear = [j for j, _ in equation.basis.replacements if elimination.pivots[j]]
    if not (equation.null and nearly_collinear):
        return False
    # A residual may be within the rounding of the data, and yet above that of the arithmetic.
    squared_residuals, before_cancelling = elimination.left, elimination.uncancelled
    return any(
        squared_residuals[j] > LEAST_PIVOT_SHARE * before_cancelling[j]
        for j in elimination.aliased()
    )


def with_stricter_rank(equation: NormalEquation) -> NormalEquation:
    """The equation with a column counted as dependent only if it is so to eight digits more."""
    rows, basis = equation.parts, equation.basis
    tolerances = [STRICTER * square for square in equation.elimination.tolerances]  # 1e-8, squared.
    cross_products = summed(rows, basis).products
    basis, elimination = invert_in_order(rows, basis, cross_products, tolerances, equation.ridge)
    column_lengths = equation.lengths
    null = null_vectors(basis, elimination, column_lengths)
    return equation.replace(basis=basis, elimination=elimination, null=null)
