"""Which columns are dependent: combinations of others, but for the rounding of the data.

°C and K are one quantity, although the doubles c and c + 273.15 are not exactly collinear. So a
column counts as dependent if rounding could explain all that is left of it after regression on
the earlier ones. That regression is then a null vector v of the design: Z·v = 0.
"""

from __future__ import annotations

import math
from itertools import compress
from operator import mul

from .algebra import as_rows, matrix_of_entries
from .basis import Basis, shifted_in_plain
from .columns import select, transpose
from .design import Precise, design, squared_norms
from .elimination import Elimination
from .records import TIE, Data, DesignRows, Record, Vector
from .replacements import (
    before_replacements,
)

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
    noise: float  # How long Z·v may be.


def sensitivity(basis: Basis, sizes: Vector) -> list[float]:
    """How far each column moves, given its size and those of the others, if x changes by 100%.

    Rounding is relative to x, and not to x - shift. So it moves z² by 2·z·shift times as much.
    """
    terms = basis.terms
    if terms.linear and terms.intercept:  # The same in a tenth of the time.
        offsets = map(abs, map(mul, basis.shift[: len(terms.products)], basis.scale))
        return [0.0, *map(sizes[0].__mul__, offsets)]
    moves = [0.0] * terms.size
    for summand, (j, k, (t, _)) in zip(terms.summands, shifted_in_plain(basis)):
        if len(summand.shifts) == 1:
            moves[k] += abs(t) * sizes[j]
    return moves


def rounding_noise(basis: Basis, lengths: Vector, offsets: bool) -> list[float]:
    """The squared length by which rounding of the data may have moved each column."""
    moves = sensitivity(basis, lengths) if offsets else [0.0] * len(lengths)
    return [(x := PRINTED * length + TIE * move) * x for length, move in zip(lengths, moves)]


def null_vectors(basis: Basis, elimination: Elimination, lengths: Vector) -> list[NullVector]:
    """A term whose share of Z·v is within the noise takes no part in it."""
    if all(elimination.pivots):
        return []
    aliased, null = elimination.aliased(), []
    regressions = Precise.of([elimination.regressions[j] for j in aliased])
    for j, vector in zip(aliased, before_replacements(basis, regressions).high):
        noise = math.sqrt(elimination.noise[j])
        clean = [v if abs(v) * length > noise else 0.0 for v, length in zip(vector, lengths)]
        clean[j] = vector[j]
        null.append(NullVector(clean, noise))
    return null


def involved(vectors: Iterable[Vector]) -> list[int]:
    """The places at which any of the vectors is not 0."""
    return sorted({k for vector in vectors for k in compress(range(len(vector)), vector)})


def significant(null: list[NullVector], basis: Basis, elimination: Elimination) -> list[NullVector]:
    """The null vectors without the entries that are below their standard error under the noise."""
    places = involved(v.vector for v in null)
    picks = [(row, k, 1.0) for row, k in enumerate(places)]
    rows = as_rows(matrix_of_entries(len(places), basis.terms.size, picks))
    variances, kept = squared_norms(rows, basis, elimination.root), []
    for vector, noise in null:
        kept.append(NullVector(vector.copy(), noise))
        for k, variance in zip(places, variances):
            if abs(vector[k]) <= noise * math.sqrt(variance):
                kept[-1].vector[k] = 0.0
    return kept


def holds_in_most_rows(null: list[NullVector], parts: list[Data], basis: Basis) -> bool:
    """Whether each Z·v cancels in two thirds of a sample."""
    data = parts[-1]
    if isinstance(data, DesignRows):  # The rows themselves are gone.
        return True
    sample = select(data.replace(Y=[], w=None), range(0, data.n, 1 + data.n // SAMPLED_ROWS))
    rows = list(transpose(design(sample, basis, False)))
    for vector, _ in null:
        entries, failures = [(k, vector[k]) for k in involved([vector])], 0
        for row in rows:
            terms = [v * row[k] for k, v in entries]
            left = abs(sum(terms)) - CANCELLED * sum(map(abs, terms))
            if left > 0:
                moves = sensitivity(basis, list(map(abs, row)))
                failures += left > ROUNDINGS * TIE * sum(abs(v) * moves[k] for k, v in entries)
        if failures > len(rows) / 3:
            return False
    return True
