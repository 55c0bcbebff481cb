"""NegativeBinomialRegression."""

from __future__ import annotations

from ..reference.negative_binomial import NegativeBinomial
from ..tables.parameters import is_auto, number_or_auto
from .log_linear import LogLinear
from .poisson import check_counts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Literal

    from ..reference.families import Family
    from ..tables.frame import Frame


class NegativeBinomialRegression(LogLinear):
    """Counts with the mean μ = exposure·exp(f(x)) and the variance μ + μ²/theta.

    It minimises minus the log-likelihood, plus gamma·(‖coef‖²/2 or ‖coef‖₁). "auto" estimates theta
    too. That is infinite where the counts vary no more than Poisson's.

    >>> model = NegativeBinomialRegression().fit([0, 0, 1, 1], [1, 9, 2, 30])
    >>> [round(mean, 9) for mean in model.predict([0, 1])], round(model.theta_, 1)
    ([5.0, 16.0], 1.0)
    """

    def __init__(
        self,
        theta: float | Literal["auto"] = "auto",
        *,
        penalty: Literal["l2", "l1"] = "l2",
        gamma: float | Literal["auto"] = 0.0,
        standardize: bool = False,
        errors: Literal["classical", "quasi", "HC0", "cluster", "HAC"] = "classical",
        lags: int | None = None,
        tol: float = 1e-9,
        max_iter: int | None = None,
        fit_intercept: bool = True,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.theta, self.penalty, self.gamma, self.standardize = theta, penalty, gamma, standardize
        self.errors, self.lags, self.tol, self.max_iter = errors, lags, tol, max_iter
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline
        self.missing, self.unseen = missing, unseen

    @property
    def theta_(self) -> float:
        """The theta that was used. If it is infinite, `family_` is Poisson's."""
        return self._result.family.theta

    def _fits_theta(self) -> bool:
        return is_auto(self.theta)

    def _family(self, frame: Frame) -> Family:
        check_counts(frame, self.gamma)
        return NegativeBinomial(number_or_auto("theta", self.theta, positive=True) or 1.0)
