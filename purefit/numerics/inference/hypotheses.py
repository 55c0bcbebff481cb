"""Wald's test that some coefficients c are all 0, and variance inflation.

Both need cᵀC⁻¹c, where C is the covariance of just these coefficients. Those of x, x² and x³ far
from zero are so correlated that doubles cannot hold C. But C is the matrix of cross-products of
what the vectors of the root do to c, so `normal_equation.gram_schmidt` can invert it.

>>> from ..design.basis import unit_basis
>>> from ..design.terms import linear_terms
>>> basis = unit_basis(linear_terms(2, False))
>>> covariance = Covariance(basis, [[1.0, 0.0], [1.0, 1.0]], [])  # C is [[2, 1], [1, 1]].
>>> [round(vif, 12) for vif in inflation_factors(covariance, [])]
[2.0, 2.0]
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot
from ...reference.errors import DataError
from ...reference.inference import variance_inflation
from ..core.algebra import as_rows, diagonal_matrix, dots, scaled_columns, squared_lengths
from ..core.columns import take, transpose
from ..core.double_double import ldexp
from ..core.elimination import RESOLUTION, Elimination, gauss_jordan
from ..core.records import DesignRows, Matrix, Record, Vector
from ..design.basis import Basis, exponents, identity_basis
from ..design.coefficients import Predictor, coefficient_rows
from ..design.loops import Precise, combine, cross_products, precise_combine
from ..linear.covariance import Covariance
from ..linear.dependence import PRINTED, null_vectors
from ..linear.least_norm import null_coefficients
from ..linear.normal_equation import MOST_INFLATION, gram_schmidt, summed
from .uncertainty import Uncertainty

#: The entries of a null vector may be off by this share, as those of an inverse are.
NULL_ERROR = 1e-9


class Untestable(DataError):
    """The data say nothing about the hypothesis."""


class Contrasts(Record):
    """Combinations of the chosen coefficients, each of variance 1 and independent under A⁻¹."""

    fixed: Matrix  # If the data leave the coefficients open: the combinations that they do fix.
    basis: Basis
    root: Matrix

    def of(self, c: DesignRows) -> Matrix:
        """A column for each contrast, with its value in each row of coefficients."""
        return combine(combined(c, self.fixed), self.basis, self.root)


def chosen_coefficients(basis: Basis, chosen: list[int], U: Precise) -> DesignRows:
    """A row for each u, and a column for each of the chosen coefficients, still scaled."""
    rows = coefficient_rows(basis)
    rows = DesignRows(take(rows.X, chosen), [], None, len(chosen), low=take(rows.low, chosen))
    high, low = precise_combine(rows, basis, U)
    return DesignRows(transpose(high), [], None, len(U.high), low=transpose(low))


def combined(c: DesignRows, combinations: Matrix) -> DesignRows:
    if not combinations:
        return c
    high, low = precise_combine(c, identity_basis(len(c.X)), Precise(combinations, []))
    return DesignRows(high, [], None, c.n, low=low)


def eliminated(rows: DesignRows, precision: float) -> tuple[Basis, Elimination]:
    basis = identity_basis(len(rows.X))
    S, squares = summed([rows], basis)
    return gram_schmidt([rows], (), basis, S, [precision**2 * x for x in squares], MOST_INFLATION)


def contrasts(covariance: Covariance, chosen: list[int], free: Matrix) -> Contrasts:
    """`free` are more directions of c, besides the null vectors, that are not to count."""
    basis, root, null = covariance
    moves = [[v[j] for j in chosen] for v in (*null_coefficients(basis, null), *free)]
    fixed = []
    if moves := list(filter(any, moves)):
        columns = transpose(moves)
        lengths = list(map(math.sqrt, squared_lengths(columns)))
        fixed = [v for v, _ in null_vectors(*eliminated(as_rows(columns), NULL_ERROR), lengths)]
        if not fixed:
            raise Untestable("the data do not fix these coefficients: their terms are collinear")
    rows = combined(chosen_coefficients(basis, chosen, Precise(root, [])), fixed)
    better, elimination = eliminated(rows, PRINTED**2)
    if not all(elimination.pivots):
        raise Untestable("the data cannot tell these coefficients apart")
    return Contrasts(fixed, better, elimination.root)


def wald(
    uncertainty: Uncertainty, f: Predictor, t: int, chosen: list[int], free: Matrix = ()
) -> tuple[float, int]:
    """cᵀC⁻¹c for target t, and the number of independent hypotheses."""
    covariance, s, robust, exponent, _, rounding = uncertainty
    independent, basis = contrasts(covariance, chosen, free), covariance.basis
    c = chosen_coefficients(f.basis, chosen, Precise(f.b[t : t + 1], f.low[t : t + 1]))
    powers = [a - b - exponent for a, b in zip(exponents(f.basis), exponents(basis))]
    units = [ldexp(1.0, powers[j]) for j in chosen]
    c = c.replace(X=scaled_columns(c.X, units), low=scaled_columns(c.low, units))
    values = [value for (value,) in independent.of(c)]
    count = len(values)
    if robust is None:
        if uncertainty.s_is_rounding():
            raise Untestable("the fit is exact, and its residuals are only rounding")
        length = math.hypot(*values)
        ratio = length / s if s else length * math.inf
        return ratio * ratio, count
    changes = independent.of(chosen_coefficients(basis, chosen, Precise(robust, [])))
    return robust_wald(changes, values, [rounding * rounding] * count, count), count


def wald_of_all_terms(uncertainty: Uncertainty, u: Vector, diagonal: Vector) -> tuple[float, int]:
    """The same for a robust covariance and all but the intercept, in a fifth of the time.

    Those c are 0 if those u are, which need no contrasts. `diagonal` is that of A.
    """
    covariance, _, robust, _, _, rounding = uncertainty
    noise = [math.inf] + [rounding * rounding / x if x else math.inf for x in diagonal[1:]]
    count = len(covariance.root) - 1
    return robust_wald(transpose(robust or []), u, noise, count), count


def robust_wald(changes: Matrix, values: Vector, noise: Vector, count: int) -> float:
    """For `count` of the values: those whose `changes` by the root are more than their noise."""
    C = cross_products(as_rows(changes), identity_basis(len(values)))[0]
    elimination = gauss_jordan(C, noise, RESOLUTION)
    scores = dots(elimination.root, values) if elimination.root else []
    if len(scores) < count:
        raise Untestable(
            "the robust covariance of the coefficients is singular: the fit is exact, there are "
            "too few clusters, or some terms pick out single clusters or rows"
        )
    return dot(scores, scores)


def inflation_factors(covariance: Covariance, free: Matrix) -> Vector:
    """Cⱼⱼ·(C⁻¹)ⱼⱼ of each term, under A⁻¹. It is infinite for a combination of the others."""
    basis, root, null = covariance
    chosen = list(range(basis.terms.intercept, basis.terms.size))
    try:
        independent = contrasts(covariance, chosen, free)
    except Untestable:
        return [math.inf] * len(chosen)
    units = as_rows(diagonal_matrix([1.0] * len(chosen)))
    precisions = squared_lengths(transpose(independent.of(units)))
    variances = squared_lengths(chosen_coefficients(basis, chosen, Precise(root, [])).X)
    moves = [*null_coefficients(basis, null), *free]
    return [
        math.inf if any(v[j] for v in moves) else variance_inflation(variance, precision)
        for j, variance, precision in zip(chosen, variances, precisions)
    ]
