"""Wald's test that some chosen coefficients c are all 0, and variance inflation factors.

Both need C⁻¹, where C is the covariance of just these coefficients: the statistic is cᵀC⁻¹c. The
coefficients of x, x² and x³ far from zero are so correlated that doubles cannot hold C. So C is
never formed from an inverse. We find contrasts instead: combinations of c that are uncorrelated
and have the variance 1. The statistic is the sum of their squares.

The fit works in a basis, whose terms are shifted and scaled by powers of two, and have the
coefficients u. With A its cross-products or its Hessian, it keeps a root: a matrix F with
F·Fᵀ = A⁻¹. Turn each column of F from u into c, and take these as the rows of a table. Its
cross-products are C, so Gram-Schmidt on its columns gives the contrasts.

Where terms are collinear, c can move along a null vector without changing the fit. Only the
combinations that no such move changes can be tested. If the terms add up to a constant, a test of
them all leaves that direction `free` in the same way.

Softmax has several sets of coefficients, one for each class but the one that they are compared
with. They share the columns of one root, so a test of them all just puts their tables side by side.

A matrix is a list of columns. `DesignRows` hold each number as X + low, to 32 digits, and so does a
fitted function f its coefficients, as b + low. An `Uncertainty` has the root F; the residual
deviation s, or else a `robust` root; the `rounding` of a residual; and the `exponent` of y's scale.

>>> from ..design.basis import unscaled_basis
>>> from ..design.terms import linear_terms
>>> basis = unscaled_basis(linear_terms(2, False))
>>> covariance = Covariance(basis, [[1.0, 0.0], [1.0, 1.0]], [])  # C is [[2, 1], [1, 1]].
>>> [round(vif, 12) for vif in inflation_factors(covariance, [])]
[2.0, 2.0]
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot
from ...reference.errors import DataError
from ...reference.inference import variance_inflation
from ..core.algebra import as_design, diagonal_matrix, dots, scaled_columns, squared_lengths
from ..core.columns import take, transpose
from ..core.double_double import ldexp
from ..core.elimination import LEAST_PIVOT_SHARE, Elimination, gauss_jordan
from ..core.records import DesignRows, Matrix, Record, Vector
from ..design.basis import Basis, exponents, identity_basis
from ..design.coefficients import Predictor, coefficient_rows
from ..design.loops import DoubleDouble, cross_products, design_times, precise_design_times
from ..linear.covariance import Covariance
from ..linear.dependence import DATA_ROUNDING, null_vectors
from ..linear.least_norm import null_coefficients
from ..linear.normal_equation import gram_schmidt, summed
from .uncertainty import Uncertainty

#: The entries of a null vector may be off by this share, as those of an inverse are.
NULL_ERROR = 1e-9
#: Coefficients that are computed to 32 digits may be off by this share.
COEFFICIENT_ERROR = DATA_ROUNDING**2


class Untestable(DataError):
    """The data say nothing about the hypothesis."""


class Contrasts(Record):
    """Combinations of the chosen coefficients, each of variance 1 and independent under A⁻¹."""

    fixed: Matrix  # If the data leave the coefficients open: the combinations that they do fix.
    basis: Basis  # What Gram-Schmidt made of those combinations, or of the coefficients.
    root: Matrix  # Each contrast, as a combination of the columns of that basis.

    def of(self, c: DesignRows) -> Matrix:
        """A column for each contrast, with its value in each row of coefficients."""
        return design_times(restricted(c, self.fixed), self.basis, self.root)


def chosen_coefficients(basis: Basis, chosen: list[int], U: DoubleDouble) -> DesignRows:
    """A row for each u in U, and a column for each chosen c, still in the scale of the basis."""
    every = coefficient_rows(basis)  # Row j of these gives cⱼ when it is multiplied by u.
    rows = DesignRows(
        X=take(every.X, chosen), Y=[], w=None, n=len(chosen), low=take(every.low, chosen)
    )
    c = precise_design_times(rows, basis, U)
    return DesignRows(X=transpose(c.high), Y=[], w=None, n=len(U.high), low=transpose(c.low))


def side_by_side_rows(tables: list[DesignRows]) -> DesignRows:
    """One table with the columns of all these."""
    if len(tables) == 1:
        return tables[0]
    X, low = ([c for table in tables for c in getattr(table, part)] for part in ("X", "low"))
    return tables[0].replace(X=X, low=low)


def rows_of_roots(basis: Basis, chosen: list[int], roots: list[Matrix]) -> DesignRows:
    """A table whose cross-products are the covariance of the chosen c of each set."""
    tables = [chosen_coefficients(basis, chosen, DoubleDouble(root, [])) for root in roots]
    return side_by_side_rows(tables)


def fitted_coefficients(one: Uncertainty, f: Predictor, t: int, chosen: list[int]) -> DesignRows:
    """The chosen c of set t of a fitted function, as one row, in the scales of the covariance."""
    c = chosen_coefficients(f.basis, chosen, DoubleDouble(f.b[t : t + 1], f.low[t : t + 1]))
    pairs = zip(exponents(f.basis), exponents(one.covariance.basis))
    powers = [a - b - one.exponent for a, b in pairs]
    units = [ldexp(1.0, powers[j]) for j in chosen]
    return c.replace(X=scaled_columns(c.X, units), low=scaled_columns(c.low, units))


def restricted(c: DesignRows, combinations: Matrix) -> DesignRows:
    """These combinations of the columns of c; or c itself, if none are given."""
    if not combinations:
        return c
    columns = precise_design_times(c, identity_basis(len(c.X)), DoubleDouble(combinations, []))
    return DesignRows(X=columns.high, Y=[], w=None, n=c.n, low=columns.low)


def eliminated(rows: DesignRows, relative_error: float) -> tuple[Basis, Elimination]:
    """Gram-Schmidt on the columns of a table. One whose residual is within its error is skipped."""
    basis = identity_basis(len(rows.X))
    sums = summed([rows], basis)
    tolerances = [relative_error**2 * square for square in sums.squares]
    return gram_schmidt([rows], basis, sums.products, tolerances)


def contrasts(sets: list[Covariance], chosen: list[int], free: Matrix) -> Contrasts:
    """The contrasts of the chosen coefficients of one or more sets.

    `free` are more directions in which c may move without counting, besides the null vectors.
    """
    basis = sets[0].basis
    directions = [*null_coefficients(basis, sets[0].null), *free]
    of_one = list(filter(any, ([v[j] for j in chosen] for v in directions)))
    zeros, count = [0.0] * len(chosen), len(sets)
    moves = [zeros * k + v + zeros * (count - 1 - k) for k in range(count) for v in of_one]
    table = rows_of_roots(basis, chosen, [covariance.root for covariance in sets])
    fixed = []
    if moves:  # The combinations that no move changes are the null vectors of the table of moves.
        columns = transpose(moves)
        lengths = list(map(math.sqrt, squared_lengths(columns)))
        basis, elimination = eliminated(as_design(columns), NULL_ERROR)
        fixed = [v.vector for v in null_vectors(basis, elimination, lengths)]
        if not fixed:
            raise Untestable("the data do not fix these coefficients: their terms are collinear")
    basis, elimination = eliminated(restricted(table, fixed), COEFFICIENT_ERROR)
    if not all(elimination.pivots):
        raise Untestable("the data cannot tell these coefficients apart")
    return Contrasts(fixed, basis, elimination.root)


def wald(
    sets: dict[int, Uncertainty], f: Predictor, chosen: list[int], free: Matrix = ()
) -> tuple[float, int]:
    """Wald's statistic cᵀC⁻¹c, and its degrees of freedom.

    The chosen c are those of these `sets` of the fitted function f, by their numbers: of one
    target, or of all the classes. `free` are directions in which c may move without counting.
    """
    uncertainty, *_ = each = list(sets.values())
    independent = contrasts([one.covariance for one in each], chosen, free)
    c = side_by_side_rows([fitted_coefficients(one, f, t, chosen) for t, one in sets.items()])
    values = [value for (value,) in independent.of(c)]
    count = len(values)
    if uncertainty.robust is None:
        if uncertainty.s_is_rounding():
            raise Untestable("the fit is exact, and its residuals are only rounding")
        length = math.hypot(*values)
        ratio = length / uncertainty.s if uncertainty.s else length * math.inf  # No residuals.
        return ratio * ratio, count
    roots = [one.robust or [] for one in each]
    table = independent.of(rows_of_roots(uncertainty.covariance.basis, chosen, roots))
    tolerances = [uncertainty.rounding * uncertainty.rounding] * count
    return robust_wald(table, values, tolerances, count), count


def linear_combination(
    one: Uncertainty, f: Predictor, t: int, weights: dict[int, float]
) -> tuple[float, float]:
    """Σ weightⱼ·cⱼ for set t of the fitted function f, and its standard error."""
    basis, chosen = one.covariance.basis, list(weights)
    powers = exponents(basis)
    scaled = [ldexp(weight, powers[j]) for j, weight in weights.items()]  # As c is in the basis.
    for v in null_coefficients(basis, one.covariance.null):
        parts = [weight * v[j] for j, weight in zip(chosen, scaled)]
        if abs(math.fsum(parts)) > NULL_ERROR * math.fsum(map(abs, parts)):
            raise Untestable("the data do not fix this combination: its terms are collinear")

    def length(root: Matrix) -> float:
        return math.hypot(*restricted(rows_of_roots(basis, chosen, [root]), [scaled]).X[0])

    ((estimate,),) = restricted(fitted_coefficients(one, f, t, chosen), [scaled]).X
    classical = length(one.covariance.root)
    error = one.s * classical if one.robust is None else length(one.robust)
    if one.s_is_rounding() if one.robust is None else error < one.rounding * classical:
        raise Untestable("its standard error is only rounding, as when the fit is exact")
    return ldexp(estimate, one.exponent), ldexp(error, one.exponent)


def wald_of_all_terms(uncertainty: Uncertainty, u: Vector, diagonal: Vector) -> tuple[float, int]:
    """The robust Wald statistic of all the terms but the intercept, and its degrees of freedom.

    The model has one.

    Those c are all 0 if those u are. The u need no contrasts, so this takes a fifth of the time of
    `wald`. `diagonal` is that of A.
    """
    squared_rounding = uncertainty.rounding * uncertainty.rounding
    tolerances = [squared_rounding / x if x else math.inf for x in diagonal]
    tolerances[0] = math.inf  # This leaves out the intercept.
    count = len(uncertainty.covariance.root) - 1  # A root has as many columns as the rank.
    return robust_wald(transpose(uncertainty.robust or []), u, tolerances, count), count


def robust_wald(table: Matrix, values: Vector, tolerances: Vector, count: int) -> float:
    """vᵀC⁻¹v for the values v, whose robust covariance C is the cross-products of the table.

    A value is left out if its variance, given the earlier values, is within its tolerance. At
    least `count` must remain.
    """
    C, _ = cross_products(as_design(table), identity_basis(len(values)))
    root = gauss_jordan(C, tolerances, LEAST_PIVOT_SHARE).root
    standardised = dots(root, values) if root else []
    if len(standardised) < count:
        raise Untestable(
            "the robust covariance of the coefficients is singular: the fit is exact, there are "
            "too few clusters, or some terms pick out single clusters or rows"
        )
    return dot(standardised, standardised)


def inflation_factors(covariance: Covariance, free: Matrix) -> Vector:
    """The variance inflation factor Cⱼⱼ·(C⁻¹)ⱼⱼ of each term but the intercept, under A⁻¹.

    It is infinite for a term that is a combination of the others, or that has a part in one of the
    `free` directions of c. It is so for all the terms if even 32 digits cannot tell them apart.
    """
    basis = covariance.basis
    chosen = list(range(basis.terms.first_slope, basis.terms.column_count))
    try:
        independent = contrasts([covariance], chosen, free)
    except Untestable:
        return [math.inf] * len(chosen)
    unit_vectors = as_design(diagonal_matrix([1.0] * len(chosen)))
    precisions = squared_lengths(transpose(independent.of(unit_vectors)))  # Each (C⁻¹)ⱼⱼ.
    table = chosen_coefficients(basis, chosen, DoubleDouble(covariance.root, []))
    variances = squared_lengths(table.X)  # Each Cⱼⱼ.
    directions = [*null_coefficients(basis, covariance.null), *free]
    return [
        math.inf if any(v[j] for v in directions) else variance_inflation(variance, precision)
        for j, variance, precision in zip(chosen, variances, precisions)
    ]
