"""PoissonRegression."""

from __future__ import annotations

from ..reference.errors import DataError, SeparationError
from ..reference.poisson import Poisson
from ..tables.parameters import is_auto
from .log_linear import LogLinear

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reference.families import Family
    from ..tables.frame import Frame


class PoissonRegression(LogLinear):
    """Minimises Σ wᵢ(μᵢ - yᵢ·log μᵢ) + gamma·(‖coef‖²/2 or ‖coef‖₁), where μ = exposure·exp(f(x)).

    y may be any number from 0 up. Without a penalty, a group whose counts are all 0 has no optimum.
    `errors="quasi"` allows for counts that vary more than Poisson's law has them do.

    >>> model = PoissonRegression().fit([0, 0, 1, 1], [1, 3, 10, 14], exposure=[1, 1, 2, 2])
    >>> [round(rate, 9) for rate in model.predict([0, 1])]
    [2.0, 6.0]
    """

    def _family(self, frame: Frame) -> Family:
        check_counts(frame, self.gamma)
        return Poisson()


def check_counts(frame: Frame, gamma: object) -> None:
    (counts,) = frame.data.Y
    if not any(counts):
        raise SeparationError("every count is 0, so the rate would fall without end")
    if is_auto(gamma) and sum(count > 0 for count in counts) < 2:
        raise DataError('gamma="auto" needs two counts above 0, to hold one of them out')
