"""What the results with standard errors share: least squares and generalised linear models."""

from __future__ import annotations

import math

from ..numerics.core.records import Record
from ..reference.errors import DataError
from ..tables.text import counted
from .parametric import ParametricResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.core.records import Data, Matrix, Vector
    from ..numerics.design.coefficients import Fit
    from ..numerics.inference.uncertainty import Uncertainty
    from ..numerics.linear.covariance import Covariance
    from ..tables.frame import ErrorChoice


#: Terms without an intercept imply one if they leave less than this share of a constant's sum of
#: squares. That is 1e-13 of its size, which is only rounding.
NO_RESIDUAL = 1e-26
#: Within this share, the training rows give the fit's own loss, and their leverages add up to the
#: number of parameters. It leaves room for an iteration with a loose `tol`.
NEAR = 1e-3

SAVED_WITHOUT = "the model was saved without how its terms are collinear: fit it again"
ROBUST_KINDS = ("HC0", "HC1", "HC2", "HC3", "cluster", "HAC")


class DegreesOfFreedom(Record):
    parameters: int  # How many coefficients the data fix, the intercepts among them.
    model: int  # Those that a model with only a constant would not have.
    residual: float  # The observations that are left to estimate the noise from.


def degrees_of_freedom(
    fit: Fit, observations: float, has_constant: bool, score_count: int = 1
) -> DegreesOfFreedom:
    """The degrees of freedom of a fit. Softmax has its coefficients once for each score."""
    parameters = fit.parameter_count * score_count
    model = parameters - score_count if has_constant else parameters
    return DegreesOfFreedom(parameters, model, observations - parameters)


class RobustErrors(Record):
    """Standard errors that allow for uneven noise, and perhaps for correlated rows."""

    kind: str  # One of ROBUST_KINDS.
    roots: list[Matrix]  # For each target, vectors r for which Σ r·rᵀ is the covariance matrix.
    clusters: int | None = None  # How many there were.
    lags: int | None = None  # Of Newey and West's errors.


class RowFigures(Record):
    """The diagnostics of one target. Each field has an entry for each row."""

    fitted: Vector
    residuals: Vector
    leverage: Vector
    studentized: Vector
    cooks_distance: Vector
    weights: Vector = ()  # The robustness weights, of a robust fit.


class ResultWithErrors(ParametricResult):
    """A fit that has standard errors, unless a penalty or a bound has made them invalid."""

    weight_unit: float  # The fit saw the user's weights divided by this.
    robust: RobustErrors | None

    def uncertainties(self) -> list[Uncertainty]:
        """What each target's errors are made from. It raises a ValueError if there are none."""
        raise NotImplementedError

    def errors_name(self) -> tuple[str, str]:
        """The kind of the standard errors, and the same in words."""
        if not self.robust:
            return "classical", "classical"
        kind, _, clusters, lags = self.robust
        if clusters:
            return kind, f"clustered, in {clusters:,} groups"
        return (
            kind,
            f"{kind}, robust" if lags is None else f"Newey-West, with {counted(lags, 'lag')}",
        )

    def was_weighted(self) -> bool:
        raise NotImplementedError

    def row_figures(self, data: Data) -> list[RowFigures]:
        """The diagnostics of the training rows. It refuses a y that gives another loss."""
        raise NotImplementedError

    def pearson_residuals(self, data: Data, figures: RowFigures) -> Vector:
        """A target's residuals, each over its standard deviation, but for a common factor."""
        raise NotImplementedError

    def implied_constant(self) -> Matrix:
        """The scaled coefficients that make a constant of the terms, if any are known to."""
        return []


def robust_errors(
    choice: ErrorChoice, covariance: Covariance, data: Data, residuals: list[Matrix]
) -> RobustErrors:
    """The chosen errors, from the classical covariance and each target's residuals by score."""
    from ..numerics.inference.robust import cluster_root, hc_root, newey_west_root

    rows, (kind, clusters, lags) = data.without_targets(), choice

    def root(of_scores: Matrix) -> Matrix:
        if clusters:
            return cluster_root(covariance, rows, of_scores, clusters)
        if lags is None and len(of_scores) == 1:
            return hc_root(covariance, rows, of_scores[0], kind)
        return newey_west_root(covariance, rows, of_scores, lags or 0)

    count = clusters.cluster_count if clusters else None
    return RobustErrors(kind, list(map(root, residuals)), count, lags)


def check_as_in_training(found: float, expected: float, rounding: float = 0.0) -> None:
    """Refuse rows that do not give a figure of the fit: their diagnostics would mean nothing."""
    if not math.isclose(found, expected, rel_tol=NEAR, abs_tol=rounding):
        raise DataError(
            "diagnostics need the X and y that the model was fitted to, with the same "
            "sample_weight and any exposure or trials, and these are others"
        )


def lacks_null_vectors(fit: Fit, uncertainty: Uncertainty) -> bool:
    """Whether a fit has collinear terms, but not how they are so: a classifier of format 1."""
    return bool(fit.unidentified) and not uncertainty.covariance.null
