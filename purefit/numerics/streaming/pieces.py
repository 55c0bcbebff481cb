"""Least squares and ridge on rows that come in pieces, in memory that does not grow with them.

A piece is either rows, or the triangle to which a fit has reduced them. Its weights may have been
divided by a factor to keep them near 1, or be due to fade, so each piece comes with a multiplier.

>>> from ..design.terms import linear_terms
>>> from ..least_squares import LeastSquaresProblem
>>> problem = LeastSquaresProblem(linear_terms(1, True))
>>> first = fit_rows(Data([[1.0, 2.0, 3.0]], [[2.0, 3.0, 5.0]], None, 3), problem).statistics
>>> more = statistics_of(Data([[4.0]], [[6.0]], None, 1), problem)
>>> fit = fit_together([(first, 1.0), (more, 1.0)], problem, False).fit
>>> [round(c, 12) for c in fit.predictor.coefficients[0]]
[0.5, 1.4]
"""

from __future__ import annotations

from ..core.records import Data
from ..design.moments import pooled
from ..least_squares import (
    SufficientStatistics,
    fit_of_solution,
    fit_rows,
    needed_moments,
    unexplained_shares,
    with_constant,
)
from ..linear.far_targets import check_samples
from ..linear.reduced_rows import ReducedRows
from .forgetting import FORGOTTEN, remembered_rows
from .ranges import sample_of_target, with_faded_ranges
from .triangles import solve_together

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..design.moments import Moments
    from ..least_squares import LeastSquaresFit, LeastSquaresProblem


def statistics_of(data: Data, problem: LeastSquaresProblem) -> SufficientStatistics:
    """New rows as a piece."""
    return SufficientStatistics(data, needed_moments(data, problem))


def after_fading(piece: SufficientStatistics, fade: float) -> SufficientStatistics:
    """The piece with its ranges made ready for its weights to be multiplied by `fade`."""
    if fade == 1 or isinstance(piece.rows, Data):
        return piece
    return piece.replace(rows=with_faded_ranges(piece.rows, fade))


def fit_together(
    pieces: list[tuple[SufficientStatistics, float]], problem: LeastSquaresProblem, forgets: bool
) -> LeastSquaresFit:
    """The fit to the rows of all pieces, the weights of each times its multiplier.

    If the model `forgets`, a piece that the last one outweighs beyond all effect is left out.
    """
    last, last_multiplier = pieces[-1]
    least = FORGOTTEN * last.weight() * last_multiplier if forgets else 0.0
    pieces = [(piece, factor) for piece, factor in pieces if piece.weight() * factor > least]
    forms = [(finest_form(piece.rows), factor) for piece, factor in pieces]
    triangles = [(rows, factor) for rows, factor in forms if isinstance(rows, ReducedRows)]
    tables = [(rows, factor) for rows, factor in forms if isinstance(rows, Data)]
    if not triangles:
        rows = concatenated(tables)
        return fit_rows(remembered_rows(rows) if forgets else rows, problem)
    data = with_constant(concatenated(tables), problem.terms) if tables else None
    moments = pooled_moments(pieces)
    solution = solve_together(triangles, data, problem.ridge(moments), forgets)
    shares = unexplained_shares(solution)
    check_samples(lambda t: sample_of_target(triangles, data, t), shares, problem.resolution())
    weight = sum(piece.weight() * factor for piece, factor in pieces)
    return fit_of_solution(solution, problem, moments, weight, None)


def finest_form(rows: ReducedRows | Data) -> ReducedRows | Data:
    """The form of these rows that has lost least, to which more rows are added."""
    return rows.finer if isinstance(rows, ReducedRows) and rows.finer else rows


def pooled_moments(pieces: list[tuple[SufficientStatistics, float]]) -> Moments | None:
    """The means and standard deviations over all the pieces, if the model keeps any."""
    total = None
    for piece, factor in pieces:
        if piece.moments:
            more = piece.moments.replace(weight=piece.moments.weight * factor)
            total = pooled(total, more) if total else more
    return total


def concatenated(tables: list[tuple[Data, float]]) -> Data:
    """The rows of all the tables, the weights of each times its multiplier."""
    if len(tables) == 1 and tables[0][1] == 1:
        return tables[0][0]
    X = [[x for part in parts for x in part] for parts in zip(*(data.X for data, _ in tables))]
    Y = [[y for part in parts for y in part] for parts in zip(*(data.Y for data, _ in tables))]
    w = [weight * factor for data, factor in tables for weight in data.weights()]
    return Data(X, Y, w, len(w))
