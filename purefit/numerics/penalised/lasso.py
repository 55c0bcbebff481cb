"""The lasso, the elastic net, and least squares with coefficients that may not be negative.

For each target, the coefficients c minimise RSS/2 + Σ (l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2), where RSS is the
weighted residual sum of squares. The data come as compressed rows: a few rows, shifted and scaled,
whose RSS differs from the data's by a constant. They come from the normal `equation`, which is None
if there are more terms than rows. This file finds each target's minimum on them, and reports it in
the user's units.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.

>>> from ..core.records import Data
>>> from ..design.terms import linear_terms
>>> from .compressed_rows import compressed_rows
>>> from .penalty import Penalty
>>> X, y = [[1.0, 2.0, 3.0, 4.0], [1.0, 0.0, 0.0, 1.0]], [2.0, 4.0, 6.0, 8.0]
>>> rows = compressed_rows(Data(X=X, Y=[y], w=None, n=4), linear_terms(2, intercept=True))
>>> fit = elastic_net(rows, Penalty(l1=[2.0, 2.0])).fit
>>> [round(c, 12) for c in fit.predictor.coefficients[0]]
[1.0, 1.6, 0.0]
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ..core.algebra import squared_lengths
from ..core.kernels import with_progress
from ..core.records import Record
from ..design.coefficients import Fit
from ..design.loops import DoubleDouble
from .compressed_rows import problem_of
from .minimum import minimum
from .original_terms import cancels, in_terms, sparse_predictor
from .polishing import polished
from .problem import centred_target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..design.coefficients import Predictor
    from .compressed_rows import CompressedRows
    from .minimum import LassoMinimum
    from .penalty import Penalty
    from .problem import LassoProblem


class ElasticNetFit(Record):
    """A fit, and three figures of it for each target, in that target's own units."""

    fit: Fit
    histories: list[list[float]]  # The objective after each step, divided by the total weight.
    rms_residuals: list[float]  # The root of the weighted mean of the squared residuals.
    y_spreads: list[float]  # That root for y itself, about its mean if there is an intercept.


def elastic_net(rows: CompressedRows, penalty: Penalty) -> ElasticNetFit:
    """Fit each target under the penalty. If the rows include an L2 penalty, it must be this."""
    problems, solutions = [], []
    histories, rms_residuals, y_spreads = [], [], []
    weight, terms = rows.weight, rows.terms
    for target, (_, y_scale) in enumerate(with_progress(rows.basis.targets(), share_of_work=0.9)):
        problem = problem_of(rows, target, penalty)
        l2 = problem.l2
        if rows.includes_l2():
            problem = problem.replace(l2=[0.0] * terms.column_count)
        found = minimum(problem, rows.is_wide(), terms.intercept)
        problems.append(problem)
        solutions.append(found)

        unexplained = rows.unexplained[target]
        rss = found.rss + unexplained
        if rows.includes_l2():
            rss = max(rss - dot(l2, multiply(found.c, found.c)), 0.0)
        objectives = [objective + unexplained / 2 for objective in found.objectives]
        histories.append([objective / weight / y_scale / y_scale for objective in objectives])
        rms_residuals.append(math.sqrt(rss / weight) / y_scale)
        y_spreads.append(math.sqrt(total_squares(rows, target, problem) / weight) / y_scale)
    # Wide data had each term as a feature of its own. The penalty fixes every coefficient.
    predictor = in_terms(predictor_of(rows, problems, solutions), terms)
    fit = Fit(predictor, rank=terms.slope_count, unidentified=[])
    return ElasticNetFit(fit, histories, rms_residuals, y_spreads)


def total_squares(rows: CompressedRows, target: int, problem: LassoProblem) -> float:
    """The weighted sum of squares of a scaled target, about its mean if there is an intercept."""
    if rows.equation is not None:
        return rows.equation.total_squares[target]
    return squared_lengths([centred_target(problem, rows.terms.intercept)])[0]


def predictor_of(
    rows: CompressedRows, problems: list[LassoProblem], solutions: list[LassoMinimum]
) -> Predictor:
    """The fitted function of all the targets, from each one's problem and its solution.

    Terms such as the powers of a year may be far larger than their sum. Their coefficients are then
    corrected, and the function also gets a form in well-conditioned columns, to predict with.
    """
    basis, equation = rows.basis, rows.equation
    coefficients = [list(found.c) for found in solutions]
    if equation is not None:
        lengths = equation.lengths  # Of the terms, and then of the targets.
        y_lengths = lengths[rows.terms.column_count :]
        if any(cancels(basis, lengths, c, length) for c, length in zip(coefficients, y_lengths)):
            pairs = [polished(equation, *each) for each in zip(problems, solutions)]
            in_basis = DoubleDouble.of([u for _, u in pairs])
            return sparse_predictor(basis, [c for c, _ in pairs], exact=in_basis)
    return sparse_predictor(basis, coefficients, exact=None)
