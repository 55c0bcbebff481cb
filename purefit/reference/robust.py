"""Robust standard errors, which do not assume that the noise is the same in every row.

Row i, with the terms zᵢ, the weight wᵢ and the residual rᵢ, contributes gᵢ = wᵢ·rᵢ·zᵢ to the
gradient. With A the matrix of the normal equation, or the Hessian, the coefficients b have

    cov b = A⁻¹·M·A⁻¹,    M = Σ gᵢ·gᵢᵀ.

HC0 to HC3 sum over the rows (White, 1980; MacKinnon and White, 1985). Clustered errors first add
up the gᵢ of each cluster, so its rows may be correlated in any way (Liang and Zeger, 1986).
Newey and West (1987) allow for rows that are correlated with their neighbours, up to L lags apart:
M has each gᵢ·gⱼᵀ with the weight 1 - |i - j| / (L + 1). That is the share of the runs of L + 1 rows
that hold both. So M is the cross-products of the sums over all such runs, divided by L + 1.

A row counts once whatever its weight, so multiplying all the weights by a number changes nothing.

>>> from .matrices import cross_products
>>> Z, residuals = [[1, 1, 1, 1]], [-3, -1, 1, 3]  # The mean of four rows.
>>> sandwich([[4]], cross_products(Z, [hc_weight(1, r, 0, 0) for r in residuals]))
[[1.25]]
>>> totals = cluster_totals(Z, residuals, [0, 0, 1, 1], 2)
>>> sandwich([[4]], cross_products(totals, [cluster_correction(4, 1, 2)] * 2))
[[4.0]]
"""

from __future__ import annotations

from .influence import one_minus
from .matrices import gauss_jordan, times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector


def sandwich(A: Matrix, M: Matrix) -> list[list[float]]:
    """A⁻¹·M·A⁻¹."""
    inverse = gauss_jordan(A)
    return [times(inverse, times(M, column)) for column in inverse]


def hc_weight(w: float, residual: float, leverage: float, power: int) -> float:
    """(w·r)² / (1 - h)^power, the weight of z·zᵀ in M.

    A fit leans towards a row of high leverage h, and so shrinks its residual. HC2 makes up for
    that with the power 1, and HC3 with 2. HC0 and HC1 have the power 0.
    """
    return (w * residual) ** 2 / one_minus(leverage) ** power


def hc1_correction(n: float, parameters: int) -> float:
    """What HC1 multiplies M by."""
    return n / (n - parameters)


def cluster_totals(Z: Matrix, wr: Vector, clusters: Vector, count: int) -> list[list[float]]:
    """Σ wᵢ·rᵢ·zᵢ in each cluster, as a column for each term. Clusters are numbered from 0."""
    totals: list[list[float]] = [[0] * count for _ in Z]
    numbers = [int(cluster) for cluster in clusters]
    for total, z in zip(totals, Z):
        for cluster, wr_i, z_i in zip(numbers, wr, z):
            total[cluster] += wr_i * z_i
    return totals


def cluster_correction(n: float, parameters: int, clusters: int) -> float:
    """What M is multiplied by. With G clusters, t and F have G - 1 degrees of freedom."""
    return clusters / (clusters - 1) * (n - 1) / (n - parameters)


def usual_lags(n: int) -> int:
    """The lags of Newey and West's (1994) rule for n rows.

    >>> usual_lags(99), usual_lags(100), usual_lags(51200)
    (3, 4, 16)
    """
    return int(4 * (n / 100) ** (2 / 9) + 1e-9)


def moving_sums(column: Vector, length: int) -> list[float]:
    """The sum of each run of so many rows, also of the runs that overhang an end.

    Cut the rows into blocks of that length. A run is the end of one block and the start of the
    next. So the time does not grow with the length, and no large value has to be subtracted again.

    >>> moving_sums([1, 2, 4], 2)
    [1.0, 3.0, 6.0, 4.0]
    """
    padded = list(column) + [0] * (length - 1)
    sums: list[float] = []
    ends = [0.0] * length  # The sums of the last 0, 1, 2 … rows of the block before.
    for start in range(0, len(padded), length):
        block = padded[start : start + length]
        sums += [own + ends[length - 1 - k] for k, own in enumerate(running_totals(block)[1:])]
        ends = running_totals(block[::-1])
    return sums


def running_totals(values: Vector) -> list[float]:
    """The sums of the first 0, 1, 2 … values."""
    totals = [0.0]
    for value in values:
        totals.append(totals[-1] + value)
    return totals
