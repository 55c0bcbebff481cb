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
from ..numerics.design.moments import column_moments
from ..numerics.glm.deviance import Likelihood, likelihood_of
from ..numerics.glm.likelihood import means_of, with_offset
from ..numerics.glm.problem import GLM, MOST_STEPS, Stopping
from ..numerics.glm.separation import NoMaximum
from ..numerics.glm.solver import optimum, separating_terms
from ..options import option
from ..reference.errors import SeparationError
from ..results.base import Training
from ..results.glm import NEEDS_UNPENALISED, GLMResult, implies_constant
from ..results.parametric import Trace, first_few, rescaled, rescaled_path
from ..tables.categories import as_list
from ..tables.frame import check_errors, read_offset
from ..tables.parameters import choice, flag, number, number_or_auto, whole
from ..tables.text import label_text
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

    optimum: Optimum
    trace: Trace
    decorrelated: bool = False  # Whether the terms were too correlated for gradient descent.


class GeneralisedLinear(Iterative):
    penalty: Literal["l2", "l1"]
    gamma: float | Literal["auto"]
    standardize: bool
    errors: str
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
        from .statistics import glm_summary

        result = self._result
        titles = section_titles(result)
        return run(lambda _: glm_summary(type(self).__name__, result, level, titles), None)

    def _family(self, frame: Frame) -> Family:
        """The family for these rows. It raises an error if their targets cannot be fitted."""
        raise NotImplementedError

    def _descent_settings(self) -> DescentSettings | None:
        """How to descend, if gradient descent is to take the place of Newton's method."""
        return None

    def _stopping(self, usual_steps: int = MOST_STEPS) -> Stopping:
        most = usual_steps if self.max_iter is None else whole("max_iter", self.max_iter, 1)
        return Stopping(number("tol", self.tol, positive=True), most)

    def _learn(self, frame: Frame) -> GLMResult:
        gamma, descent = number_or_auto("gamma", self.gamma), self._descent_settings()
        standardize = flag("standardize", self.standardize)
        training, unit = Training.of(frame), frame.weight_unit
        layout = self._layout(training)
        stores_terms = standardize or gamma is None or descent is not None
        data = with_function_columns(layout, frame.data, stores_terms)
        l1 = choice("penalty", self.penalty, "l2", "l1") == "l1"
        model = GLM(layout.terms, self._family(frame), l1, stopping=self._stopping())
        check_errors(self.errors, frame, ("HC0", "cluster"))
        if self.errors != "classical" and (gamma != 0 or model.family.score_count > 1):
            raise ValueError(f"errors={self.errors!r} {NEEDS_UNPENALISED}")
        if standardize and gamma != 0:
            moments = column_moments(data.without_targets(), layout.terms)
            model = model.replace(deviations=moments.deviations)
        path: list[Trial] = []
        if gamma is None:
            from ..numerics.glm.path import best_gamma

            best, trials = best_gamma(data, model)
            gamma, path = rescaled(best, unit), rescaled_path(trials, unit)
        try:
            found, trace, decorrelated = solve_glm(data, model, rescaled(gamma, 1 / unit), descent)
        except NoMaximum as error:
            raise SeparationError(why_no_maximum(error, data, model, layout)) from None
        likelihood = None
        if not gamma:
            figures = likelihood_of(data, model.family, found.history[-1])
            likelihood = Likelihood(*(unit * figure for figure in figures))
        result = GLMResult(
            training=training,
            layout=layout,
            fit=found.fit,
            penalty=gamma,
            path=path,
            weight_unit=unit,
            robust=None,
            family=model.family,
            classes=frame.targets.classes,
            has_exposure=data.offset is not None,
            has_constant=model.terms.intercept
            or (not gamma and implies_constant(data, model.terms)),
            traces=[trace],
            decorrelated=decorrelated,
            likelihood=likelihood,
            covariance=found.covariance,
        )
        if self.errors == "classical":
            return result
        return result.with_robust_errors(self.errors, data, frame.clusters)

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


def solve_glm(data: Data, model: GLM, gamma: float, descent: DescentSettings | None) -> Solved:
    """The optimum, by Newton's method unless there are settings for gradient descent."""
    if descent is None:
        found = optimum(data, model, gamma)
        return Solved(found, newton_trace(found, data))
    from ..numerics.descent.logistic import descended

    found, steps, decorrelated = descended(data, model, gamma, descent)
    trace = Trace.of(steps.history, steps.rate) if steps else newton_trace(found, data)
    return Solved(found, trace, decorrelated)


def newton_trace(found: Optimum, data: Data) -> Trace:
    weight, steps = data.total_weight(), list(enumerate(found.history))
    return Trace.of([(step, loss / weight) for step, loss in steps[-LONGEST_HISTORY:]])


def why_no_maximum(error: NoMaximum, data: Data, model: GLM, layout: Layout) -> str:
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
    return (
        f"the classes are separated: {certain}, so a coefficient would grow without end. Merge a "
        f"rare category with another, leave out a column that gives the class away, {penalty}"
    )


def section_titles(result: GLMResult) -> list[str]:
    """What each row of a classifier's coefficients is for. Other models need no title."""
    if result.classes is None:
        return []
    labels = list(map(label_text, as_list(result.classes)))
    if result.family.score_count == 1:
        return [f"{result.family.link.score_name} of {labels[1]} against {labels[0]}"]
    return [f"class {label}" for label in labels]
