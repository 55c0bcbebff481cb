"""The lasso's alpha by cross-validation, down the path from where the first coefficient enters.

The rows are sorted by y and dealt to five folds in turn. So each fold covers the whole range of
y, and the order in which the rows came does not matter. Each fit starts from the one before.

>>> from .terms import plain_terms
>>> x, y = [float(i) for i in range(10)], [0.0, 3.0, 1.0, 2.0, 6.0, 3.0, 7.0, 5.0, 9.0, 6.0]
>>> 0 < lasso_alpha(Data([x], [y], None, 10), plain_terms(1, True)) < 1
True
"""

from __future__ import annotations

import math

from ..reference.errors import DataError
from .columns import ranges, select, sort_order
from .exact import doubled_float
from .kernels import watched
from .lasso import Problem
from .records import Data
from .terms import Terms, choose_basis, expansion, target_units

FOLDS = 5
#: From one alpha to the next. Near its minimum the error changes far less than 1% in such a step.
STEP = 10**-0.1


def lasso_alpha(data: Data, terms: Terms) -> float:
    basis = choose_basis(terms, ranges(data, 1))
    order = sort_order([*data.Y, *data.X, *([] if data.w is None else [data.w])])
    count, folds, scales = min(FOLDS, data.n), [], [scale for _, scale in target_units(basis)]
    for k in watched(range(count if count > 1 else 0), 0.3):
        w = list(data.weights())
        for i in order[k::count]:
            w[i] = 0.0
        train = Problem(data.replace(w=w), basis)
        test = Problem(select(data, order[k::count]), basis)
        folds += [(train, test, t, (min(scales) / scale) ** 2) for t, scale in enumerate(scales)]
    entries = entry_points(Problem(data, basis)) or [1.0]
    first = max(entries) * (1 + 1e-9)  # Just above, so that there every coefficient is exactly 0.
    costs = [train.penalties(t, first) for train, _, t, _ in folds]
    scores, before = [], math.inf
    # At the latest, the path ends 1e-6 below where the weakest term could enter. A power of a
    # large x does so later still, by as much as it has in common with the lower ones.
    shared = max([1.0, *(abs(t) for j, _, t in expansion(basis) if j)])
    decades = 6 + math.log10(max(entries)) - math.log10(min(entries)) + 2 * math.log10(shared)
    for k in watched(range(int(10 * decades))):
        score = fitted = 0.0
        for (train, test, t, weight), penalties in zip(folds, costs):
            train.solve(t, [penalty * STEP**k for penalty in penalties])
            score += weight * test.rss(t, train)
            fitted += weight * train.rss(t, train)
        scores.append(score)
        # The path ends once the fits interpolate, to 3% of the held-out errors; or have all the
        # terms, and gain less than a hundredth of one row's share of the RSS in a step.
        full = all(all(train.x[t][1:]) for train, _, t, _ in folds)
        if fitted < 1e-3 * score or (full and before - fitted < 0.01 * fitted / data.n):
            break
        before = fitted
    # Among scores equal to rounding the greatest alpha wins, whatever the rounding was.
    best = min(scores) + 1e-8 * abs(min(scores))
    return first * STEP ** next(k for k, score in enumerate(scores) if score <= best)


def entry_points(problem: Problem) -> list[float]:
    """For each term and target, the alpha at which it would enter if it were the only term."""
    n, powers, entries = problem.total, problem.powers, []
    for t, quick in enumerate(problem.quick):
        mean = [quick.side[0] / n * problem.basis.terms.intercept] + [0.0] * (problem.p - 1)
        noise = 1e-12 * math.sqrt(problem.squares[t] * n)  # Below it, a pull is rounding.
        for pull, e in zip(quick.pull(mean)[1:], powers[1:]):
            if abs(pull) > noise:
                entries.append(doubled_float(abs(pull) / n, -e - powers[problem.p + t]))
    if not all(1e-305 < alpha < 1e305 for alpha in entries):
        raise DataError("the best alpha is beyond floating point: change the units of X or y")
    return entries
