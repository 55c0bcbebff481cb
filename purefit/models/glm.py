"""What logistic and Poisson regression share: the penalty, Newton's method, the summary."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics import glm
from ..numerics.double_length import ldexp
from ..numerics.inference import Covariance, unit_errors
from ..numerics.likelihood import null_fit, totals_of
from ..numerics.moments import column_moments
from ..numerics.newton import MOST_STEPS, Limits
from ..numerics.records import Record
from ..numerics.separation import Separated
from ..reference.errors import SeparationError
from ..tables.parameters import choice, flag, number, number_or_auto, whole
from .fields import nullable
from .parametric import Iterative, Result, Trace, for_user_weights, for_weights, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from ..numerics.likelihood import Family
    from ..numerics.newton import Optimum
    from ..numerics.records import Data
    from ..numerics.tuning import Trial
    from ..tables.layout import Layout
    from .base import Fitted
    from .fields import Document, Fields
    from .summary import Summary


class Likelihood(Record):
    """Of a fit without a penalty, for the user's weights."""

    log_likelihood: float
    deviance: float
    null_deviance: float  # Of the intercept alone.
    weight: float  # A row of weight 2 counts as two.


class Generalised(Result):
    traces: list[Trace]
    decorrelated: bool  # Whether gradient descent had to.
    likelihood: Likelihood | None
    covariance: Covariance | None  # For weights that were halved so many times:
    doublings: int
    classes: Any  # None for counts.


class GeneralisedLinear(Iterative):
    penalty: Literal["l2", "l1"]
    gamma: float | Literal["auto"]
    standardize: bool
    tol: float
    max_iter: int | None

    _several_targets = False

    @property
    def gamma_(self) -> float:
        return self._result.penalty  # type: ignore[no-any-return]

    @property
    def rank_(self) -> int:
        return self._result.fit.rank  # type: ignore[no-any-return]

    def _limits(self, usual: int = MOST_STEPS) -> Limits:
        most = usual if self.max_iter is None else whole("max_iter", self.max_iter, 1)
        return Limits(number("tol", self.tol, True), most)

    def _optimum(self, data: Data, model: glm.Model, gamma: float) -> tuple[Optimum, Trace, bool]:
        """The optimum, how the iteration went, and whether it was descent that decorrelated."""
        found = glm.optimum(data, model, gamma)
        return found, trace_of(found, data), False

    def _no_optimum(self, columns: str, rows: str) -> str:
        """Why the likelihood has no maximum."""
        raise NotImplementedError

    def _fitted_to(
        self, layout: Layout, data: Data, family: Family, doublings: int, classes: Any
    ) -> Generalised:
        l1, gamma = (
            choice("penalty", self.penalty, "l2", "l1") == "l1",
            number_or_auto("gamma", self.gamma),
        )
        terms, deviations, path = layout.terms, [], list["Trial"]()
        if flag("standardize", self.standardize) and gamma != 0:
            deviations = column_moments(data.replace(Y=[]), terms).deviations
        model = glm.Model(terms, family, l1, deviations, self._limits())
        if gamma is None:
            gamma, path = glm.tuned(
                data, model.replace(limits=Limits(model.limits.tol, MOST_STEPS))
            )
            gamma, path = for_weights(gamma, -doublings), for_user_weights(path, doublings)
        try:
            found, trace, decorrelated = self._optimum(data, model, for_weights(gamma, doublings))
        except Separated as error:
            names = [repr(layout.names[j]) for j in error.terms]
            rows = f"{error.rows:,} row" + "s" * (error.rows != 1)
            cause = self._no_optimum(listed(names) or "the terms", rows)
            raise SeparationError(f"{cause}, or add a penalty with gamma=1 (--gamma 1)") from None
        likelihood = None if gamma else likelihood_of(data, family, found.history[-1], doublings)
        own = [trace], decorrelated, likelihood, found.covariance, doublings, classes
        return Generalised(layout, found.fit, gamma, path, *own)

    def _described(self, level: float, titles: list[str]) -> Summary:
        """The summary: for one score and no penalty, with inference."""
        from .statistics import criteria, inferred

        result, columns = self._result, {}
        fit, (trace,), covariance = result.fit, result.traces, result.covariance
        figures: dict[str, Any] = {"gamma": result.penalty, "n_iter": trace.steps}
        figures.update({"learning_rate": trace.rate} if trace.rate else {})
        figures.update({"decorrelated": True} if result.decorrelated else {})
        if result.likelihood:
            scores = max(len(fit.predictor.b) - 1, 1)
            parameters = (fit.rank + result.layout.terms.intercept) * scores
            log_likelihood, _, _, weight = result.likelihood
            figures.update(criteria(log_likelihood, parameters, weight))
        if covariance:
            errors = run(lambda _: unit_errors(covariance, 1.0, -result.doublings // 2), None)
            columns = inferred(fit, 0, errors, math.inf, level)
        return self._summary(level, [(columns, figures)] * len(titles), "z", titles)

    def _to_document(self, result: Any) -> Document:
        from .saved import of_covariance

        likelihood = result.likelihood
        return {
            **super()._to_document(result),
            "decorrelated": result.decorrelated,
            "likelihood": likelihood and nullable(likelihood),
            "covariance": result.covariance and of_covariance(result.covariance),
            "weight_doublings": result.doublings,
            "classes": result.classes,
        }

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Generalised, int]:
        from .saved import to_covariance

        common, likelihood, covariance = self._result_from_document(fields, fitted), None, None
        if fields.has("likelihood"):
            likelihood = Likelihood(*fields.with_gaps("likelihood", 4))
        if fields.has("covariance"):
            covariance = to_covariance(fields.part("covariance"), common.layout.terms, 0)
        outputs = len(common.fit.predictor.b)
        own = (
            self._traces_from_document(fields, 1),
            fields.get("decorrelated", bool),
            likelihood,
            covariance,
            fields.whole("weight_doublings", -1024, 1024),
            self._classes_from_document(fields, outputs),
        )
        return Generalised(*common, *own), outputs  # type: ignore[call-arg]

    def _classes_from_document(self, fields: Fields, outputs: int) -> Any:
        fields.require("coefficients", outputs == 1)


def trace_of(found: Optimum, data: Data) -> Trace:
    weight, steps = data.total(), list(enumerate(found.history))
    return Trace.of([(k, loss / weight) for k, loss in steps[-1000:]])


def likelihood_of(data: Data, family: Family, loss: float, doublings: int) -> Likelihood:
    least = glm.saturated(data, family)
    constant = totals_of(data).log_factorials if family.counts else 0.0
    figures = -loss - constant, 2 * (loss - least), 2 * (null_fit(data, family)[1] - least)
    return Likelihood(*(ldexp(x, doublings) for x in (*figures, data.total())))
