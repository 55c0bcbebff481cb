"""`gamma="auto"`: a path of ever weaker penalties, each judged by its held-out deviance.

`penalised.tuning` makes the folds, and picks the best trial.

>>> from ...reference.poisson import Poisson
>>> from ..core.records import Data
>>> from ..design.terms import linear_terms
>>> from .problem import GLM
>>> data = Data([list(map(float, range(10)))], [[0, 1, 1, 2, 1, 4, 3, 6, 8, 9]], None, 10)
>>> gamma, path = best_gamma(data, GLM(linear_terms(1, True), Poisson()))
>>> 0 < gamma < path[0].strength
True
"""

from __future__ import annotations

import math

from ...reference.arithmetic import multiply
from ..core.columns import select
from ..core.kernels import side_by_side
from ..design.moments import column_moments
from ..penalised.tuning import assign_folds, best, descending, spread_ratios, training_rows, trial
from .deviance import deviance, totals_of
from .problem import Stopping
from .solver import solver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Data
    from ..design.coefficients import Predictor
    from ..penalised.tuning import Trial
    from .problem import GLM
    from .solver import Solver


#: Each gamma takes six fits, and the held-out deviance is flat near its minimum.
PER_DECADE = 3
#: The `tol` of a fit along the path. The last step of Newton's method leaves about its square.
PATH_TOLERANCE = 1e-3
#: The fit has clearly begun to overfit once its held-out deviance is this many times the least.
OVERFITTING = 1.5
#: A decade that lowers the deviance by less than this share of the null deviance gains nothing.
LEAST_GAIN = 1e-3


def best_gamma(data: Data, model: GLM) -> tuple[float, list[Trial]]:
    """The gamma with the least held-out deviance, and the path."""
    strongest, slight = strength_range(data, model)
    model = model.replace(stopping=Stopping(tol=max(model.stopping.tol, PATH_TOLERANCE)))
    folds = assign_folds(data)
    held_out = [select(data, rows) for rows in folds]
    weights = [rows.total_weight() for rows in held_out]
    least_losses = [totals_of(rows, model.family).saturated_loss for rows in held_out]
    # The training set of each fold, and then all the rows. For each unit of its weight, every one
    # of them has the same penalty.
    tables = [*(select(data, training_rows(folds, k)) for k in range(len(folds))), data]
    shares = [rows.total_weight() / data.total_weight() for rows in tables]
    models = [model] * len(tables)
    if model.deviations:  # Each fold is standardised on its own rows.
        for k, ratios in enumerate(spread_ratios(data, model.terms, folds)):
            models[k] = model.replace(deviations=multiply(model.deviations, ratios))
    solvers = list(map(solver, tables, models, [strongest * share for share in shares]))
    nanoseconds = data.n * min(model.terms.column_count, data.n) ** 2 / 30  # For one fit, roughly.

    def predictor_at(job: tuple[Solver, float]) -> Predictor:
        solve, gamma = job
        return solve(gamma, model.family).fit.predictor

    path: list[Trial] = []
    for gamma in descending("gamma", strongest, PER_DECADE):
        jobs = [(solve, gamma * share) for solve, share in zip(solvers, shares)]
        *of_folds, of_all_rows = side_by_side(predictor_at, jobs, nanoseconds)
        deviances = [
            deviance(rows, model.family, f, least_loss)
            for rows, f, least_loss in zip(held_out, of_folds, least_losses)
        ]
        path.append(trial(gamma, [c[1:] for c in of_all_rows.coefficients], deviances, weights))
        if is_finished(path, gamma <= slight):
            break
    return best(path).strength, path


def strength_range(data: Data, model: GLM) -> tuple[float, float]:
    """A gamma that flattens the fit; and one that is slight even for the term of the least spread.

    Along a term, a row's loss has a curvature of about the term's variance times that of y. Its
    slope at zero is at most the term's spread times that of y. A slight penalty is a tenth of what
    one row would give.
    """
    _, means, deviations = column_moments(data, model.terms)
    # Without an intercept, spreads are measured from 0.
    *spreads, y_spread = deviations if model.terms.intercept else map(math.hypot, means, deviations)
    if model.deviations:
        spreads = [spread / unit for spread, unit in zip(spreads, model.deviations) if unit]
    spreads = [spread for spread in spreads if spread]
    if not spreads:
        return 1.0, 1.0
    low, high = model.family.bounds
    if high - low < math.inf:  # No y within bounds has a spread of more than half their distance.
        y_spread = noise = (high - low) / 2
    else:
        score = model.family.link.score(means[-1])
        information = model.family.information(score)
        noise = math.sqrt(information)  # The standard deviation of one row's residual.
        y_spread *= information / model.family.link.slope(score)  # As a residual, too.
        y_spread = max(y_spread, noise / 1000)  # Even a constant y needs a path.
    weight = data.total_weight()
    if model.is_l1:
        return weight * y_spread * max(spreads), 0.1 * (weight / data.n) * noise * min(spreads)
    largest, least = noise * max(spreads), noise * min(spreads)
    return 30 * weight * largest * largest, 0.1 * (weight / data.n) * least * least


def is_finished(path: list[Trial], is_slight: bool) -> bool:
    """Whether the fit has clearly begun to overfit, or under a slight penalty gains no more."""
    errors = [each.error for each in path]
    if len(errors) <= PER_DECADE:
        return False
    overfits = errors[-1] > max(OVERFITTING * min(errors), errors[0])
    gain = errors[-1 - PER_DECADE] - errors[-1]
    return overfits or (is_slight and gain <= LEAST_GAIN * errors[0])
