"""The conditions of `reference.optimality` for a generalised linear fit, from the rows themselves.

They take the fit's own predictions and the user's own terms, and nothing that the solver decided.

>>> from .basis import unit_basis
>>> from .likelihood import BINOMIAL
>>> from .terms import plain_terms
>>> data = Data([[0.0, 0.0, 1.0, 1.0]], [[0.0, 1.0, 0.0, 1.0]], None, 4)
>>> terms = plain_terms(1, True)
>>> for c in [0.0, 0.0], [0.0, 0.001]:
...     f = Predictor(unit_basis(terms), [c], [], [c])
...     print(round(likelihood_miss(data, terms, BINOMIAL, Penalty([], [], False), f), 5))
0.0
0.00011
"""

from __future__ import annotations

import math

from ..reference.arithmetic import multiply
from ..reference.optimality import ROUNDING_ERROR, score_size
from .active_set import LassoProblem, worst_miss
from .algebra import weighted_sum
from .basis import exponents, scaled_basis
from .coefficients import Predictor, predict, scaled_penalties
from .columns import ranges
from .design import design
from .double_double import ldexp
from .influence import responses
from .lasso import MOST_MISS, Penalty, capped
from .likelihood import Family, softmax
from .moments import as_plain
from .records import Data, Matrix, Vector
from .terms import Terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def likelihood_miss(
    data: Data, terms: Terms, family: Family, penalty: Penalty, f: Predictor
) -> float:
    """The greatest miss of any coefficient, of any class."""
    features, plain = as_plain(data.replace(Y=[]), terms)
    basis, zeros = scaled_basis(plain, ranges(features, 1), penalty.l2), [0.0] * terms.size
    l1 = capped(scaled_penalties(basis, penalty.l1, 1)) if penalty.l1 else zeros
    l2 = scaled_penalties(basis, penalty.l2, 2) if penalty.l2 else zeros
    problem = LassoProblem(design(features, basis, False), data.Y[0], zeros, l1, l2, zeros, zeros)
    scores, w, misses = predict(f, data.X, data.n), data.weights(), []
    for c, own, (residuals, variances) in zip(
        f.coefficients, scores, outputs(data, family, scores)
    ):
        scaled = [ldexp(x, -e) for x, e in zip(c[0 if terms.intercept else 1 :], exponents(basis))]
        units = [
            score_size(v) + ROUNDING_ERROR / MOST_MISS * abs(s) for v, s in zip(variances, own)
        ]
        scales = [w_i * (abs(r) + v * u) for w_i, r, v, u in zip(w, residuals, variances, units)]
        move = min(max(own) - min(own), 1.0)
        misses.append(worst_miss(problem, scaled, multiply(w, residuals), scales, move))
    return max(misses)


def outputs(data: Data, family: Family, scores: Matrix) -> Iterator[tuple[Vector, Vector]]:
    """For each column of scores, the residual y - μ and the variance of y in each row."""
    y, *offsets = data.Y
    if family.scores == 1:
        totals = weighted_sum([1.0] * len(data.Y), [scores[0], *offsets])
        _, residuals, variances = responses(y, totals, family.poisson)
        yield residuals, variances
        return
    for k, logs in enumerate(softmax(scores, True)):
        p, not_p = list(map(math.exp, logs)), [-math.expm1(log) for log in logs]
        residuals = [b if label == k else -a for label, a, b in zip(y, p, not_p)]
        yield residuals, multiply(p, not_p)
