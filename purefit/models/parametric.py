"""What the models with coefficients share: their terms, and the attributes of their fit."""

from __future__ import annotations

from ..tables.discovery import Choices, check_baseline, check_categorical
from ..tables.features import default_names
from ..tables.layout import check_cells, check_terms, factors_of, lay_out, with_functions
from ..tables.parameters import flag, whole
from ..tables.terms import HIGHEST_POWER, SPLINE, names_in
from .base import Model
from .outputs import one_or_each

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..numerics.core.records import Data
    from ..results.base import Training
    from ..results.glm import GLMResult
    from ..results.parametric import DescentResult, ElasticNetResult, ParametricResult
    from ..tables.layout import Factor, Layout
    from ..tables.products import Knots


class Path:
    """How "auto" chose a penalty. Each attribute has an entry for each of the strengths tried.

    `strengths` fall from the strongest. `coefficients` are those on all the rows, shaped like
    `coef_`. `errors` are held out, for each unit of weight: squared errors, or else the deviance.
    `std_errors` are theirs.
    """

    def __init__(self, strengths: Any, coefficients: Any, errors: Any, std_errors: Any) -> None:
        self.strengths, self.coefficients = strengths, coefficients
        self.errors, self.std_errors = errors, std_errors

    @property
    def within_one_error(self) -> float:
        """The strongest penalty whose held-out error is within a standard error of the least."""
        least, std_error = min(zip(self.errors, self.std_errors))
        pairs = zip(self.strengths, self.errors)
        return float(max(strength for strength, error in pairs if error <= least + std_error))

    def __repr__(self) -> str:
        first, last = self.strengths[0], self.strengths[-1]
        return f"<path of {len(self.strengths)} strengths, from {first:.3g} to {last:.3g}>"


class Parametric(Model):
    """A model that is a sum of terms, each with a coefficient."""

    fit_intercept: bool
    degree: int
    terms: Sequence[str]

    _result: ParametricResult

    @property
    def coef_(self) -> Any:
        """The coefficient of each term, in the units of the data; a row for each target."""
        result = self._result
        rows = [c[1:] for c in result.fit.predictor.coefficients]
        return self._as_list_or_array(rows[0] if result.training.flat else rows)

    @property
    def intercept_(self) -> Any:
        result = self._result
        values = [c[0] for c in result.fit.predictor.coefficients]
        return values[0] if result.training.flat else self._as_list_or_array(values)

    @property
    def term_names_(self) -> list[str]:
        return list(self._result.layout.names)

    @property
    def factors_(self) -> list[list[Factor]]:
        """For each of `term_names_`, the factors whose product it is."""
        result = self._result
        return factors_of(result.layout, result.training.features())

    @property
    def path_(self) -> Path:
        """The penalties that "auto" tried, with their coefficients and held-out errors."""
        result = self._result
        if not result.path:
            raise AttributeError('there is no path_: the penalty was not "auto"')
        strengths, C, errors, std_errors = map(list, zip(*result.path))
        C = [list(c[0]) if result.training.flat else list(map(list, c)) for c in C]
        return Path(*map(self._as_list_or_array, (strengths, C, errors, std_errors)))

    def _choices(self) -> Choices:
        categorical, baseline = check_categorical(self.categorical), check_baseline(self.baseline)
        degree, only = whole("degree", self.degree, 0, HIGHEST_POWER), None
        if degree == 0:
            only = [name for term in check_terms(self.terms) for name in names_in(term)]
            if not only:
                raise ValueError("degree=0 leaves only the terms, and there are none")
        intercept = flag("fit_intercept", self.fit_intercept)
        return Choices(categorical, baseline, intercept, powers=degree > 1, only=only)

    def _layout(self, training: Training, data: Data) -> Layout:
        """The terms that the model's parameters make of these rows."""
        knots: Knots = ()
        if self.terms and any(SPLINE in term for term in check_terms(self.terms)):
            from ..tables.knots import learn_knots

            names = training.names or default_names(training.width)
            knots = learn_knots(self.terms, names, data.X)
        return self._laid_out(training, True, knots)

    def _laid_out(self, training: Training, baseline_products: bool, knots: Knots) -> Layout:
        """`baseline_products` is whether a product with a category may have a baseline's term."""
        parameters = self.degree, self.terms, self.fit_intercept
        names, width, schema = training.names, training.width, training.schema
        return lay_out(names, width, *parameters, schema, baseline_products, knots)


class Iterative(Parametric):
    """A model that is fitted in steps. With several targets, an attribute has an entry for each."""

    _result: ElasticNetResult | DescentResult | GLMResult

    @property
    def n_iter_(self) -> Any:
        return one_or_each([trace.steps for trace in self._result.traces])

    @property
    def loss_history_(self) -> Any:
        """The objective, per unit of weight, after the steps `loss_steps_`."""
        return one_or_each([list(trace.losses) for trace in self._result.traces])

    @property
    def loss_steps_(self) -> Any:
        return one_or_each([list(trace.loss_steps) for trace in self._result.traces])


def with_function_columns(layout: Layout, data: Data, stores_terms: bool = False) -> Data:
    """The rows, with a further column for each function in the terms, such as log(x).

    Most fits make their terms a few rows at a time. One that `stores_terms`, or that has more terms
    than rows, holds them all at once, and is refused if they would take too much memory.
    """
    if layout.functions:
        data = data.replace(X=with_functions(layout, data.X, data.n))
    if not layout.terms.is_linear and (stores_terms or len(layout.names) > data.n):
        check_cells(data.n, len(layout.names))
    return data
