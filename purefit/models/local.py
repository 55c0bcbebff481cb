"""LocallyWeightedRegression and Lowess: the models that keep the data and fit at each query."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.core.records import Data
from ..numerics.smoothing.bandwidth import best_tau
from ..numerics.smoothing.local import Smoother, nearly_dependent_features, prepare, smooth
from ..numerics.smoothing.lowess import Curve, curve_of, evaluate, lowess
from ..numerics.smoothing.noise import local_noise, local_trace, lowess_noise, lowess_trace
from ..reference.errors import DataError
from ..tables.parameters import is_auto, number, numbers, whole
from .fields import compact, of_data
from .smoother import Smoothed, SmoothingModel, doublings_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..numerics.core.records import Matrix
    from ..numerics.smoothing.noise import Noise
    from ..tables.inputs import Input
    from ..tables.weights import Weighted
    from .base import Fitted
    from .fields import Document, Fields
    from .summary import Summary

#: Each query solves for this many coefficients at most: degree 2 of 43 features.
MOST_LOCAL_TERMS = 1000


class Local(Smoothed):
    smoother: Smoother
    tau: list[float]  # For every feature, the constant ones too.

    def varying_tau(self) -> list[float]:
        return [self.tau[j] for j in self.smoother.features]

    def data(self) -> Data:
        return self.smoother.data

    def fits(self, X: Matrix, variances: bool) -> Matrix:
        queries = [X[j] for j in self.smoother.features]
        return smooth(self.smoother, self.varying_tau(), queries, variances)

    def noise(self) -> Noise:
        return local_noise(self.smoother, self.varying_tau())

    def trace(self) -> float:
        return local_trace(self.smoother, self.varying_tau())


class Robust(Smoothed):
    curve: Curve

    def data(self) -> Data:
        return self.curve.data

    def fits(self, X: Matrix, variances: bool) -> Matrix:
        return evaluate(self.curve, X[0], variances)

    def noise(self) -> Noise:
        return lowess_noise(self.curve)

    def trace(self) -> float:
        return lowess_trace(self.curve)


class LocallyWeightedRegression(SmoothingModel):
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
        """The bandwidths and the effective degrees of freedom. There are no coefficients."""
        fitted = self._state
        names = fitted.names or [f"x{j + 1}" for j in range(fitted.width)]
        facts, tau = {"degree": fitted.result.smoother.degree}, fitted.result.tau
        return self._describe(fitted, level, facts, dict(zip(names, tau)))

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Local:
        degree, width = whole("degree", self.degree, 0, 2), len(X.columns)
        check_local_size(width, degree)
        smoother = prepare(weighted.data, degree)
        if degree == 2 and (copies := nearly_dependent_features(smoother)):
            name = X.names[copies[0]] if X.names else f"x{copies[0] + 1}"
            raise DataError(
                f"{name!r} is a combination of other features to more than 5 digits, but not "
                "exactly, and degree=2 would lose it in rounding: leave it out, or use degree=1"
            )
        if is_auto(self.tau):
            chosen = dict(zip(smoother.features, best_tau(smoother)))
            tau = [chosen.get(j, 1.0) for j in range(width)]
        elif hasattr(self.tau, "__float__") and not getattr(self.tau, "ndim", 0):
            tau = [number("tau", self.tau, True)] * width
        else:
            tau = numbers("tau", self.tau, width, 'one for each feature; or one number, or "auto"')
        return Local(weighted.doublings, smoother, tau)

    def _to_document(self, result: Local) -> Document:
        return {
            "data": of_data(result.smoother.data),
            "weight_doublings": result.doublings,
            "varying": result.smoother.features,
            "degree": result.smoother.degree,
            "tau": result.tau,
        }

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Local, int]:
        degree, varying = fields.whole("degree", 0, 2), fields.indices("varying", fitted.width)
        check_local_size(fitted.width, degree)
        fields.require("varying", varying)
        data = fields.data(len(varying), None, fitted.rows)
        smoother = run(lambda _: prepare(data, degree), None)
        fields.require("varying", len(smoother.features) == len(varying))
        tau = fields.positive("tau", fitted.width)
        return Local(doublings_of(fields), smoother.replace(features=varying), tau), len(data.Y)


def check_local_size(width: int, degree: int) -> None:
    count = math.comb(width + degree, degree) - 1
    if count > MOST_LOCAL_TERMS:
        raise ValueError(
            f"each local fit would have {count:,} terms, and the limit is {MOST_LOCAL_TERMS:,}: "
            "use fewer features or a lower degree"
        )


class Lowess(SmoothingModel):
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
        """The size of a neighbourhood, the number of outliers, the effective degrees of freedom."""
        fitted = self._state
        curve = fitted.result.curve
        facts = {"neighbours": curve.k, "outliers": list(curve.r).count(0.0)}
        return self._describe(fitted, level, facts, {})

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Robust:
        frac = number("frac", self.frac, True)
        iterations = whole("iterations", self.iterations, 0, 1000)
        if frac > 1:
            raise ValueError(f"frac is a share of the rows, and must be at most 1, not {frac!r}")
        if len(X.columns) != 1:
            raise DataError(
                f"Lowess takes one feature, not {len(X.columns)}: use LocallyWeightedRegression"
            )
        return Robust(weighted.doublings, lowess(weighted.data, frac, iterations))

    def _to_document(self, result: Robust) -> Document:
        return {
            "data": of_data(result.curve.data),
            "weight_doublings": result.doublings,
            "robustness": list(result.curve.r),
            "neighbours": result.curve.k,
        }

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Robust, int]:
        data, r = fields.data(1, 1, fitted.rows), fields.vector("robustness", fitted.rows)
        fields.require("data", fitted.width == 1 and list(data.X[0]) == sorted(data.X[0]))
        fields.require("robustness", min(r) >= 0 and max(r) <= 1)
        k = fields.whole("neighbours", 1, fitted.rows)
        return Robust(doublings_of(fields), run(lambda _: curve_of(data, compact(r), k), None)), 1
