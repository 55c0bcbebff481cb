"""The thresholds of locally weighted regression. The loops in C are given this same record.

>>> import math
>>> round(math.exp(-PRECISE.reach / 2), 32)  # The weight of a row that is just out of reach.
5e-32
"""

from __future__ import annotations

from ..core.records import FEW_ULPS, Record


class LocalThresholds(Record):
    """When a row may be skipped, a sum trusted, or a term taken for dependent.

    Distances are in units of tau. A is the matrix of a local normal equation.
    """

    #: A row is skipped if its squared distance from the query exceeds the nearest row's by more.
    reach: float
    #: Values of x this close, relatively, differ only by rounding.
    tie: float

    # normal_equation.py gives up on a query that exceeds any of these:
    #: The squared distance of the nearest row. Its rounding becomes that of every weight.
    farthest: float
    #: A term's sum of squares over its pivot, which is the variance inflation factor.
    inflation: float
    #: By how much the query breaks a relation that holds among the terms in the rows.
    relation_error: float
    #: The factor by which rounding in A grows on its way to the value.
    amplification: float
    #: How steeply a row's share in the value changes with its x, relative to the shares' size.
    steepness: float
    #: That slope must also be this many times less than rounding in x alone could make it.
    steepness_margin: float

    # gauss_transform.py, in which a group of nearby queries shares one pass over the rows:
    #: For fewer queries in a group, a pass over the rows for each is as quick.
    fewest_queries: int
    #: The greatest argument of exp that is taken by its series.
    exponent: float
    #: With n terms, the error of that series is exponentⁿ / n!.
    series_terms: int

    # weighted_lu.py
    #: The relative error of a difference of two x, after the steps of an elimination.
    precision: float
    #: Within so many times its rounding error, what elimination leaves of a term may be rounding.
    elimination_margin: float
    #: It is dependent if its least-squares residual is also within so many times its rounding.
    rank_margin: float
    #: A smaller entry counts as 0.
    least_entry: float
    #: log √w is capped at this, for rows far heavier than those that are still being fitted.
    greatest_log_root: float


#: For values with 9 correct digits.
PRECISE = LocalThresholds(
    reach=144.0,  # The weight is then ε², so that even a steep fit does not miss the row.
    tie=FEW_ULPS,
    farthest=1e5,  # It leaves the weights 11 digits.
    inflation=1e12,  # It leaves the pivot 4 digits, enough to estimate the other errors.
    relation_error=1e-14,  # No more than rounding.
    amplification=3e5,  # It leaves the value 10 digits.
    steepness=1e8,  # Its square, times the weight of a skipped row, is about ε.
    steepness_margin=30.0,  # Values that are ties but for a few roundings must not pass.
    fewest_queries=4,
    exponent=3.0,  # The terms of the series then cancel by e⁶ at most, which leaves 13 digits.
    series_terms=26,  # 3²⁶/26! is 6e-15.
    precision=1e-14,  # Some 100 roundings.
    elimination_margin=10.0,  # It leaves residuals up to several times those of least squares.
    rank_margin=1.6,  # The order of the terms changes that residual by about as much.
    least_entry=1e-250,  # Its reciprocal, times the greatest √w, is still finite.
    greatest_log_root=100.0,  # Beside e²⁰⁰, a weight of 1 is far below any rounding.
)
#: For the 4 digits that it takes to compare one tau with another.
ROUGH = PRECISE.replace(
    reach=80.0, relation_error=1e-8, amplification=1e11, steepness=1e6, series_terms=18
)
