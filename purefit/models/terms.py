"""The parameters that say which terms a model has, and their saved form."""

from __future__ import annotations

from ..tables.layout import Layout, lay_out, with_functions
from .base import Model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..numerics.records import Data
    from ..tables.inputs import Input
    from ..tables.weights import Weighted
    from .base import Fitted
    from .fields import Document, Fields


class WithTerms(Model):
    fit_intercept: bool
    degree: int
    terms: Sequence[str]

    def _laid_out(self, X: Input, weighted: Weighted) -> tuple[Layout, Data]:
        layout = lay_out(X.names, len(X.columns), self.degree, self.terms, self.fit_intercept)
        data = weighted.data
        if layout.functions:
            data = data.replace(X=with_functions(layout, data.X, data.n))
        return layout, data

    def _layout_of(self, fitted: Fitted) -> Layout:
        """The layout that this model's parameters give to the features of another fit."""
        return lay_out(fitted.names, fitted.width, self.degree, self.terms, self.fit_intercept)

    def _layout_from_document(self, fields: Fields, fitted: Fitted) -> Layout:
        degree, intercept = fields.get("degree", int), fields.get("fit_intercept", bool)
        extra = fields.items("terms", None, str)
        return lay_out(fitted.names, fitted.width, degree, extra, intercept)


def layout_to_document(layout: Layout) -> Document:
    return {
        "degree": layout.degree,
        "terms": list(layout.extra),
        "fit_intercept": layout.terms.intercept,
    }
