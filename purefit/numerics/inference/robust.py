"""Robust covariances: the sandwich A⁻¹·M·A⁻¹, for HC0 to HC3, clusters and lags.

Row i has the weight wᵢ, the residual rᵢ, and the terms zᵢ in the fit's basis, where they are
shifted and scaled to lose fewer digits. It contributes gᵢ = wᵢ·rᵢ·zᵢ to the gradient. M is Σ g·gᵀ
over the rows, or over the totals of the clusters or of runs of rows.
Softmax has a residual for each score, and its g has the entries of one score after another.
A is Σ wᵢ·zᵢ·zᵢᵀ, or the Hessian.

A covariance is held as a root: a matrix F such that it is F·Fᵀ. M is a matrix of cross-products
like any other, so `gram_schmidt` gives its Cholesky factor, the triangle R with RᵀR = M. Then
A⁻¹·Rᵀ is a root of the sandwich. `reference.robust` has the textbook form.
A function marked `@kernel` has a twin in C.

>>> mean, ones = Covariance(identity_basis(1), [[0.5]], []), Data([[1.0] * 4], [], None, 4)
>>> cluster_root(mean, ones, [[-3.0, -1.0, 1.0, 3.0]], Clusters([0.0, 0.0, 1.0, 1.0], 2))
[[2.0]]
"""

from __future__ import annotations

import math
from operator import add

from ...reference.arithmetic import multiply
from ...reference.errors import DataError
from ...reference.robust import (
    cluster_correction,
    cluster_totals,
    hc1_correction,
    hc_weight,
    moving_sums,
)
from ..core.algebra import as_design, product, scaled_columns, scaled_rows
from ..core.columns import least_or_nan, transpose
from ..core.kernels import kernel, with_progress
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import Basis, identity_basis
from ..design.loops import UNWEIGHTED, columns_of, design, squared_norms
from ..design.replacements import unreplaced_columns
from ..linear.covariance import Covariance
from ..linear.dependence import DATA_ROUNDING
from ..linear.normal_equation import gram_schmidt, summed

#: A row's g·gᵀ is divided by 1 - leverage to this power.
POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}
#: The rows are summed by cluster in pieces of at least this many, which take little memory.
LEAST_PIECE = 5000


class Clusters(Record):
    """Which rows belong together."""

    numbers: Vector  # The number of each row's cluster, from 0.
    cluster_count: int


@kernel
def hc_weights(residuals: Vector, norms: Vector | None, w: Vector | None, power: int) -> Vector:
    """The weight of each z·zᵀ in M. `norms` are zᵀA⁻¹z, which w turns into the leverages."""
    w = w or [1.0] * len(residuals)
    leverages = multiply(w, norms) if norms else [0.0] * len(w)
    return [hc_weight(w_i, r, h, power) for w_i, r, h in zip(w, residuals, leverages)]


@kernel
def cluster_gradients(
    data: Data, basis: Basis, residuals: Vector, numbers: Vector, count: int
) -> Matrix:
    """Σ wᵢ·rᵢ·zᵢ over the rows of each cluster, with a column for each term."""
    totals = [[0.0] * count] * basis.terms.column_count
    wr = multiply(data.weights(), residuals)
    step = max(count, LEAST_PIECE)  # Each piece of the rows has a total for every cluster.
    for start in with_progress(range(0, data.n, step)):
        rows = slice(start, start + step)
        piece = data.replace(X=[x[rows] for x in data.X], n=len(wr[rows]))
        more = cluster_totals(columns_of(piece, basis), wr[rows], numbers[rows], count)
        totals = [list(map(add, a, b)) for a, b in zip(totals, more)]
    return totals


def hc_root(covariance: Covariance, rows: Data, residuals: Vector, kind: str) -> Matrix:
    """A root of the heteroskedasticity-consistent covariance of this kind, "HC0" to "HC3"."""
    basis = covariance.basis
    root = covariance.root  # A root of A⁻¹, with a column for each parameter.
    power = POWERS[kind]
    norms = squared_norms(rows, basis, root) if power else None
    weights = hc_weights(residuals, norms, rows.w, power)
    # A weight is NaN where the leverage is 1.
    if power and math.isnan(least_or_nan(weights)):
        raise DataError(
            f"this row has a leverage of 1, like the only row of a category, so {kind} would "
            "divide 0 by 0: use HC1, or leave the row out",
            list(map(math.isnan, weights)).index(True),
        )
    correction = hc1_correction(rows.n, len(root)) if kind == "HC1" else 1.0
    return sandwich_root(root, rows.replace(w=weights), basis, correction)


def cluster_root(
    covariance: Covariance, rows: Data, residuals: Matrix, clusters: Clusters
) -> Matrix:
    """A root of the covariance that allows any correlation within a cluster."""
    numbers, count = clusters
    totals = [cluster_gradients(rows, covariance.basis, r, numbers, count) for r in residuals]
    return root_of_totals(
        covariance, totals, cluster_correction(rows.n, len(covariance.root), count)
    )


def newey_west_root(covariance: Covariance, rows: Data, residuals: Matrix, lags: int) -> Matrix:
    """A root of the covariance that allows correlation up to so many lags. With none, it is HC0."""
    Z = design(rows, covariance.basis, UNWEIGHTED)
    weighted = residuals if rows.w is None else scaled_rows(residuals, rows.w)
    totals = [run_sums(scaled_rows(Z, wr), lags + 1) for wr in weighted]
    return root_of_totals(covariance, totals, 1 / (lags + 1))


@kernel
def run_sums(columns: Matrix, length: int) -> Matrix:
    """For each column, the sum of each run of so many rows."""
    return [moving_sums(column, length) for column in with_progress(columns)]


def root_of_totals(covariance: Covariance, totals: list[Matrix], correction: float) -> Matrix:
    """The sandwich's root, from the totals of g for each score. They are in the fit's basis."""
    columns = totals[0] if len(totals) == 1 else [column for each in totals for column in each]
    as_they_are = identity_basis(len(columns))
    return sandwich_root(covariance.root, as_design(columns), as_they_are, correction)


def sandwich_root(root: Matrix, rows: Data, basis: Basis, correction: float) -> Matrix:
    """A root of correction·A⁻¹·M·A⁻¹, from one of A⁻¹ and rows whose cross-products are M."""
    sums = summed([rows], basis)
    diagonal = sums.squares
    tolerances = [DATA_ROUNDING**2 * square for square in diagonal]
    final, elimination = gram_schmidt([rows], basis, sums.products, tolerances)
    # Gram-Schmidt may have replaced columns by their residuals. R is wanted for the columns of
    # the fit's basis, so just those replacements are undone.
    added = final.replacements[len(basis.replacements) :]
    R = unreplaced_columns(elimination.triangle, basis.replace(replacements=added))
    inverse = product(scaled_columns(root, [math.sqrt(correction)] * len(root)), transpose(root))
    return product(inverse, transpose(R))
