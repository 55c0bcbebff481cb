"""What the generalised linear models share: the penalty, the fit, its intervals and its summary.

A subclass supplies `_family`, which gives a family of `purefit.reference`, and its own `predict`.
`gamma` is the strength of the penalty. A fit divides the user's weights by a `weight_unit`, to keep
them near 1, and its gamma too. `run` calls a function with the chosen backend, Python or C.

A score is a row's linear predictor.
"""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.core.records import Record
from ..numerics.design.moments import column_moments, root_mean_squares, sums_of
from ..numerics.glm.deviance import likelihood_of, of_grouped_rows
from ..numerics.glm.likelihood import means_of, pearson_residuals, with_offset
from ..numerics.glm.problem import GLM, MOST_STEPS, Stopping
from ..numerics.glm.separation import NoMaximum
from ..numerics.glm.solver import optimum, separating_terms
from ..options import option
from ..reference.errors import SeparationError
from ..results.base import Training
from ..results.glm import NEEDS_UNPENALISED, GLMResult, implies_constant
from ..results.parametric import Trace, first_few, rescaled, rescaled_path
from ..results.with_errors import ROBUST_KINDS
from ..tables.categories import as_list
from ..tables.frame import checked_errors, read_offset
from ..tables.parameters import choice, flag, number, number_or_auto, whole
from .outputs import NO_INTERVAL, as_intervals
from .parametric import Iterative, with_function_columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from ..backends import Backend
    from ..numerics.core.records import Data
    from ..numerics.descent.run import DescentSettings
    from ..numerics.glm.problem import Optimum
    from ..numerics.penalised.tuning import Trial
    from ..reference.families import Family
    from ..tables.frame import Arguments, Frame
    from ..tables.layout import Layout
    from .summary import Summary


#: `loss_history_` holds at most so many of Newton's last steps.
LONGEST_HISTORY = 1000


class Solved(Record):
    """An optimum, and how the iteration got there."""

    family: Family
    optimum: Optimum
    trace: Trace
    decorrelated: bool = False  # Whether the terms were too correlated for gradient descent.


class GeneralisedLinear(Iterative):
    penalty: Literal["l2", "l1"]
    gamma: float | Literal["auto"]
    standardize: bool
    errors: str
    lags: int | None
    tol: float
    max_iter: int | None

    _kind = GLMResult.kind
    _result: GLMResult
    _several_targets = False

    @property
    def family_(self) -> Family:
        """The family of the fit, with its `name` and its `link`."""
        return self._result.family

    @property
    def gamma_(self) -> float:
        return self._result.penalty

    @property
    def rank_(self) -> int:
        return self._result.fit.rank

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients of the score; without a penalty, with their inference."""
        return self._summary(level, None)

    def _summary(self, level: float, against: int | None) -> Summary:
        from .glm_statistics import glm_summary

        result = self._result
        return run(lambda _: glm_summary(type(self).__name__, result, level, against), None)

    def _family(self, frame: Frame) -> Family:
        """The family for these rows. It raises an error if their targets cannot be fitted."""
        raise NotImplementedError

    def _descent_settings(self) -> DescentSettings | None:
        """How to descend, if gradient descent is to take the place of Newton's method."""
        return None

    def _stopping(self, usual_steps: int = MOST_STEPS) -> Stopping:
        most = usual_steps if self.max_iter is None else whole("max_iter", self.max_iter, 1)
        return Stopping(number("tol", self.tol, positive=True), most)

    def _fits_theta(self) -> bool:
        """Whether the family is the negative binomial of the best θ, whatever `_family` gives."""
        return False

    def _learn(self, frame: Frame) -> GLMResult:
        gamma, descent = number_or_auto("gamma", self.gamma), self._descent_settings()
        standardize, fits_theta = flag("standardize", self.standardize), self._fits_theta()
        training, unit = Training.of(frame), frame.weight_unit
        layout = self._layout(training, frame.data)
        stores_terms = standardize or gamma is None or descent is not None
        data = with_function_columns(layout, frame.data, stores_terms)
        l1 = choice("penalty", self.penalty, "l2", "l1") == "l1"
        model = GLM(layout.terms, self._family(frame), l1, stopping=self._stopping())
        errors = checked_errors(self.errors, self.lags, frame, ("quasi", "HC0", "cluster", "HAC"))
        if errors.kind != "classical" and gamma != 0:
            raise ValueError(f"errors={self.errors!r} {NEEDS_UNPENALISED}")
        if errors.kind == "quasi" and not has_dispersion(frame):
            raise ValueError('errors="quasi" is for counts or trials: labels show no dispersion')
        if standardize and gamma != 0:
            moments = column_moments(data.without_targets(), layout.terms)
            model = model.replace(deviations=moments.deviations)
        path: list[Trial] = []
        if gamma is None:
            best, trials = tuned(data, model, fits_theta)
            gamma, path = rescaled(best, unit), rescaled_path(trials, unit)
        try:
            solved = solve_glm(data, model, rescaled(gamma, 1 / unit), descent, fits_theta)
        except NoMaximum as error:
            raise SeparationError(why_no_maximum(error, frame, data, model, layout)) from None
        found = solved.optimum
        result = GLMResult(
            training=training,
            layout=layout,
            fit=found.fit,
            penalty=gamma,
            path=path,
            weight_unit=unit,
            robust=None,
            family=solved.family,
            classes=frame.targets.classes,
            has_exposure=data.offset is not None,
            has_constant=model.terms.intercept
            or (not gamma and implies_constant(data, model.terms)),
            traces=[solved.trace],
            decorrelated=solved.decorrelated,
            likelihood=None,
            covariance=found.covariance() if found.covariance else None,
            has_trials=frame.trials is not None,
            has_fitted_theta=fits_theta,
            is_quasi=errors.kind == "quasi",
        )
        if not gamma:
            result = with_figures(result, frame, data, found.history[-1])
        return result.with_robust_errors(errors, data) if errors.kind in ROBUST_KINDS else result

    def _mean_intervals(self, given: Arguments, level: float, kind: str) -> Any:
        """The confidence interval of each row's mean: that of its score, through the link."""
        from .intervals import lows_and_highs

        if choice("kind", kind, "prediction", "confidence") == "prediction":
            raise ValueError(f'a {type(self).__name__} has only intervals of kind="confidence"')
        result = self._result

        def intervals(backend: Backend, new: Arguments) -> Any:
            X = self._read_features(backend, new.X, result.training)
            (ends,) = lows_and_highs(result, X, level, for_new_rows=False)
            offset = read_offset(backend, new.exposure, X.rows, X.labels)
            means = [means_of(result.family, with_offset(end, offset)) for end in ends]
            return as_intervals([means], flat=True, array=X.array)

        return self._answers(intervals, None, given, NO_INTERVAL)


def tuned(data: Data, model: GLM, fits_theta: bool) -> tuple[float, list[Trial]]:
    """The gamma of the least held-out deviance, and all that were tried."""
    if fits_theta:
        from ..numerics.glm.theta import best_gamma_and_path

        return best_gamma_and_path(data, model)
    from ..numerics.glm.path import best_gamma

    return best_gamma(data, model)


def solve_glm(
    data: Data, model: GLM, gamma: float, descent: DescentSettings | None, fits_theta: bool
) -> Solved:
    """The optimum, by Newton's method unless there are settings for gradient descent."""
    if fits_theta:
        from ..numerics.glm.theta import best_family

        family, found = best_family(data, model, gamma)
        return Solved(family, found, newton_trace(found, data))
    if descent is None:
        found = optimum(data, model, gamma)
        return Solved(model.family, found, newton_trace(found, data))
    from ..numerics.descent.logistic import descended

    found, steps, decorrelated = descended(data, model, gamma, descent)
    trace = Trace.of(steps.history, steps.rate) if steps else newton_trace(found, data)
    return Solved(model.family, found, trace, decorrelated)


def has_dispersion(frame: Frame) -> bool:
    """Whether y can vary more than its family says. A single label cannot."""
    return frame.targets.classes is None or frame.trials is not None


def with_figures(result: GLMResult, frame: Frame, data: Data, loss: float) -> GLMResult:
    """The result of a fit without a penalty, which has this loss, with what its summary needs."""
    unit, df, dispersion = frame.weight_unit, data.n - result.fit.parameter_count, None
    likelihood = likelihood_of(data, result.family, loss, unit)
    if frame.trials:
        likelihood = of_grouped_rows(likelihood, *frame.trials)
    if has_dispersion(frame):
        _, chi_squared = sums_of(pearson_residuals(data, result.family, result.fit.predictor))
        dispersion = unit * chi_squared / df if df > 0 else math.nan
    sizes = root_mean_squares(frame.data)
    return result.replace(likelihood=likelihood, dispersion=dispersion, column_sizes=sizes)


def newton_trace(found: Optimum, data: Data) -> Trace:
    weight, steps = data.total_weight(), list(enumerate(found.history))
    return Trace.of([(step, loss / weight) for step, loss in steps[-LONGEST_HISTORY:]])


def why_no_maximum(error: NoMaximum, frame: Frame, data: Data, model: GLM, layout: Layout) -> str:
    """The message for a likelihood that rises without end, with the terms that are to blame."""
    names = [repr(layout.names[j]) for j in sorted(separating_terms(error, data, model))]
    terms = first_few(names) or "the terms"
    rows = "1 row" if error.rows == 1 else f"{error.rows:,} rows"
    penalty = f"or add a penalty with {option('gamma', 1)}"
    if model.family.bounds[1] == math.inf:  # Only a mean of 0 can be approached without end.
        return (
            f"a group of {rows}, set apart by {terms}, has only counts of 0, so its rate would "
            f"fall without end: merge it with another group, {penalty}"
        )
    if model.family.score_count == 1:
        certain = f"the class of {rows} follows without error from {terms}"
    else:
        certain = f"for each of {rows}, some class is ruled out without error by {terms}"
    classes = as_list(frame.targets.classes)
    if len(classes) > 2 and all(isinstance(label, (int, float)) for label in classes):
        penalty += f". But if y counts successes, name the number of {option('trials')} too"
    return (
        f"the classes are separated: {certain}, so a coefficient would grow without end. Merge a "
        f"rare category with another, leave out a column that gives the class away, {penalty}"
    )
