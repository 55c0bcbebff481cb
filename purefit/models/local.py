"""LocallyWeightedRegression and Lowess: the models that keep the data and fit at each query."""

from __future__ import annotations

from ..numerics.smoothing.bandwidth import best_tau
from ..numerics.smoothing.local import nearly_dependent_features, prepare
from ..numerics.smoothing.lowess import lowess
from ..reference.errors import DataError
from ..results.base import Training
from ..results.smoothers import CostlyFigures, LocalResult, LowessResult, check_local_size
from ..tables.features import default_names
from ..tables.parameters import is_auto, number, numbers, whole
from .smoother import SmoothingModel, smoother_summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..tables.frame import Frame
    from .summary import Figures, Summary


class LocallyWeightedRegression(SmoothingModel):
    """At each query q, fits a polynomial with the weights exp(-‖(x - q) / tau‖² / 2).

    `tau` is in the features' own units: one number, or one for each feature. "auto" picks it by
    leave-one-out. `degree` is 0, 1 or 2.

    >>> model = LocallyWeightedRegression(tau=0.5).fit([0, 1, 2, 3], [0, 1, 4, 9])
    >>> [round(y, 6) for y in model.predict([1.5, 30])]
    [2.535972, 144.0]
    """

    _kind = LocalResult.kind
    _result: LocalResult

    def __init__(
        self,
        tau: float | Sequence[float] | Literal["auto"] = "auto",
        *,
        degree: int = 1,
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.tau, self.degree = tau, degree
        self.categorical, self.baseline = categorical, baseline
        self.missing, self.unseen = missing, unseen

    @property
    def tau_(self) -> Any:
        """The bandwidth of each feature."""
        return self._as_list_or_array(list(self._result.tau))

    def summary(self, level: float = 0.95) -> Summary:
        """The bandwidths and the effective degrees of freedom. There are no coefficients."""
        result = self._result
        names = result.training.names or default_names(result.training.width)
        figures: Figures = {"degree": result.smoother.degree}
        tau = dict(zip(names, result.tau))
        return smoother_summary(type(self).__name__, result, level, figures, tau)

    def _learn(self, frame: Frame) -> LocalResult:
        degree, width = whole("degree", self.degree, 0, 2), len(frame.data.X)
        check_local_size(width, degree)
        smoother = prepare(frame.data, degree)
        if degree == 2 and (copies := nearly_dependent_features(smoother)):
            name = (frame.features.names or default_names(width))[copies[0]]
            raise DataError(
                f"{name!r} is a combination of other features to more than 5 digits, but not "
                "exactly, and degree=2 would lose it in rounding: leave it out, or use degree=1"
            )
        if is_auto(self.tau):
            chosen = dict(zip(smoother.features, best_tau(smoother)))
            tau = [chosen.get(j, 1.0) for j in range(width)]
        elif hasattr(self.tau, "__float__") and not getattr(self.tau, "ndim", 0):
            tau = [number("tau", self.tau, positive=True)] * width
        else:
            tau = numbers("tau", self.tau, width, 'one for each feature; or one number, or "auto"')
        return LocalResult(Training.of(frame), frame.weight_unit, CostlyFigures(), smoother, tau)


class Lowess(SmoothingModel):
    """Cleveland's robust smoother of one feature: local lines through the nearest `frac` of the
    rows, reweighted `iterations` times against outliers.

    >>> model = Lowess(frac=1.0).fit(range(7), [0.0, 1.1, 1.9, 30.0, 4.1, 4.9, 6.0])
    >>> round(model.predict([3])[0], 1)
    3.0
    """

    _kind = LowessResult.kind
    _result: LowessResult
    _several_targets = False

    def __init__(
        self,
        frac: float = 2 / 3,
        *,
        iterations: int = 3,
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.frac, self.iterations = frac, iterations
        self.categorical, self.baseline = categorical, baseline
        self.missing, self.unseen = missing, unseen

    def summary(self, level: float = 0.95) -> Summary:
        """The size of a neighbourhood, the number of outliers, the effective degrees of freedom."""
        result = self._result
        figures: Figures = {
            "neighbours": result.curve.k,
            "outliers": list(result.curve.r).count(0.0),
        }
        return smoother_summary(type(self).__name__, result, level, figures, {})

    def _learn(self, frame: Frame) -> LowessResult:
        frac = number("frac", self.frac, positive=True)
        iterations = whole("iterations", self.iterations, 0, 1000)
        if frac > 1:
            raise ValueError(f"frac is a share of the rows, and must be at most 1, not {frac!r}")
        if len(frame.data.X) != 1:
            raise DataError(
                f"Lowess takes one feature, not {len(frame.data.X)}: use LocallyWeightedRegression"
            )
        curve = lowess(frame.data, frac, iterations)
        return LowessResult(Training.of(frame), frame.weight_unit, CostlyFigures(), curve)
