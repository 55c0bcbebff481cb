"""What a summary works out only when it is asked: covariances, variance inflation and joint tests.

Each takes a time that grows with the square of the number of terms, or faster.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.
"""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.inference.hypotheses import Untestable, inflation_factors, wald
from ..numerics.inference.uncertainty import covariance_matrix, standard_errors
from ..reference.inference import wald_test
from ..results.with_errors import SAVED_WITHOUT, lacks_null_vectors
from ..tables.cells import listed
from ..tables.products import Columns
from ..tables.terms import is_same_term

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..numerics.core.records import Floats, Vector
    from ..numerics.design.coefficients import Fit
    from ..numerics.inference.uncertainty import Uncertainty
    from ..results.with_errors import ResultWithErrors
    from ..tables.layout import Layout


class Inference:
    """The standard errors of a result, for its summary. Each method answers for every target."""

    def __init__(self, result: ResultWithErrors) -> None:
        self.result = result
        self.errors = result.robust.kind if result.robust else "classical"
        self.n_clusters = result.robust.clusters if result.robust else None
        if self.n_clusters:
            kind = f"clustered, in {self.n_clusters:,} groups"
        else:
            kind = f"{self.errors}, robust" if result.robust else self.errors
        #: The sentences under the summary's tables. Whoever makes the summary adds more.
        self.notes = [f"Standard errors: {kind}."]
        if result.fit.unidentified:
            self.notes.append("A coefficient that the data do not fix has no standard error.")

    def covariances(self) -> list[Floats]:
        """The covariance matrix of the coefficients."""

        def matrix(one: Uncertainty) -> Floats:
            unknown = unidentified(self.result.fit) | places_of_nan(standard_errors(one))
            return list(map(list, covariance_matrix(one, unknown)))

        return run(lambda _: list(map(matrix, self.result.uncertainties())), None)

    def inflation_factors(self) -> list[list[float]]:
        """The variance inflation factor of each term, which is the same for every target."""

        def factors(_: object) -> list[list[float]]:
            each = self.result.uncertainties()
            found = inflation_factors(each[0].covariance, self.result.implied_constant())
            if lacks_null_vectors(self.result.fit, each[0]):
                found = [math.nan] * len(found)
            return [list(found) for _ in each]

        return run(factors, None)

    def tests(self, names: Sequence[str]) -> list[tuple[float, float]]:
        """The statistic and the p-value of Wald's test that the named terms are all 0."""
        if not names:
            raise ValueError('test needs the names of one or more terms, as in test("age", "city")')
        fit, chosen = self.result.fit, sorted({j for x in names for j in self.places(x)})

        def tested(_: object) -> list[tuple[float, float]]:
            each = self.result.uncertainties()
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

    def places(self, name: str) -> list[int]:
        """The places of the coefficients that a name stands for. A category has several."""
        if not isinstance(name, str):
            raise TypeError(f'test takes names, as in test("age", "city"), not {name!r}')
        layout = self.result.layout
        columns = Columns(self.result.training.features(), layout.baseline_products)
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
