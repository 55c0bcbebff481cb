"""The results of robust and of quantile regression.

Each keeps the covariance of least squares on its rows. The basis of that, which is the terms as the
solver had them, may also have multiplied y by a power of two.
"""

from __future__ import annotations

import math

from ..numerics.core.algebra import scaled_rows, weighted_sum
from ..numerics.core.order_statistics import median
from ..numerics.core.records import FEW_ULPS
from ..numerics.design.coefficients import predict
from ..numerics.design.loops import squared_norms
from ..reference.errors import DataError
from ..reference.m_estimation import NORMAL_MEDIAN, weights_of
from .with_errors import ResultWithErrors, RowFigures, check_as_in_training

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.core.records import Data, Matrix, Vector
    from ..numerics.inference.uncertainty import Uncertainty
    from ..numerics.linear.covariance import Covariance


class ResistantResult(ResultWithErrors):
    covariance: Covariance
    weighted: bool  # Whether the fit was given weights.

    def was_weighted(self) -> bool:
        return self.weighted

    def uncertainty(self, s: float, root: Matrix | None, df: float) -> Uncertainty:
        from ..numerics.inference.uncertainty import Uncertainty

        ((_, scale),) = self.covariance.basis.targets()
        exponent = 1 - math.frexp(scale)[1]  # 2 to this power undoes the scale of y.
        return Uncertainty(self.covariance, s, root, exponent, df, rounding=0.0)


class RobustResult(ResistantResult):
    kind = "robust"

    loss: str
    k: float
    scale: float  # In the units of y.
    rounding: float  # A residual within this is 0.
    #: What takes the place of the residual sd in the standard errors, in the units of the basis.
    #: It is NaN if too few rows are left to estimate it from.
    effective_sd: float
    steps: int

    def errors_name(self) -> tuple[str, str]:
        return "H1", "Huber's H1"

    def uncertainties(self) -> list[Uncertainty]:
        if math.isnan(self.effective_sd):
            raise DataError("inference needs more rows near the fit than coefficients")
        return [self.uncertainty(self.effective_sd, None, math.inf)]

    def row_figures(self, data: Data) -> list[RowFigures]:
        """The leverages are those of least squares, and the residuals are judged by the scale."""
        from ..numerics.inference.influence import influence

        (fitted,), (y,) = predict(self.fit.predictor, data.X, data.n), data.Y
        r = weighted_sum([1.0, -1.0], [y, fitted])
        sizes = list(map(abs, r))
        rounding = self.rounding + FEW_ULPS * abs(median(y, data.w))
        check_as_in_training(median(sizes, data.w) / NORMAL_MEDIAN, self.scale, 2 * rounding)
        basis, root, _ = self.covariance
        norms = squared_norms(data.without_targets(), basis, root)
        norms = scaled_rows([norms], data.w)[0] if data.w else norms
        count = self.fit.parameter_count
        leverage, studentized, distances = influence(
            r, None, norms, None, self.scale, math.inf, count
        )
        if self.scale:
            weights = weights_of(sizes, self.loss, self.k * self.scale)
        else:
            weights = [float(size <= rounding) for size in sizes]
        return [RowFigures(fitted, r, leverage, studentized, distances, weights)]

    def pearson_residuals(self, data: Data, figures: RowFigures) -> Vector:
        return figures.residuals


class QuantileResult(ResistantResult):
    kind = "quantile"

    quantile: float
    powell: Matrix | None  # A root of the covariance. None without more rows than coefficients.

    def errors_name(self) -> tuple[str, str]:
        return "Powell", "Powell's kernel sandwich"

    def uncertainties(self) -> list[Uncertainty]:
        if self.powell is None:
            raise DataError("inference needs more rows than coefficients")
        return [self.uncertainty(0.0, self.powell, self.training.rows - self.fit.parameter_count)]
