"""The columns and the figures of inference in a summary, as statsmodels defines them."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.core.algebra import squared_lengths
from ..numerics.inference.hypotheses import Untestable, inflation_factors, wald, wald_of_all_terms
from ..numerics.inference.tails import interval_multiplier, p_values
from ..numerics.inference.uncertainty import covariance_matrix, standard_errors
from ..reference.inference import aic, bic, likelihood_ratio_test, wald_test
from ..tables.cells import listed
from ..tables.products import Columns
from ..tables.terms import is_same_term
from .fields import lists
from .inference import SAVED_WITHOUT, lacks_null_vectors
from .summary import checked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..numerics.core.records import Floats, Matrix
    from ..numerics.design.coefficients import Fit
    from ..numerics.glm.deviance import Likelihood
    from ..numerics.inference.uncertainty import Uncertainty
    from ..numerics.streaming.pieces import Reduced
    from .inference import Robust, WithInference

NO_ROBUST_ERROR = (
    "A robust error that is only rounding is left out: the fit is exact, or a term picks out whole "
    "clusters, or rows that it fits exactly."
)


def inferred(
    fit: Fit, t: int, uncertainty: Uncertainty | None, level: float, notes: list[str]
) -> dict[str, Any]:
    """The columns for target t. A coefficient that the data do not fix has no standard error."""
    c = fit.predictor.coefficients[t][not fit.predictor.basis.terms.intercept :]
    errors, df = [math.nan] * len(c), 0.0
    if uncertainty:
        errors, df = standard_errors(uncertainty), uncertainty.df
        if uncertainty.robust is not None and only_rounding(errors) - unidentified(fit):
            notes.append(NO_ROBUST_ERROR)
    for j in unidentified(fit):
        errors[j] = math.nan
    critical = interval_multiplier(checked(level), df)
    statistics = [x / error if error else x * math.inf for x, error in zip(c, errors)]
    if uncertainty and uncertainty.robust is None and uncertainty.s_is_rounding():
        statistics = [math.nan] * len(c)
        notes.append("There are no tests: the fit is exact, and its residuals are only rounding.")
    return {
        "std_errors": errors,
        "statistics": statistics,
        "p_values": p_values(statistics, df),
        "conf_int": [[x - critical * error, x + critical * error] for x, error in zip(c, errors)],
    }


def only_rounding(errors: list[float]) -> set[int]:
    """The places of the coefficients whose standard error was too small to tell."""
    return {j for j, error in enumerate(errors) if math.isnan(error)}


def unidentified(fit: Fit) -> set[int]:
    """By their place among the coefficients that the model has."""
    first = not fit.predictor.basis.terms.intercept
    return {j - first for j in fit.unidentified if j >= first}


def criteria(log_likelihood: float, parameters: int, n: float) -> dict[str, float]:
    return {
        "log_likelihood": log_likelihood,
        "aic": aic(log_likelihood, parameters),
        "bic": bic(log_likelihood, parameters, n),
    }


def likelihood_figures(fit: Fit, likelihood: Likelihood, constant: bool) -> dict[str, Any]:
    """Of a logistic or Poisson fit without a penalty."""
    log_likelihood, deviance, null_deviance, weight = likelihood
    scores = max(len(fit.predictor.b) - 1, 1)
    parameters = (fit.rank + fit.predictor.basis.terms.intercept) * scores
    df_model, statistic, p_value = parameters - constant * scores, math.nan, math.nan
    if constant and df_model > 0:
        statistic, p_value = likelihood_ratio_test(deviance, null_deviance, df_model)
    df = weight - parameters
    return {
        "df_residual": int(df) if df % 1 == 0 and df < 1e15 else df,
        "df_model": df_model,
        "deviance": deviance,
        "null_deviance": null_deviance,
        "lr_statistic": statistic,
        "lr_p_value": p_value,
        **criteria(log_likelihood, parameters, weight),
    }


def ratios(fit: Fit, intervals: Matrix) -> tuple[list[float], Floats]:
    """What one more unit of each term multiplies the odds or the rate by, and its interval."""

    def exp(x: float) -> float:
        return math.inf if x > 709 else math.exp(x)

    c = fit.predictor.coefficients[0][not fit.predictor.basis.terms.intercept :]
    return list(map(exp, c)), [list(map(exp, ends)) for ends in intervals]


def robust_f_test(
    fit: Fit, rows: Reduced, t: int, uncertainty: Uncertainty, constant: Matrix, notes: list[str]
) -> tuple[float, float]:
    """Of least squares against a constant, which the terms may imply. Or a note says why not."""
    terms = fit.predictor.basis.terms
    try:
        if terms.intercept:
            diagonal = squared_lengths(rows.triangle)[: terms.size]
            found = wald_of_all_terms(uncertainty, rows.u.high[t], diagonal)
        else:
            found = wald(uncertainty, fit.predictor, t, list(range(terms.size)), constant)
    except Untestable as error:
        notes.append(f"There is no F, as {error}.")
        return math.nan, math.nan
    return wald_test(*found, uncertainty.df)


class Inference:
    """What a summary says of all targets, and what it works out only when it is asked."""

    def __init__(self, model: WithInference, robust: Robust | None) -> None:
        """The model must be a copy, which nobody will fit again."""
        self.model, self.notes = model, list[str]()
        self.errors, self.n_clusters = (
            (robust.kind, robust.clusters) if robust else ("classical", None)
        )
        if self.n_clusters:
            self.notes.append(f"Standard errors: clustered, in {self.n_clusters:,} groups.")
        else:
            self.notes.append(f"Standard errors: {self.errors}{', robust' * bool(robust)}.")
        if model._result.fit.unidentified:
            self.notes.append("A coefficient that the data do not fix has no standard error.")

    def covariances(self) -> list[Floats]:
        def matrix(one: Uncertainty) -> Floats:
            unknown = unidentified(self.model._result.fit) | only_rounding(standard_errors(one))
            return lists(covariance_matrix(one, unknown))

        return run(lambda _: list(map(matrix, self.each())), None)

    def inflation_factors(self) -> list[list[float]]:
        def factors(_: object) -> list[list[float]]:
            each, constant = self.each(), self.model._constant(self.model._state)
            found = inflation_factors(each[0].covariance, constant)
            if lacks_null_vectors(self.model._result.fit, each[0]):
                found = [math.nan] * len(found)
            return [list(found) for _ in each]

        return run(factors, None)

    def tests(self, names: Sequence[str]) -> list[tuple[float, float]]:
        if not names:
            raise ValueError('test needs the names of one or more terms, as in test("age", "city")')
        fit, chosen = self.model._result.fit, sorted({j for x in names for j in self.places(x)})

        def tested(_: object) -> list[tuple[float, float]]:
            each = self.each()
            if not each[0].df:
                raise Untestable("there are no more rows than coefficients")
            if unidentified(fit).intersection(chosen) and lacks_null_vectors(fit, each[0]):
                raise Untestable(SAVED_WITHOUT)
            found = [wald(one, fit.predictor, t, chosen) for t, one in enumerate(each)]
            return [wald_test(*pair, each[0].df) for pair in found]

        try:
            return run(tested, None)
        except Untestable as error:
            raise Untestable(f"cannot test {listed(names)}: {error}") from None

    def each(self) -> list[Uncertainty]:
        return self.model._uncertainties(self.model._state)

    def places(self, name: str) -> list[int]:
        """Of the coefficients that a name stands for: a term, or one that names categories."""
        if not isinstance(name, str):
            raise TypeError(f'test takes names, as in test("age", "city"), not {name!r}')
        layout = self.model._result.layout
        columns = Columns(self.model.features_, layout.baseline_products)
        known = ["intercept"] * layout.terms.intercept + layout.names
        places = {term: j for j, term in enumerate(known)}
        if name in places:
            return [places[name]]
        if name in columns.categories:
            meant = [f"{name}={category}" for category in columns.categories[name].categories]
        else:
            same = [term for term in layout.extra if is_same_term(term, name)]
            meant = [part.name for term in same for part in columns.parts(term)]
        if not places.keys() & meant:
            raise ValueError(f"the model has no term {name!r}: it has {listed(known)}")
        return [places[term] for term in meant if term in places]
