"""Which columns are dependent: combinations of others, but for the rounding of the data.

°C and K are one quantity, although the doubles c and c + 273.15 are not exactly collinear. So a
column counts as dependent if rounding could explain all that is left of it after regression on
the other ones. That regression is then a null vector v of the design: Z·v = 0.
"""

from __future__ import annotations

import math
from itertools import compress, islice
from operator import mul

from ..core.algebra import as_rows, matrix_of_entries
from ..core.columns import select
from ..core.elimination import Elimination
from ..core.records import ROUNDING, TIE, Data, DesignRows, Record, Vector
from ..design.basis import Basis, shifted_in_original
from ..design.loops import Precise, design, squared_norms
from ..design.replacements import before_replacements

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

#: Numbers are often printed to 15 digits on their way here.
PRINTED = 1e-14
#: A few far rows can fake a dependence, so it is checked on SAMPLED_ROWS rows. In each, Z·v counts
#: as 0 within CANCELLED of its uncancelled size, plus ROUNDINGS times the rounding of x.
SAMPLED_ROWS, CANCELLED, ROUNDINGS = 12, 1e-4, 100


class NullVector(Record):
    vector: list[float]  # The coefficients b of the shifted terms.
    tolerance: float  # How long Z·v may be.


def sensitivity(basis: Basis, sizes: Vector) -> list[float]:
    """How far each column moves, given its size and those of the others, if x changes by 100%.

    Rounding is relative to x, and not to x - shift. So it moves z² by 2·z·shift times as much.
    """
    terms = basis.terms
    if terms.linear and terms.intercept:  # The same in a tenth of the time.
        offsets = map(abs, map(mul, basis.shift[: len(terms.products)], basis.scale))
        return [0.0, *map(sizes[0].__mul__, offsets)]
    moves = [0.0] * terms.size
    for summand, (j, k, (t, _)) in zip(terms.summands, shifted_in_original(basis)):
        if len(summand.shifts) == 1:
            moves[k] += abs(t) * sizes[j]
    return moves


def rank_tolerances(basis: Basis, lengths: Vector, offsets: bool) -> list[float]:
    """The squared length that rounding of the data may leave of each column, if it is dependent.

    That is its own rounding, and as much again for the columns that it is made from.
    """
    moves = sensitivity(basis, lengths) if offsets else [0.0] * len(lengths)
    return [2 * (x := PRINTED * length + TIE * move) * x for length, move in zip(lengths, moves)]


def null_vectors(basis: Basis, elimination: Elimination, lengths: Vector) -> list[NullVector]:
    """A term whose share of Z·v is within the noise takes no part in it."""
    if all(elimination.pivots):
        return []
    aliased, null = elimination.aliased(), []
    regressions = Precise.of([elimination.regressions[j] for j in aliased])
    for j, vector in zip(aliased, before_replacements(basis, regressions).high):
        noise = math.sqrt(elimination.tolerances[j])
        clean = [v if abs(v) * length > noise else 0.0 for v, length in zip(vector, lengths)]
        clean[j] = vector[j]
        rounding = ROUNDING * sum(map(abs, map(mul, clean, lengths)))  # Of the vector itself.
        null.append(NullVector(clean, noise + rounding))
    return null


def involved(vectors: Iterable[Vector]) -> list[int]:
    """The places at which any of the vectors is not 0."""
    return sorted({k for vector in vectors for k in compress(range(len(vector)), vector)})


def significant(null: list[NullVector], basis: Basis, elimination: Elimination) -> list[NullVector]:
    """The null vectors without the entries that are below their standard error under the noise."""
    places = involved(v.vector for v in null)
    picks = [(row, k, 1.0) for row, k in enumerate(places)]
    rows = as_rows(matrix_of_entries(len(places), basis.terms.size, picks))
    variances = squared_norms(rows, basis, elimination.root)
    errors, kept = dict(zip(places, map(math.sqrt, variances))), []
    for vector, noise in null:
        kept.append(NullVector(vector.copy(), noise))
        for k in compress(range(len(vector)), vector):
            if abs(vector[k]) <= noise * errors[k]:
                kept[-1].vector[k] = 0.0
    return kept


def holds_in_most_rows(null: list[NullVector], parts: list[Data], basis: Basis) -> bool:
    """Whether each Z·v cancels in two thirds of a sample."""
    data = parts[-1]
    if isinstance(data, DesignRows):  # The rows themselves are gone.
        return True
    sample = select(data.replace(Y=[], w=None), range(0, data.n, 1 + data.n // SAMPLED_ROWS))
    rows = list(zip(*design(sample, basis, False)))
    needed = len(rows) - len(rows) // 3
    for vector, _ in null:
        entries = list(filter(None, vector))
        holding = (row for row in rows if holds_in_row(row, vector, entries, basis))
        if len(list(islice(holding, needed))) < needed:
            return False
    return True


def holds_in_row(row: Vector, vector: Vector, entries: Vector, basis: Basis) -> bool:
    """Whether row·vector is 0 but for rounding. `entries` are the vector without its zeros."""
    terms = list(map(mul, compress(row, vector), entries))
    left = abs(sum(terms)) - CANCELLED * sum(map(abs, terms))
    if not left > 0:
        return True
    moves = sensitivity(basis, list(map(abs, row)))
    return not left > ROUNDINGS * TIE * sum(map(mul, compress(moves, vector), map(abs, entries)))
