"""The parameters that say which terms a model has, and their saved form."""

from __future__ import annotations

from ..tables.discovery import Choices, check_baseline, check_categorical
from ..tables.layout import (
    Factor,
    Layout,
    check_cells,
    check_terms,
    factors_of,
    lay_out,
    with_functions,
)
from ..tables.parameters import flag, whole
from ..tables.terms import HIGHEST_POWER, names_in
from .base import Model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..numerics.core.records import Data
    from ..tables.inputs import Input
    from ..tables.weights import Weighted
    from .base import Fitted
    from .fields import Document, Fields


class WithTerms(Model):
    fit_intercept: bool
    degree: int
    terms: Sequence[str]

    @property
    def factors_(self) -> list[list[Factor]]:
        """For each of `term_names_`, the factors whose product it is."""
        return factors_of(self._state.result.layout, self.features_)

    def _choices(self) -> Choices:
        categorical, baseline = check_categorical(self.categorical), check_baseline(self.baseline)
        degree, only = whole("degree", self.degree, 0, HIGHEST_POWER), None
        if degree == 0:
            only = [name for term in check_terms(self.terms) for name in names_in(term)]
            if not only:
                raise ValueError("degree=0 leaves only the terms, and there are none")
        intercept = flag("fit_intercept", self.fit_intercept)
        return Choices(categorical, baseline, intercept, degree > 1, only)

    def _laid_out(
        self, X: Input, weighted: Weighted, before: Fitted | None = None
    ) -> tuple[Layout, Data]:
        """The terms, and the rows with the columns they need. `before` is for `partial_fit`."""
        if before is None:
            parameters = self.degree, self.terms, self.fit_intercept
            layout = lay_out(X.names, len(X.columns), *parameters, X.schema)
        else:
            layout = self._layout_of(before)
        data = weighted.data
        if layout.functions:
            data = data.replace(X=with_functions(layout, data.X, data.n))
        if not layout.terms.linear and self._stores_terms(data, layout):
            check_cells(data.n, len(layout.names))
        return layout, data

    def _stores_terms(self, data: Data, layout: Layout) -> bool:
        """Whether the fit writes each term out as a column. Most take a few rows at a time."""
        return len(layout.names) > data.n or bool(getattr(self, "standardize", False))

    def _layout_of(self, fitted: Fitted) -> Layout:
        """The layout that this model's parameters give to the features of another fit."""
        parameters = self.degree, self.terms, self.fit_intercept
        baseline_products = fitted.result.layout.baseline_products
        return lay_out(fitted.names, fitted.width, *parameters, fitted.schema, baseline_products)

    def _layout_from_document(self, fields: Fields, fitted: Fitted) -> Layout:
        degree, extra = fields.get("degree", int), fields.items("terms", None, str)
        parameters = degree, extra, fields.get("fit_intercept", bool)
        baseline_products = fields.get("baseline_products", bool)
        return lay_out(fitted.names, fitted.width, *parameters, fitted.schema, baseline_products)


def layout_to_document(layout: Layout) -> Document:
    return {
        "degree": layout.degree,
        "terms": list(layout.extra),
        "fit_intercept": layout.terms.intercept,
        "baseline_products": layout.baseline_products,
    }
