"""Without a penalty, the likelihood may have no maximum.

That is so exactly when some direction of the coefficients helps at least one row and harms none:
a boundary that separates the classes, or a group whose counts are all 0. Newton's steps mostly turn
into such a direction and stop shrinking, so they are tried as the proof.

Where rows differ greatly in size, the steps only creep, and the direction is sought outright. Let
aᵢ·d be what the direction d gains for row i. Take the shortest d = Σ (1 + λᵢ)·aᵢ with every λᵢ ≥ 0,
which is least squares with a bound. Its optimality conditions say that aᵢ·d ≥ 0 in every row. So
either d is such a direction, or it is 0 and there is none (Stiemke's lemma).

A function marked `@kernel` has a twin in C.

A score is a row's linear predictor. A basis is the terms as a solver has them: shifted, scaled and
perhaps recombined. A double-double has 32 digits, as the sum of two doubles: high + low.
"""

from __future__ import annotations

import math
from operator import mul

from ...reference.arithmetic import multiply
from ...reference.errors import SeparationError
from ..core.algebra import weighted_sum
from ..core.columns import extremes, select
from ..core.kernels import kernel
from ..core.records import Data, Floats, Matrix, Vector
from ..design.basis import Basis
from ..design.coefficients import shifted_and_original
from ..design.loops import UNWEIGHTED, DoubleDouble, design, design_times
from ..penalised.active_set import minima
from ..penalised.conditions import worst_miss
from ..penalised.problem import LassoProblem, length_tolerances
from .likelihood import split
from .objective import Objective

#: A row that is harmed by less than this share of the gains is not. Steps are no more precise.
TOUCHING = 1e-11
#: A row or a term counts towards the cause if it has this share of the greatest gain or effect.
INVOLVED = 1e-6
#: The search stores each aᵢ, in at most 1 GB.
MOST_CELLS = 2 * 10**7


class NoMaximum(SeparationError):
    """The likelihood has no maximum. The model says why, in the user's names."""

    terms: list[int]  # Those that the direction moves, most first. The intercept is not counted.
    rows: int  # How many it helps.


def check_direction(objective: Objective, direction: Vector) -> None:
    """Raise `NoMaximum` if the likelihood grows for ever in this direction of θ."""
    changes = objective.by_score(direction).high
    greatest, worst, best = gains(objective, changes)
    if best > 0 and -worst <= TOUCHING * best:
        # One far row gains much from any direction. So compare also with what a typical row could.
        effects = typical_effects(objective, changes)
        if -worst <= TOUCHING * sum(effects):
            raise separated(objective, greatest, effects)


def search_direction(objective: Objective, independent: list[bool]) -> None:
    """Raise `NoMaximum` if there is such a direction among the `independent` columns."""
    data, basis, scores = objective.data, objective.basis, objective.family.score_count
    if data.n * basis.terms.column_count * scores * scores > MOST_CELLS:
        return
    sizes = typical_sizes(data, basis)
    units = [1 / size if used else 0.0 for size, used in zip(sizes, independent)]
    A, may_gain = unit_gains(objective, units)
    y, zeros = weighted_sum([-bound for bound in may_gain], A), [0.0] * len(A)
    problem = LassoProblem(A, y, zeros, zeros, zeros, may_gain, length_tolerances(A))  # λ ≥ 0.
    (fitted,) = minima(problem, [0.0], [0.0], zeros).fitted
    d = [f - y_i for f, y_i in zip(fitted, y)]
    length = math.hypot(*d)
    if length <= INVOLVED:
        return
    worst_harm = worst_miss(problem, zeros, [-x for x in d], [length] * len(d), 0.0)
    if worst_harm <= TOUCHING:
        changes = [multiply(own, units) for own in split(d, len(units))]
        row_gains, effects = gains(objective, changes)[0], typical_effects(objective, changes)
        raise separated(objective, row_gains, effects)


def unit_gains(objective: Objective, units: Vector) -> tuple[Floats, list[float]]:
    """Each aᵢ, scaled to the length 1; and 1 if its row may gain, or 0 if any change harms it.

    A class has an aᵢ for its lead over each other class. The terms are multiplied by the `units`.
    """
    data, family = objective.data, objective.family
    classes, (low, high) = range(family.score_count + 1), family.bounds
    A, may_gain = [], []
    for y, row in zip(data.Y[0], zip(*design(data.without_targets(), objective.basis, UNWEIGHTED))):
        z = multiply(row, units)
        length = math.hypot(*z) or 1.0
        up, down, level = [x / length for x in z], [-x / length for x in z], [0.0] * len(z)
        if family.score_count == 1:
            A.append(up if y == high else down)
            may_gain.append(float(y in (low, high)))
            continue
        for other in classes:
            if other != y:
                blocks = [up if k == y else down if k == other else level for k in classes[1:]]
                A.append([x for block in blocks for x in block])
                may_gain.append(1.0)
    return A, may_gain


def gains(objective: Objective, changes: Matrix) -> tuple[Vector, float, float]:
    """For this change of the coefficients: each row's greatest gain, the least of all, the most."""
    data = objective.data
    scores = design_times(data.without_targets(), objective.basis, changes)
    least, greatest = margins(scores, data.Y[0], *objective.family.bounds)
    (worst, _), (_, best) = extremes(least), extremes(greatest)
    return greatest, worst, best


@kernel
def margins(changes: Matrix, y: Vector, low: float, high: float) -> Matrix:
    """Two columns: the least and the greatest amount by which a change of its scores helps a row.

    With one score, a y at the `high` bound of the family's mean is helped by a rise, and one at the
    `low` bound by a fall. Any other is in the end harmed by any change. With several scores, a row
    is helped as its class gains on each other class.
    """
    pairs = []
    for y_i, row in zip(y, zip(*changes)):
        if len(row) > 1:
            others = [0.0, *row]
            own = others.pop(int(y_i))
            pairs.append((own - max(others), own - min(others)))
        elif y_i in (low, high):
            gain = row[0] if y_i == high else -row[0]
            pairs.append((gain, gain))
        else:
            pairs.append((-abs(row[0]), 0.0))
    return [list(column) for column in zip(*pairs)]


def typical_effects(objective: Objective, changes: Matrix) -> list[float]:
    """How far each term moves a score of a typical row."""
    sizes = typical_sizes(objective.data, objective.basis.without_replacements())
    b = shifted_and_original(objective.basis, DoubleDouble.of(changes))[0].high
    return list(map(mul, (max(map(abs, each)) for each in zip(*b)), sizes))


def separated(objective: Objective, row_gains: Vector, effects: Vector) -> NoMaximum:
    """The error for a direction with these gains of the rows, and these effects of the terms."""
    error = NoMaximum("the likelihood has no maximum")
    first = objective.basis.terms.first_slope
    moved = [j for j, x in enumerate(effects[first:]) if x > INVOLVED * max(effects)]
    error.terms = sorted(moved, key=lambda j: -effects[first + j])
    least = INVOLVED * min(max(row_gains), sum(effects))
    error.rows = sum(gain > least for gain in row_gains)
    return error


def typical_sizes(data: Data, basis: Basis) -> list[float]:
    """The median size of each term where it is not 0, in a sample. Columns are scaled to 1."""
    sample = select(data.without_targets(), range(0, data.n, 1 + data.n // 100))
    sizes = [sorted(filter(None, map(abs, z))) or [1.0] for z in design(sample, basis, UNWEIGHTED)]
    return [each[(len(each) - 1) // 2] for each in sizes]
