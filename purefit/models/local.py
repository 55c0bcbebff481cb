"""LocallyWeightedRegression and Lowess: the models that keep the data and fit at each query."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.bandwidth import best_tau
from ..numerics.columns import finite_ranges
from ..numerics.local import Smoother, prepare, smooth
from ..numerics.lowess import Curve, evaluate, lowess
from ..numerics.records import Data, Record
from ..reference.errors import DataError
from ..tables.parameters import is_auto, number, numbers, whole
from .base import Model
from .fields import compact, of_data
from .summary import Section, Summary, checked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..numerics.records import Matrix
    from ..tables.inputs import Input
    from ..tables.weights import Weighted
    from .base import Fitted
    from .fields import Document, Fields

#: Each query solves for this many coefficients at most: degree 2 of 43 features.
MOST_LOCAL_TERMS = 1000


class Local(Record):
    smoother: Smoother
    degree: int
    tau: list[float]  # For every feature, the constant ones too.


class LocallyWeightedRegression(Model):
    """At each query q, fits a polynomial with the weights exp(-‖(x - q) / tau‖² / 2).

    `tau` is in the features' own units: one number, or one for each feature. "auto" picks it by
    leave-one-out. `degree` is 0, 1 or 2.

    >>> model = LocallyWeightedRegression(tau=0.5).fit([0, 1, 2, 3], [0, 1, 4, 9])
    >>> [round(y, 6) for y in model.predict([1.5, 30])]
    [2.535972, 144.0]
    """

    def __init__(
        self,
        tau: float | Sequence[float] | Literal["auto"] = "auto",
        *,
        degree: int = 1,
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
    ) -> None:
        self.tau, self.degree = tau, degree
        self.categorical, self.baseline = categorical, baseline

    @property
    def tau_(self) -> Any:
        """The bandwidth of each feature."""
        return self._attribute(list(self._state.result.tau))

    def summary(self, level: float = 0.95) -> Summary:
        """The bandwidths. A local fit has no coefficients to show."""
        result, state = self._state.result, self._state
        names = state.names or [f"x{j + 1}" for j in range(state.width)]
        return describe_smoother(
            self, level, {"degree": result.degree}, dict(zip(names, result.tau))
        )

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Local:
        degree, width = whole("degree", self.degree, 0, 2), len(X.columns)
        check_local_size(width, degree)
        if is_auto(self.tau):
            smoother = prepare(weighted.data, degree)
            chosen = dict(zip(smoother.features, best_tau(smoother)))
            return Local(smoother, degree, [chosen.get(j, 1.0) for j in range(width)])
        if hasattr(self.tau, "__float__") and not getattr(self.tau, "ndim", 0):
            tau = [number("tau", self.tau, True)] * width
        else:
            tau = numbers("tau", self.tau, width, 'one for each feature; or one number, or "auto"')
        return Local(prepare(weighted.data, degree), degree, tau)

    def _evaluate(self, result: Local, X: Matrix, n: int) -> Matrix:
        finite_ranges(Data(X, [], None, n))
        features = result.smoother.features
        tau, queries = [result.tau[j] for j in features], [X[j] for j in features]
        return smooth(result.smoother, tau, queries, None)[:-1]

    def _to_document(self, result: Local) -> Document:
        data, varying = of_data(result.smoother.data), result.smoother.features
        return {"data": data, "varying": varying, "degree": result.degree, "tau": result.tau}

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Local, int]:
        degree, varying = fields.whole("degree", 0, 2), fields.indices("varying", fitted.width)
        check_local_size(fitted.width, degree)
        fields.require("varying", varying)
        data = fields.data(len(varying), None, fitted.rows)
        smoother = run(lambda _: prepare(data, degree), None)
        fields.require("varying", len(smoother.features) == len(varying))
        tau = fields.positive("tau", fitted.width)
        return Local(smoother.replace(features=varying), degree, tau), len(data.Y)


def check_local_size(width: int, degree: int) -> None:
    count = math.comb(width + degree, degree) - 1
    if count > MOST_LOCAL_TERMS:
        raise ValueError(
            f"each local fit would have {count:,} terms, and the limit is {MOST_LOCAL_TERMS:,}: "
            "use fewer features or a lower degree"
        )


class Lowess(Model):
    """Cleveland's robust smoother of one feature: local lines through the nearest `frac` of the
    rows, reweighted `iterations` times against outliers.

    >>> model = Lowess(frac=1.0).fit(range(7), [0.0, 1.1, 1.9, 30.0, 4.1, 4.9, 6.0])
    >>> round(model.predict([3])[0], 1)
    3.0
    """

    _several_targets = False

    def __init__(
        self,
        frac: float = 2 / 3,
        *,
        iterations: int = 3,
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
    ) -> None:
        self.frac, self.iterations = frac, iterations
        self.categorical, self.baseline = categorical, baseline

    def summary(self, level: float = 0.95) -> Summary:
        """The size of the neighbourhoods, and how many rows were set aside as outliers."""
        curve = self._state.result
        facts = {"neighbours": curve.k, "outliers": list(curve.robust).count(0.0)}
        return describe_smoother(self, level, facts, {})

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Curve:
        frac = number("frac", self.frac, True)
        iterations = whole("iterations", self.iterations, 0, 1000)
        if frac > 1:
            raise ValueError(f"frac is a share of the rows, and must be at most 1, not {frac!r}")
        if len(X.columns) != 1:
            raise DataError(
                f"Lowess takes one feature, not {len(X.columns)}: use LocallyWeightedRegression"
            )
        return lowess(weighted.data, frac, iterations)

    def _evaluate(self, result: Curve, X: Matrix, n: int) -> Matrix:
        finite_ranges(Data(X, [], None, n))
        return [evaluate(result, X[0])]

    def _to_document(self, result: Curve) -> Document:
        data = of_data(Data([result.x], [result.y], result.w, len(result.x)))
        return {"data": data, "robust_weights": list(result.robust), "neighbours": result.k}

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Curve, int]:
        rows = fitted.rows
        data, robust = fields.data(1, 1, rows), fields.vector("robust_weights", rows)
        x = data.X[0]
        fields.require("data", fitted.width == 1 and data.w and list(x) == sorted(x))
        fields.require("robust_weights", min(robust) >= 0)
        k = fields.whole("neighbours", 1, rows)
        return Curve(x, data.Y[0], data.w or [], compact(robust), k), 1


def describe_smoother(
    model: Model, level: float, facts: dict[str, int], tau: dict[str, float]
) -> Summary:
    section = Section(
        "", {"tau": list(tau.values())} if tau else {}, {"n_rows": model._state.rows, **facts}
    )
    return Summary(type(model).__name__, list(tau), [section], checked(level), "")
