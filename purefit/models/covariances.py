"""What a summary works out only when asked: covariances, variance inflation factors and tests.

A fit has a set of coefficients for each target. A classifier's inference is for the sets of the
other classes against a chosen one, and a test takes all those together.
"""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.inference.hypotheses import Untestable, inflation_factors, wald
from ..numerics.inference.uncertainty import covariance_matrix, standard_errors
from ..options import option
from ..reference.inference import wald_test
from ..results.with_errors import SAVED_WITHOUT, lacks_null_vectors
from ..tables.cells import listed
from ..tables.products import Columns
from ..tables.terms import is_same_term

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from ..numerics.core.records import Floats, Vector
    from ..numerics.design.coefficients import Fit
    from ..numerics.inference.uncertainty import Uncertainty
    from ..results.with_errors import ResultWithErrors
    from ..tables.data_table import DataTable
    from ..tables.layout import Layout
    from .contrast import Contrast


class Inference:
    """The standard errors of a result, for its summary. Each method answers for every target."""

    def __init__(self, result: ResultWithErrors, against: int | None = None) -> None:
        """`against` is the number of a classifier's class, if the user has chosen one."""
        self.result, self.against, robust = result, against, result.robust
        self.n_clusters, self.lags = (robust.clusters, robust.lags) if robust else (None, None)
        self.errors, kind = result.errors_name()
        #: The sentences under the summary's tables. Whoever makes the summary adds more.
        self.notes = [f"Standard errors: {kind}."]
        if result.fit.unidentified:
            self.notes.append("A coefficient that the data do not fix has no standard error.")

    def has_several_scores(self) -> bool:
        return hasattr(self.result, "classes") and self.result.fit.output_count > 1

    def shown_fit(self) -> Fit:
        """The fit with the coefficients that the summary shows."""
        return self.result.fit if self.against is None else self.fit()

    def fit(self) -> Fit:
        """The fit with the coefficients that have `uncertainties`."""
        fit = self.result.fit
        if not (self.against or self.has_several_scores()):
            return fit
        from ..numerics.inference.classes import predictor_against

        return fit.replace(predictor=predictor_against(fit.predictor, self.against or 0))

    def uncertainties(self) -> list[Uncertainty]:
        if not self.has_several_scores():  # Against either of two classes, they are the same.
            return self.result.uncertainties()
        from ..numerics.inference.classes import uncertainties_against

        result: Any = self.result
        return uncertainties_against(result.joint_uncertainty(), self.against or 0)

    def covariances(self) -> list[Floats]:
        """The covariance matrix of the coefficients."""

        def matrix(one: Uncertainty) -> Floats:
            unknown = unidentified(self.result.fit) | places_of_nan(standard_errors(one))
            return list(map(list, covariance_matrix(one, unknown)))

        return run(lambda _: list(map(matrix, self.uncertainties())), None)

    def inflation_factors(self) -> list[list[float]]:
        """The variance inflation factor of each term. Several targets have the same."""

        def of_set(one: Uncertainty) -> list[float]:
            found = inflation_factors(one.covariance, self.result.implied_constant())
            return (
                [math.nan] * len(found) if lacks_null_vectors(self.result.fit, one) else list(found)
            )

        def factors(_: object) -> list[list[float]]:
            first, *others = self.uncertainties()
            found = of_set(first)
            return [
                found,
                *(of_set(x) if self.has_several_scores() else list(found) for x in others),
            ]

        return run(factors, None)

    def walds(self, chosen: list[int]) -> list[tuple[float, int]]:
        """Wald's statistic and its degrees of freedom, for the coefficients at these places."""
        fit, each = self.fit(), dict(enumerate(self.uncertainties()))
        if not each[0].df:
            raise Untestable("there are no more rows than coefficients")
        if unidentified(fit).intersection(chosen) and lacks_null_vectors(fit, each[0]):
            raise Untestable(SAVED_WITHOUT)
        together = [each] if self.has_several_scores() else [{t: one} for t, one in each.items()]
        return [wald(sets, fit.predictor, chosen) for sets in together]

    def tests(self, names: Sequence[str]) -> list[tuple[float, float]]:
        """The statistic and the p-value of Wald's test that the named terms are all 0."""
        if not names:
            raise ValueError('test needs the names of one or more terms, as in test("age", "city")')
        chosen = sorted({j for name in names for j in self.places(name)})
        try:
            found = run(lambda _: self.walds(chosen), None)
        except Untestable as error:
            raise Untestable(f"cannot test {listed(names)}: {error}") from None
        return [wald_test(*pair, self.df()) for pair in found]

    def df(self) -> float:
        """That of t and F. It is infinite if the tests are z and χ²."""
        return math.inf if self.has_several_scores() else self.uncertainties()[0].df

    def anova(self) -> DataTable:
        from .anova import type_two_tests

        return run(lambda _: type_two_tests(self.result, self.places, self.walds, self.df()), None)

    def contrasts(self, weights: Mapping[str, float], value: float, level: float) -> list[Contrast]:
        from .contrast import contrast_of, weights_by_place

        if self.has_several_scores() and self.against is None:
            raise ValueError(f"a contrast needs a class to compare with: {option('against')}")
        by_place = weights_by_place(weights, coefficient_names(self.result.layout))

        def each(_: object) -> list[Contrast]:
            f, sets = self.fit().predictor, enumerate(self.uncertainties())
            return [contrast_of(one, f, t, by_place, value, level) for t, one in sets]

        return run(each, None)

    def places(self, name: str) -> list[int]:
        """The places of the coefficients that a name stands for. A category has several."""
        if not isinstance(name, str):
            raise TypeError(f'test takes names, as in test("age", "city"), not {name!r}')
        layout = self.result.layout
        columns = Columns(self.result.training.features(), layout.baseline_products, layout.knots)
        known = coefficient_names(layout)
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

    def __getstate__(self) -> dict[str, Any]:
        from ..saved.results import pickled

        return {**self.__dict__, "result": (self.result.kind, pickled(self.result))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from ..saved.results import unpickled

        self.against = self.lags = None  # An older pickle lacks them.
        self.__dict__.update(state, result=unpickled(*state["result"]))


def coefficient_names(layout: Layout) -> list[str]:
    """The name of each coefficient that a model has, any intercept first."""
    return ["intercept", *layout.names] if layout.terms.intercept else list(layout.names)


def unidentified(fit: Fit) -> set[int]:
    """The places, among the coefficients that a model has, of those that the data do not fix."""
    if fit.predictor.basis.terms.intercept:
        return set(fit.unidentified)
    return {j - 1 for j in fit.unidentified if j > 0}


def places_of_nan(values: Vector) -> set[int]:
    return {j for j, value in enumerate(values) if math.isnan(value)}
