"""What logistic and Poisson regression share: the penalty, Newton's method, the summary."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.core.double_double import ldexp
from ..numerics.design.moments import column_moments
from ..numerics.glm.deviance import Likelihood, deviance, likelihood_of, saturated_loss
from ..numerics.glm.likelihood import fitted_responses, responses
from ..numerics.glm.path import best_gamma
from ..numerics.glm.problem import GLM, MOST_STEPS, Stopping
from ..numerics.glm.separation import NoMaximum
from ..numerics.glm.solver import optimum, separating_terms
from ..numerics.inference.uncertainty import Uncertainty
from ..numerics.linear.covariance import Covariance
from ..numerics.linear.refinement import least_squares
from ..numerics.linear.wide import is_wide
from ..numerics.ridge import with_constant
from ..reference.errors import DataError, SeparationError
from ..reference.logistic import Logistic
from ..reference.poisson import Poisson
from ..tables.parameters import choice, flag, is_auto, number, number_or_auto, whole
from .base import as_intervals
from .fields import nullable
from .inference import NO_RESIDUAL, Robust, WithInference, of_robust, robust_errors, to_robust
from .parametric import Iterative, Result, Trace, for_user_weights, for_weights, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, Literal

    from ..backends import Backend
    from ..numerics.core.records import Data, Matrix, Vector
    from ..numerics.design.terms import Terms
    from ..numerics.glm.problem import Optimum
    from ..numerics.penalised.tuning import Trial
    from ..reference.families import Family
    from ..tables.inputs import Input
    from ..tables.layout import Layout
    from ..tables.weights import Weighted
    from .base import Fitted
    from .fields import Document, Fields
    from .summary import Summary


NEEDS = "needs a fit without a penalty (gamma=0), and no more than two classes"


class Generalised(Result):
    traces: list[Trace]
    decorrelated: bool  # Whether gradient descent had to.
    likelihood: Likelihood | None
    covariance: Covariance | None  # For weights that were halved so many times:
    doublings: int
    classes: Any  # None for counts.
    constant: bool  # Whether a fit without a penalty has an intercept, or terms that imply one.
    robust: Robust | None
    exposed: bool  # Whether the counts came with an exposure.
    rounding: float  # As in `Uncertainty`. It is 0 for classical errors.


class GeneralisedLinear(WithInference, Iterative):
    penalty: Literal["l2", "l1"]
    gamma: float | Literal["auto"]
    standardize: bool
    tol: float
    max_iter: int | None

    _several_targets = False
    _ratios: ClassVar[str]  # What a summary calls the exponentials of the coefficients.

    @property
    def gamma_(self) -> float:
        return self._result.penalty  # type: ignore[no-any-return]

    @property
    def rank_(self) -> int:
        return self._result.fit.rank  # type: ignore[no-any-return]

    def _stores_terms(self, data: Data, layout: Layout) -> bool:
        return is_auto(self.gamma) or super()._stores_terms(data, layout)

    def _limits(self, usual: int = MOST_STEPS) -> Stopping:
        most = usual if self.max_iter is None else whole("max_iter", self.max_iter, 1)
        return Stopping(number("tol", self.tol, True), most)

    def _optimum(self, data: Data, model: GLM, gamma: float) -> tuple[Optimum, Trace, bool]:
        """The optimum, how the iteration went, and whether it was descent that decorrelated."""
        found = optimum(data, model, gamma)
        return found, trace_of(found, data), False

    def _no_optimum(self, columns: str, rows: str, scores: int) -> str:
        """Why the likelihood has no maximum."""
        raise NotImplementedError

    def _fitted_to(
        self, layout: Layout, data: Data, family: Family, weighted: Weighted, classes: Any
    ) -> Generalised:
        l1, gamma = (
            choice("penalty", self.penalty, "l2", "l1") == "l1",
            number_or_auto("gamma", self.gamma),
        )
        errors, doublings = (
            self._errors(weighted, "classical", "HC0", "cluster"),
            weighted.doublings,
        )
        if errors != "classical" and (gamma != 0 or family.score_count > 1):
            raise ValueError(f"errors={errors!r} {NEEDS}")
        terms, deviations, path = layout.terms, [], list["Trial"]()
        if flag("standardize", self.standardize) and gamma != 0:
            deviations = column_moments(data.without_targets(), terms).deviations
        model = GLM(terms, family, l1, deviations, self._limits())
        if gamma is None:
            gamma, path = best_gamma(data, model)
            gamma, path = for_weights(gamma, -doublings), for_user_weights(path, doublings)
        try:
            found, trace, decorrelated = self._optimum(data, model, for_weights(gamma, doublings))
        except NoMaximum as error:
            names = [repr(layout.names[j]) for j in sorted(separating_terms(error, data, model))]
            rows = f"{error.rows:,} row" + "s" * (error.rows != 1)
            cause = self._no_optimum(listed(names) or "the terms", rows, family.score_count)
            raise SeparationError(f"{cause}, or add a penalty with gamma=1 (--gamma 1)") from None
        likelihood = (
            None
            if gamma
            else Likelihood(
                *(ldexp(x, doublings) for x in likelihood_of(data, family, found.history[-1]))
            )
        )
        own = [trace], decorrelated, likelihood, found.covariance, doublings, classes
        constant = terms.intercept or (not gamma and implies_constant(data, terms))
        robust, rounding, exposed = None, 0.0, data.offset is not None
        if errors != "classical":
            robust, rounding = robust_of(errors, found, data, family, weighted)
        return Generalised(
            layout, found.fit, gamma, path, *own, constant, robust, exposed, rounding
        )

    def _described(self, level: float, titles: list[str]) -> Summary:
        """The summary: for one score and no penalty, with inference."""
        from .statistics import Inference, inferred, likelihood_figures, ratios

        result = self._result
        (trace,), figures = result.traces, {}
        if result.likelihood:
            figures = likelihood_figures(result.fit, result.likelihood, result.constant)
        figures.update({"gamma": result.penalty, "n_iter": trace.steps})
        figures.update({"learning_rate": trace.rate} if trace.rate else {})
        figures.update({"decorrelated": True} if result.decorrelated else {})
        if not result.covariance:
            return self._summary(level, [({}, figures)] * len(titles), "z", titles)
        (uncertainty,), about = self._uncertainties(self._state), Inference(self, result.robust)
        columns = run(lambda _: inferred(result.fit, 0, uncertainty, level, about.notes), None)
        columns[self._ratios], columns["ratio_conf_int"] = ratios(result.fit, columns["conf_int"])
        if result.likelihood and math.isnan(result.likelihood.null_deviance):
            about.notes.append("The model was saved without its null deviance: fit it again.")
        elif not result.constant:
            about.notes.append("Without a constant there is no likelihood-ratio test.")
        elif result.robust:
            about.notes.append("The likelihood-ratio test is not robust.")
        return self._summary(level, [(columns, figures)], "z", titles).including(about)

    def _uncertainties(self, fitted: Fitted) -> list[Uncertainty]:
        result, robust = fitted.result, fitted.result.robust
        if result.penalty or len(result.fit.predictor.b) > 1:
            raise ValueError(f"inference, with its intervals and diagnostics, {NEEDS}")
        if not result.covariance:
            raise DataError("inference needs more rows than coefficients")
        # The size of the weights cancels in a sandwich.
        root, exponent = (robust.roots[0], 0) if robust else (None, -result.doublings // 2)
        return [Uncertainty(result.covariance, 1.0, root, exponent, math.inf, result.rounding)]

    def _was_weighted(self, fitted: Fitted) -> bool:
        likelihood = fitted.result.likelihood  # Format 1 knew its weight only to rounding.
        return bool(likelihood) and not math.isclose(likelihood.weight, fitted.rows, rel_tol=1e-6)

    def _influence(self, fitted: Fitted, data: Data) -> list[Matrix]:
        from ..numerics.design.loops import squared_norms
        from ..numerics.inference.influence import influence
        from .diagnostics import check_as_in_training

        result = fitted.result
        basis, root, _ = result.covariance
        family = Poisson() if result.classes is None else Logistic()
        least = saturated_loss(data, family)
        if result.likelihood:
            check_as_in_training(
                deviance(data, family, result.fit.predictor, least),
                ldexp(result.likelihood.deviance, -result.doublings),
                1e-9 * (abs(least) + data.total_weight()),
            )
        mean, residuals, variances = fitted_responses(data, family, result.fit.predictor)
        norms, s = (
            squared_norms(data.without_targets(), basis, root),
            0.5 ** (result.doublings // 2),
        )
        parameters = result.fit.rank + result.layout.terms.intercept
        columns = influence(residuals, variances, norms, data.w, s, math.inf, parameters)
        return [[mean, residuals, *columns]]

    def _mean_intervals(
        self, backend: Backend, X: Any, level: float, kind: str, exposure: Any = None
    ) -> Any:
        """The interval of the score, carried through the link."""

        if choice("kind", kind, "prediction", "confidence") == "prediction":
            raise ValueError(f'a {type(self).__name__} has only intervals of kind="confidence"')
        given = self._features(backend, X, self._state)
        (ends,), counts = (
            self._ends(backend, given, level, False, None),
            given.fitted.result.classes is None,
        )
        scores = [self._with_exposure(backend, given, end, exposure) for end in ends]
        return as_intervals(
            [[responses(Poisson() if counts else Logistic(), x, x)[0] for x in scores]],
            True,
            given.array,
        )

    def _with_exposure(self, backend: Backend, X: Input, scores: Vector, exposure: Any) -> Vector:
        return scores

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
            "constant": result.constant,
            "robust": of_robust(result.robust),
            "exposure": result.exposed,
            "rounding": result.rounding,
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
            fields.get("constant", bool),
            to_robust(fields, common.layout.terms.size, 1),
            fields.get("exposure", bool),
            fields.number("rounding"),
        )
        return Generalised(*common, *own), outputs  # type: ignore[call-arg]

    def _classes_from_document(self, fields: Fields, outputs: int) -> Any:
        fields.require("coefficients", outputs == 1)


def robust_of(
    kind: str, found: Optimum, data: Data, family: Family, weighted: Weighted
) -> tuple[Robust, float]:
    """The errors, and the `rounding` below which they say nothing."""
    from ..numerics.inference.rounding import rounding_of_likelihood

    covariance = found.covariance
    parameters = len(covariance.root) if covariance else 0
    if not (covariance and parameters) or (kind == "cluster" and data.n <= parameters):
        raise DataError(f"errors={kind!r} needs more rows than coefficients")
    _, residuals, variances = fitted_responses(data, family, found.fit.predictor)
    rounding = rounding_of_likelihood(covariance, data.without_targets(), residuals, variances)
    return robust_errors(kind, covariance, data, [residuals], weighted), rounding


def implies_constant(data: Data, terms: Terms) -> bool:
    """Whether terms without an intercept fit one exactly, as all the columns of a category do."""
    if is_wide(data, terms):
        return True
    equation, _, (rss,) = least_squares(with_constant(data.without_targets(), terms), terms)
    return bool(rss < NO_RESIDUAL * equation.total_squares[0])


def trace_of(found: Optimum, data: Data) -> Trace:
    weight, steps = data.total_weight(), list(enumerate(found.history))
    return Trace.of([(k, loss / weight) for k, loss in steps[-1000:]])
