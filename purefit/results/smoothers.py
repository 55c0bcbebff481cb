"""The results of the smoothers, which keep their rows and fit them anew at each query.

A smoother's value at a query is l·y, a weighted sum of the targets. The weights l are a row of
the hat matrix, and the width of its confidence band is in proportion to their length ‖l‖.
"""

from __future__ import annotations

import math

from ..numerics.core.columns import check_all_finite
from ..numerics.core.records import Data
from ..numerics.smoothing.local import smooth
from ..numerics.smoothing.lowess import evaluate
from ..numerics.smoothing.noise import local_noise, local_trace, lowess_noise, lowess_trace
from ..tables.unseen import averaged
from .base import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.core.records import Matrix
    from ..numerics.smoothing.local import Smoother
    from ..numerics.smoothing.lowess import Curve
    from ..numerics.smoothing.noise import Noise


#: Each query solves for this many coefficients at most: degree 2 of 43 features.
MOST_LOCAL_TERMS = 1000


class CostlyFigures:
    """Figures that take a fit at every row. Each is None until it is first asked for."""

    noise: Noise | None = None
    effective_df: float | None = None


class SmootherResult(Result):
    #: The fit saw the user's weights divided by this. A file of format 1 may not tell it.
    weight_unit: float | None
    known: CostlyFigures

    def data(self) -> Data:
        """The training rows."""
        raise NotImplementedError

    def fits(self, X: Matrix, variances: bool) -> Matrix:
        """A column of values for each target; then one of leverages, and one of ‖l‖² if wanted."""
        raise NotImplementedError

    def estimate_noise(self) -> Noise:
        """The residual sum of squares of each target, and its degrees of freedom."""
        raise NotImplementedError

    def sum_leverages(self) -> float:
        raise NotImplementedError

    def predict(self, X: Matrix, n: int) -> Matrix:
        check_all_finite(Data(X, [], None, n))
        return self.fits_or_averages(X, False)[:-2]

    def predict_with_variances(self, X: Matrix, n: int) -> Matrix:
        """A column of values for each target, and then one of ‖l‖²."""
        check_all_finite(Data(X, [], None, n))
        *values, _, variances = self.fits_or_averages(X, True)
        return [*values, variances]

    def fits_or_averages(self, X: Matrix, variances: bool) -> Matrix:
        """The `fits`. A row that has the shares of the categories gets the mean of theirs.

        For ‖l‖² that is an upper bound, so the band of such a row is on the safe side.
        """
        schema, shares = self.training.schema, self.training.shares
        if not (schema and shares):
            return self.fits(X, variances)
        return averaged(lambda rows: self.fits(rows, variances), X, schema, shares)

    def noise(self) -> Noise:
        if self.known.noise is None:
            self.known.noise = self.estimate_noise()
        return self.known.noise

    def effective_df(self) -> float:
        """The sum of the leverages, which counts as the number of parameters."""
        if self.known.effective_df is None:
            self.known.effective_df = self.sum_leverages()
        return self.known.effective_df


class LocalResult(SmootherResult):
    kind = "local"

    smoother: Smoother
    tau: list[float]  # The bandwidth of every feature, the constant ones too.

    def varying_tau(self) -> list[float]:
        return [self.tau[j] for j in self.smoother.features]

    def data(self) -> Data:
        return self.smoother.data

    def fits(self, X: Matrix, variances: bool) -> Matrix:
        queries = [X[j] for j in self.smoother.features]
        return smooth(self.smoother, self.varying_tau(), queries, variances)

    def estimate_noise(self) -> Noise:
        return local_noise(self.smoother, self.varying_tau())

    def sum_leverages(self) -> float:
        return local_trace(self.smoother, self.varying_tau())


class LowessResult(SmootherResult):
    kind = "lowess"

    curve: Curve

    def data(self) -> Data:
        return self.curve.data

    def fits(self, X: Matrix, variances: bool) -> Matrix:
        return evaluate(self.curve, X[0], variances)

    def estimate_noise(self) -> Noise:
        return lowess_noise(self.curve)

    def sum_leverages(self) -> float:
        return lowess_trace(self.curve)


def check_local_size(width: int, degree: int) -> None:
    count = math.comb(width + degree, degree) - 1
    if count > MOST_LOCAL_TERMS:
        raise ValueError(
            f"each local fit would have {count:,} terms, and the limit is {MOST_LOCAL_TERMS:,}: "
            "use fewer features or a lower degree"
        )
