"""The result of a model with coefficients; and those of the elastic net and of gradient descent."""

from __future__ import annotations

from ..numerics.core.records import Record
from ..numerics.design.coefficients import predict
from ..numerics.design.one_row import predict_row
from ..tables.layout import with_functions
from .base import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.core.records import Matrix
    from ..numerics.design.coefficients import Fit
    from ..numerics.penalised.tuning import Trial
    from ..tables.layout import Layout


#: A penalty this large flattens any fit, and a greater one could overflow.
GREATEST_PENALTY = 1e300
#: A message names at most so many terms.
MOST_NAMED = 20


class ParametricResult(Result):
    """The coefficients of a fit, and the terms that they belong to."""

    layout: Layout  # The terms and their names, and how they are made from the features.
    fit: Fit
    penalty: float  # The alpha or gamma that was used, for the user's weights.
    path: list[Trial]  # The penalties that were tried, if that was "auto".

    def predict(self, X: Matrix, n: int) -> Matrix:
        return predict(self.fit.predictor, with_functions(self.layout, X, n), n)

    def predict_row(self, row: list[float]) -> list[float]:
        f = self.fit.predictor
        needs_table = f.low or self.layout.functions  # For double-double, or for log(x) and such.
        return [] if needs_table else predict_row(f, row)

    def rank_warning(self) -> str:
        names = [repr(self.layout.names[j - 1]) for j in self.fit.unidentified if j]
        if not names:
            return ""
        return (
            f"the data do not fix the coefficients of {first_few(names)}: they are constant or "
            f"collinear (rank {self.fit.rank} of {len(self.layout.names)}). "
            "These are one of many sets that fit equally well"
        )


class Trace(Record):
    """How an iteration went, for one target."""

    steps: int
    rate: float | None  # The learning rate, if it was gradient descent.
    loss_steps: list[int]  # The steps after which the loss was noted.
    losses: list[float]  # The objective then, for each unit of weight.

    @staticmethod
    def of(history: list[tuple[int, float]], rate: float | None = None) -> Trace:
        """The trace for these pairs of a step and the loss after it."""
        steps, losses = zip(*history)
        return Trace(steps[-1], rate, list(steps), list(losses))


class ElasticNetResult(ParametricResult):
    kind = "elastic net"

    traces: list[Trace]  # Of each target.
    r_squared: list[float]  # Of each target.


class DescentResult(ParametricResult):
    kind = "descent"

    traces: list[Trace]  # Of each target.
    r_squared: list[float]  # Of each target.
    decorrelated: bool  # Whether the terms were too correlated for descent to finish on them.


def first_few(names: list[str]) -> str:
    """The names as a list in a sentence, cut short if there are many."""
    text, more = ", ".join(names[:MOST_NAMED]), len(names) - MOST_NAMED
    return f"{text} and {more:,} more" if more > 0 else text


def rescaled(penalty: float, factor: float) -> float:
    """The penalty that gives the same fit once every weight is multiplied by this factor."""
    return penalty if factor == 1 else min(penalty * factor, GREATEST_PENALTY)


def rescaled_path(path: list[Trial], factor: float) -> list[Trial]:
    """The path with each of its penalties `rescaled`."""
    if factor == 1:
        return path
    return [each.replace(strength=rescaled(each.strength, factor)) for each in path]
