"""The rows of a robust or a quantile fit, in the basis that least squares finds for them.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined. Its collinear
columns are left out, and `fit_of` then shares the fit among them, as it does for least squares.
"""

from __future__ import annotations

from ...reference.cleveland import median_deviation
from ...reference.errors import DataError
from ..core.columns import extremes
from ..linear.normal_equation import normal_equation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Data, Matrix, Vector
    from ..design.terms import Terms
    from ..linear.normal_equation import NormalEquation

#: So many rows are enough to tell the size of a typical value.
TYPICAL_ROWS = 100


def equation_of(data: Data, terms: Terms) -> NormalEquation:
    equation = normal_equation(data, terms)
    if not any(equation.elimination.pivots):
        raise DataError("every term is 0 in every row, and there is no intercept: nothing to fit")
    return equation


def independent(columns: Matrix, equation: NormalEquation) -> Matrix:
    """Of a column for each term, and perhaps more, those of the terms that are not collinear."""
    pivots = equation.elimination.pivots
    if all(pivots):
        return columns[: len(pivots)]
    return [column for column, pivot in zip(columns, pivots) if pivot]


def for_every_term(coefficients: Vector, equation: NormalEquation) -> list[float]:
    """Those of the independent terms, with a 0 for each of the others."""
    given = iter(coefficients)
    return [next(given) if pivot else 0.0 for pivot in equation.elimination.pivots]


def sampled_deviation(y: Vector) -> float:
    """How far a value usually lies from the median; or if a sample is all ties, the greatest."""
    return median_deviation(y[:: 1 + len(y) // TYPICAL_ROWS]) or max(map(abs, extremes(y)))
