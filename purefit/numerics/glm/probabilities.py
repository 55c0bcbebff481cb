"""From a classifier's scores to the probabilities of its classes, and to the likeliest class.

With two classes there is one column of scores, and with more there is one for each class.

A function marked `@kernel` has a twin in C.

A score is a row's linear predictor.

>>> softmax([[0.0, -800.0]], False)
[[0.5, 1.0], [0.5, 0.0]]
>>> most_likely([[-1.0, 2.0]])
[0.0, 1.0]
"""

from __future__ import annotations

import math

from ...reference.softmax import log_softmax
from ..core.kernels import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ...reference.families import Family
    from ..core.records import Matrix, Vector

#: The last argument of `softmax`, which like every kernel takes no keywords.
LOGARITHMS, PROBABILITIES = True, False


def log_odds(family: Family, scores: Matrix) -> Matrix:
    """The scores as `softmax` and `most_likely` take them. Those of the logit link are already."""
    if family.is_canonical:
        return scores
    return [[family.derivatives(0, s)[0] - family.derivatives(1, s)[0] for s in scores[0]]]


@kernel
def softmax(scores: Matrix, logarithm: bool) -> Matrix:
    """For each class, a column of probabilities or of their logarithms."""
    rows = [log_softmax(row) for row in rows_of_scores(scores)]
    return [list(column if logarithm else map(math.exp, column)) for column in zip(*rows)]


@kernel
def most_likely(scores: Matrix) -> Vector:
    """The number of each row's class with the greatest score; the first of equals."""
    return [float(row.index(max(row))) for row in rows_of_scores(scores)]


def rows_of_scores(scores: Matrix) -> Iterator[Vector]:
    """The score of every class, row by row. Of two classes, the first has the score 0."""
    return (row if len(row) > 1 else (0.0, *row) for row in zip(*scores))
