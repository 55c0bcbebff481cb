"""A start for Newton's method on a large table: the optimum of a sample of its rows.

That saves a third of the steps over all the rows. A sample can also mislead, as when it misses a
rare class or a rare feature. It is then dropped, and the method starts from the intercept alone.

A score is a row's linear predictor. A basis is the terms as a solver has them: shifted, scaled and
perhaps recombined.
"""

from __future__ import annotations

from ..core.algebra import weighted_sum
from ..core.columns import full_ranges, select
from .objective import Objective
from .problem import Stopping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Data
    from .newton import Newton
    from .problem import GLM


#: The sample has at least so many rows, and so many for each unknown.
FEWEST_ROWS, ROWS_FOR_EACH_UNKNOWN = 1200, 30
#: It takes every kth row. With a smaller k it would cost as much as it saves. With a greater one,
#: its optimum would be further off, and no cheaper beside a pass over all the rows.
LEAST_STRIDE, GREATEST_STRIDE = 8, 32
#: The sample's optimum is only near the true one, so any step with a settled Hessian is close
#: enough. A sample that needs many steps is nearly separated.
STOPPING_OF_SAMPLE = Stopping(tol=1e3, max_iter=12)


def warm_started(kind: type[Newton], data: Data, model: GLM, gamma: float) -> Newton:
    """This kind of Newton's method, at the point from which it is to fit the data."""
    extent, penalty = full_ranges(data.without_targets()), model.penalty(gamma)
    unknowns = model.terms.column_count * model.family.score_count
    stride = min(data.n // max(FEWEST_ROWS, ROWS_FOR_EACH_UNKNOWN * unknowns), GREATEST_STRIDE)
    if stride >= LEAST_STRIDE:
        sample = select(data, range(0, data.n, stride))
        sample = sample.replace(w=weighted_sum([stride], [sample.weights()]))
        try:
            method = kind(sample, extent, model.replace(stopping=STOPPING_OF_SAMPLE), penalty)
            if carries_over(method, data):
                method.stopping = model.stopping
                return method
        except ValueError:  # The sample alone has no optimum, or none that is quickly found.
            pass
    return kind(data, extent, model, penalty)


def carries_over(method: Newton, data: Data) -> bool:
    """Fit the method's sample, and give it all the rows. Returns whether its point suits them.

    It does not if the sample had dependent or nearly dependent columns, which all the rows may not
    have; nor if the objective of all the rows is far above the sample's.
    """
    objective = method.objective
    of_sample = method.iterate()[-1]
    if method.equation.null or method.objective is not objective or objective.basis.replacements:
        return False
    method.objective = Objective(data, objective.basis, objective.family, objective.l2)
    method.latest = None
    return method.derivatives(method.point)[0] <= of_sample + abs(of_sample) / 2
