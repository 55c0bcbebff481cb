"""The optimality (KKT) conditions of a generalised linear fit, checked on the rows themselves.

A score is a row's linear predictor. The slope of the loss along a term is that term's weighted sum
of the residuals. At the optimum the penalty balances every slope, just as for the lasso. The check
takes the fit's own predictions and the user's own terms, and nothing that the solver decided.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.

>>> from ..design.basis import unscaled_basis
>>> from ...reference.logistic import Logistic
>>> from ..design.terms import linear_terms
>>> data = Data(X=[[0.0, 0.0, 1.0, 1.0]], Y=[[0.0, 1.0, 0.0, 1.0]], w=None, n=4)
>>> terms = linear_terms(1, intercept=True)
>>> for c in [0.0, 0.0], [0.0, 0.001]:
...     f = Predictor(unscaled_basis(terms), b=[c], low=[], coefficients=[c])
...     print(round(likelihood_miss(data, terms, Logistic(), Penalty(), f), 5))
0.0
0.00011
"""

from __future__ import annotations

from ...reference.arithmetic import multiply
from ...reference.families import Family
from ...reference.optimality import ROUNDING_ERROR, score_size
from ...reference.softmax import class_derivatives
from ..core.columns import full_ranges
from ..core.double_double import ldexp
from ..core.records import Data, Matrix, Vector
from ..design.basis import exponents, scaled_basis
from ..design.coefficients import Predictor, predict, scaled_penalties
from ..design.loops import UNWEIGHTED, design
from ..design.moments import terms_as_columns
from ..design.terms import Terms
from ..penalised.conditions import MOST_MISS, worst_miss
from ..penalised.penalty import Penalty, without_overflow
from ..penalised.problem import penalised_problem
from .likelihood import responses, with_offset
from .probabilities import LOGARITHMS, softmax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def likelihood_miss(
    data: Data, terms: Terms, family: Family, penalty: Penalty, f: Predictor
) -> float:
    """The greatest share by which any coefficient, of any class, misses its condition."""
    features, columns = terms_as_columns(data.without_targets(), terms)
    basis, zeros = (
        scaled_basis(columns, full_ranges(features), penalty.l2),
        [0.0] * terms.column_count,
    )
    problem = penalised_problem(
        M=design(features, basis, UNWEIGHTED),
        y=data.Y[0],
        l1=without_overflow(scaled_penalties(basis, penalty.l1, power=1)) if penalty.l1 else zeros,
        l2=scaled_penalties(basis, penalty.l2, power=2) if penalty.l2 else zeros,
    )
    all_scores, w, misses = predict(f, data.X, data.n), data.weights(), []
    for k, (residuals, information) in enumerate(derivatives_by_score(data, family, all_scores)):
        c = [ldexp(x, -e) for x, e in zip(f.of_columns(k), exponents(basis))]
        scores = all_scores[k]
        scales = multiply(w, list(map(residual_scale, residuals, information, scores)))
        # A slope is also judged against the L2 penalty's pull on a coefficient of this size.
        move = min(max(scores) - min(scores), 1.0)
        misses.append(worst_miss(problem, c, multiply(w, residuals), scales, move))
    return max(misses)


def residual_scale(residual: float, information: float, score: float) -> float:
    """What a residual is judged against: its size, and how far it moves with its score.

    Rounding moves a score in proportion to its size, which is about that of the log of its
    information. The allowance for that is divided by the limit
    of the miss, so that rounding alone can just reach the limit.
    """
    move = score_size(information) + ROUNDING_ERROR / MOST_MISS * abs(score)
    return abs(residual) + information * move


def derivatives_by_score(
    data: Data, family: Family, scores: Matrix
) -> Iterator[tuple[Vector, Vector]]:
    """For each column of scores, the residual and the information of each row."""
    (y,) = data.Y
    if family.score_count == 1:
        _, residuals, information = responses(family, y, with_offset(scores[0], data.offset))
        yield residuals, information
        return
    for k, logs in enumerate(softmax(scores, LOGARITHMS)):
        yield class_derivatives(k, y, logs)
