"""Without a penalty, the likelihood may have no maximum.

That is so exactly when some direction of the coefficients helps at least one row and harms none:
a boundary that separates the classes, or a group whose counts are all 0. Newton's steps turn into
such a direction and stop shrinking, so they are tried as the proof.
"""

from __future__ import annotations

from operator import mul

from ..reference.errors import SeparationError
from .basis import Basis
from .coefficients import unshifted
from .columns import ranges, select
from .design import Precise, combine, design
from .likelihood import margins
from .objective import Objective
from .records import Data, Vector

#: A row that is harmed by less than this share of the gains is not. Steps are no more precise.
TOUCHING = 1e-11
#: A row or a term counts towards the cause if it has this share of the greatest gain or effect.
INVOLVED = 1e-6


class Separated(SeparationError):
    """For the model to put into words."""

    terms: list[int]  # Those that the direction moves, most first. The intercept is not counted.
    rows: int  # How many it helps.


def check_direction(objective: Objective, direction: Vector) -> None:
    """Raise `Separated` if the likelihood grows for ever in this direction of θ."""
    data, basis, changes = objective.data, objective.basis, objective.by_score(direction)
    scores = combine(data.replace(Y=[]), basis, changes)
    least, greatest = margins(scores, data.Y[0], objective.family.poisson)
    (worst, _), _, (_, best) = ranges(Data([least, greatest], [], None, data.n), 1)
    if not (best > 0 and -worst <= TOUCHING * best):
        return
    # One far row gains much from any direction. So compare also with what a typical row could.
    sizes, first = typical_sizes(data, basis.unreplaced()), basis.terms.intercept
    b = unshifted(basis, Precise.of(changes))[0].high
    effects = list(map(mul, (max(map(abs, each)) for each in zip(*b)), sizes))
    if -worst <= TOUCHING * sum(effects):
        error = Separated("the likelihood has no maximum")
        moved = [j for j, x in enumerate(effects[first:]) if x > INVOLVED * max(effects)]
        error.terms = sorted(moved, key=lambda j: -effects[first + j])
        error.rows = sum(gain > INVOLVED * min(best, sum(effects)) for gain in greatest)
        raise error


def typical_sizes(data: Data, basis: Basis) -> list[float]:
    """The median size of each term where it is not 0, in a sample. Columns are scaled to 1."""
    sample = select(data.replace(Y=[]), range(0, data.n, 1 + data.n // 100))
    sizes = [sorted(filter(None, map(abs, z))) or [1.0] for z in design(sample, basis, False)]
    return [each[(len(each) - 1) // 2] for each in sizes]
