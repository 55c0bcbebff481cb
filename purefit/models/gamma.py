"""GammaRegression."""

from __future__ import annotations

import math

from ..reference.errors import DataError
from ..reference.gamma import Gamma
from ..tables.inputs import check_at_least
from ..tables.parameters import is_auto
from .log_linear import LogLinear

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reference.families import Family
    from ..tables.frame import Frame
    from ..tables.inputs import Input


class GammaRegression(LogLinear):
    """Minimises Σ wᵢ(yᵢ/μᵢ + log μᵢ) + gamma·(‖coef‖²/2 or ‖coef‖₁), where μ = exposure·exp(f(x)).

    It is for amounts above 0 whose spread grows with their size, such as costs and durations. Its
    standard errors use Pearson's dispersion, and its tests t. `gamma` is the penalty.

    >>> model = GammaRegression().fit([0, 0, 1, 1], [1.5, 2.5, 40, 80])
    >>> [round(mean, 9) for mean in model.predict([0, 1])]
    [2.0, 60.0]
    """

    def _check_y(self, y: Input) -> None:
        check_at_least(y, "y", math.ulp(0.0), "an amount must be above 0")

    def _family(self, frame: Frame) -> Family:
        if is_auto(self.gamma) and frame.data.n < 2:
            raise DataError('gamma="auto" needs two rows, to hold one of them out')
        return Gamma()
