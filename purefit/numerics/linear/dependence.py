"""Which columns are dependent: combinations of others, but for the rounding of the data.

°C and K are one quantity, although the doubles c and c + 273.15 are not exactly collinear. So a
column counts as dependent if rounding could explain all that is left of it after regression on
the other ones. That regression is then a null vector v of the design matrix Z: Z·v = 0.

Z holds the shifted terms, in which each feature x has become z = (x - shift)·scale. The length of
a column is the square root of its weighted sum of squares. A `Basis` has the shifts and scales,
and may also replace nearly collinear columns by their residuals. An `Elimination` is the record
of inverting the basis's cross-products, in which the dependent columns are skipped, or "aliased",
and get the pivot 0. Its `root` is a square root of the inverse.

Three sizes of rounding appear: ROUNDING, 1e-16, is that of one operation; FEW_ULPS, 4e-16, that of
the last bits of x; and DATA_ROUNDING that of the printing of numbers.

A double-double has 32 digits, as the sum of two doubles: high + low.
"""

from __future__ import annotations

import math
from itertools import compress, islice
from operator import mul

from ..core.algebra import as_design, matrix_of_entries
from ..core.columns import select
from ..core.elimination import Elimination
from ..core.records import FEW_ULPS, ROUNDING, Data, DesignRows, Record, Vector
from ..design.basis import Basis, shifted_in_original
from ..design.loops import UNWEIGHTED, DoubleDouble, design, squared_norms
from ..design.replacements import before_replacements

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

#: The relative rounding of the data. Numbers are often printed to 15 digits on their way here.
DATA_ROUNDING = 1e-14
#: A few huge rows can fake a dependence, so it is checked in about this many rows, one by one.
SAMPLED_ROWS = 12
#: In such a row Z·v counts as 0 if it is within CANCELLED of the sum of the sizes of its summands,
#: plus ROUNDINGS times what the rounding of x could do. Both are generous: a fake is far off.
CANCELLED, ROUNDINGS = 1e-4, 100


class NullVector(Record):
    """A combination v of the shifted terms that is 0 in every row, but for rounding."""

    vector: list[float]
    tolerance: float  # How long Z·v may be.


def sensitivity(basis: Basis, sizes: Vector) -> list[float]:
    """How far the shifts let each column move, per unit of relative rounding in the features.

    Rounding is relative to x, and not to x - shift. So a relative error ε moves z by ε·shift·scale
    more than its own size suggests, and z² by 2z times that.

    `sizes` are those of the columns.
    """
    terms = basis.terms
    if terms.is_linear and terms.intercept:  # No products: the loop below, ten times as quick.
        of_constant = sizes[0]
        shifts = map(mul, basis.shift[: terms.slope_count], basis.scale)
        return [0.0] + [of_constant * abs(shift) for shift in shifts]
    # Multiplied out, z² = (x - s)² holds -2s·x: a `multiple` of a `lower` term, with one shift.
    moves = [0.0] * terms.column_count
    for summand, (lower, whole, (multiple, _)) in zip(terms.summands, shifted_in_original(basis)):
        if len(summand.shifts) == 1:  # These summands make up the first derivative.
            moves[whole] += abs(multiple) * sizes[lower]
    return moves


def rank_tolerances(basis: Basis, lengths: Vector, with_shifts: bool) -> list[float]:
    """The squared length that rounding of the data may leave of each column, if it is dependent.

    That is its own rounding, and as much again for the columns that it is made from. With
    `with_shifts`, this includes the last bits of each x as it was before it was shifted.
    """
    moves = sensitivity(basis, lengths) if with_shifts else [0.0] * len(lengths)
    roundings = [DATA_ROUNDING * length + FEW_ULPS * move for length, move in zip(lengths, moves)]
    return [2 * rounding * rounding for rounding in roundings]


def null_vectors(basis: Basis, elimination: Elimination, lengths: Vector) -> list[NullVector]:
    """A null vector for each aliased column, given the lengths of the shifted terms.

    A term whose part in Z·v is within the tolerance gets the entry 0.
    """
    if all(elimination.pivots):
        return []
    aliased = elimination.aliased()
    regressions = DoubleDouble.of([elimination.regressions[j] for j in aliased])
    null = []
    for j, vector in zip(aliased, before_replacements(basis, regressions).high):
        tolerance = math.sqrt(elimination.tolerances[j])
        clean = [v if abs(v) * length > tolerance else 0.0 for v, length in zip(vector, lengths)]
        clean[j] = vector[j]
        rounding_of_vector = ROUNDING * sum(map(abs, map(mul, clean, lengths)))
        null.append(NullVector(clean, tolerance + rounding_of_vector))
    return null


def involved(vectors: Iterable[Vector]) -> list[int]:
    """The places at which any of the vectors is not 0."""
    return sorted({k for vector in vectors for k in compress(range(len(vector)), vector)})


def significant(null: list[NullVector], basis: Basis, elimination: Elimination) -> list[NullVector]:
    """The null vectors, with 0 for each entry that the rounding of the data could explain.

    The entries are the coefficients of a regression, so they have standard errors. An entry goes if
    it is within the standard error that residuals as large as the tolerance would give it.
    """
    places = involved(v.vector for v in null)
    picks = [(row, k, 1.0) for row, k in enumerate(places)]  # Each row picks one coefficient.
    rows = as_design(matrix_of_entries(len(places), basis.terms.column_count, picks))
    variances = squared_norms(rows, basis, elimination.root)
    errors = dict(zip(places, map(math.sqrt, variances)))
    kept = []
    for v in null:
        vector = v.vector.copy()
        for k in compress(range(len(vector)), v.vector):
            if abs(vector[k]) <= v.tolerance * errors[k]:
                vector[k] = 0.0
        kept.append(NullVector(vector, v.tolerance))
    return kept


def holds_in_most_rows(null: list[NullVector], parts: list[Data], basis: Basis) -> bool:
    """Whether each Z·v is 0 in two thirds of a sample of the rows.

    They come in parts, of which all but the last only sum up the earlier rows of a stream.
    """
    data = parts[-1]
    if isinstance(data, DesignRows):  # These only sum up the user's rows, which are gone.
        return True
    sample = select(data.replace(Y=[], w=None), range(0, data.n, 1 + data.n // SAMPLED_ROWS))
    rows = list(zip(*design(sample, basis, UNWEIGHTED)))
    needed = len(rows) - len(rows) // 3
    for v in null:
        entries = list(filter(None, v.vector))
        holding = (row for row in rows if holds_in_row(row, v.vector, entries, basis))
        if len(list(islice(holding, needed))) < needed:  # It stops at the `needed`th.
            return False
    return True


def holds_in_row(row: Vector, vector: Vector, entries: Vector, basis: Basis) -> bool:
    """Whether row·vector is 0 but for rounding. `entries` are the vector without its zeros."""
    summands = list(map(mul, compress(row, vector), entries))
    excess = abs(sum(summands)) - CANCELLED * sum(map(abs, summands))
    if not excess > 0:
        return True
    moves = sensitivity(basis, list(map(abs, row)))
    move_of_sum = sum(map(mul, compress(moves, vector), map(abs, entries)))
    return not excess > ROUNDINGS * FEW_ULPS * move_of_sum
