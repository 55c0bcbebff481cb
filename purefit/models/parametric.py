"""What the models with coefficients share."""

from __future__ import annotations

from ..numerics.core.double_double import ldexp
from ..numerics.core.records import Record
from ..numerics.design.coefficients import predict
from ..numerics.streaming.one_row import predict_row
from ..tables.layout import with_functions
from .terms import WithTerms, layout_to_document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.core.records import Matrix
    from ..numerics.design.coefficients import Fit
    from ..numerics.penalised.tuning import Trial
    from ..tables.layout import Layout
    from .base import Fitted
    from .fields import Document, Fields
    from .summary import Summary


class Result(Record):
    """Each model's own result adds to this."""

    layout: Layout
    fit: Fit
    penalty: float  # The alpha or gamma that was used.
    path: list[Trial]  # Empty unless that was "auto".


class Path:
    """How "auto" chose a penalty. Each attribute has an entry for each of the strengths tried.

    `strengths` fall from the strongest. `coefficients` are those on all the rows, shaped like
    `coef_`. `errors` are held out, for each unit of weight: squared errors, or else the deviance.
    `std_errors` are theirs.
    """

    def __init__(self, strengths: Any, coefficients: Any, errors: Any, std_errors: Any) -> None:
        self.strengths, self.coefficients = strengths, coefficients
        self.errors, self.std_errors = errors, std_errors

    def __repr__(self) -> str:
        first, last = self.strengths[0], self.strengths[-1]
        return f"<path of {len(self.strengths)} strengths, from {first:.3g} to {last:.3g}>"


class Parametric(WithTerms):
    @property
    def coef_(self) -> Any:
        """The coefficient of each term, in the units of the data; a row for each target."""
        rows = [c[1:] for c in self._result.fit.predictor.coefficients]
        return self._attribute(rows[0] if self._state.flat else rows)

    @property
    def intercept_(self) -> Any:
        values = [c[0] for c in self._result.fit.predictor.coefficients]
        return values[0] if self._state.flat else self._attribute(values)

    @property
    def term_names_(self) -> list[str]:
        return list(self._result.layout.names)

    @property
    def path_(self) -> Path:
        """The penalties that "auto" tried, with their coefficients and held-out errors."""
        if not self._result.path:
            raise AttributeError('there is no path_: the penalty was not "auto"')
        strengths, C, errors, std_errors = map(list, zip(*self._result.path))
        C = [list(c[0]) if self._state.flat else list(map(list, c)) for c in C]
        return Path(*map(self._attribute, (strengths, C, errors, std_errors)))

    @property
    def _result(self) -> Any:
        return self._state.result

    def _evaluate(self, result: Result, X: Matrix, n: int) -> Matrix:
        return predict(result.fit.predictor, with_functions(result.layout, X, n), n)

    def _evaluate_row(self, result: Result, row: list[float]) -> list[float]:
        f = result.fit.predictor
        return [] if f.low or result.layout.functions else predict_row(f, row)

    def _warning(self, result: Result) -> str:
        names = [repr(result.layout.names[j - 1]) for j in result.fit.unidentified if j]
        if not names:
            return ""
        return (
            f"the data do not fix the coefficients of {listed(names)}: they are constant or "
            f"collinear (rank {result.fit.rank} of {len(result.layout.names)}). "
            "These are one of many sets that fit equally well"
        )

    def _summary(
        self,
        level: float,
        parts: list[tuple[dict[str, Any], dict[str, Any]]],
        statistic: str = "",
        titles: list[str] | None = None,
    ) -> Summary:
        """The coefficients, with the further (columns, figures) of each target or class."""
        from .summary import Section, Summary, checked

        state, sections = self._state, []
        result, first = state.result, not state.result.layout.terms.intercept
        if titles is None:
            names = state.target_names or [f"y{t + 1}" for t in range(len(parts))]
            titles = [f"target {name}" for name in names] if len(parts) > 1 else [""]
        for c, (columns, figures), title in zip(result.fit.predictor.coefficients, parts, titles):
            columns = {"coefficients": c[first:], **columns}
            sections.append(Section(title, columns, {"n_rows": state.rows, **figures}))
        names = ["intercept", *result.layout.names][first:]
        return Summary(type(self).__name__, names, sections, checked(level), statistic)

    def _to_document(self, result: Result) -> Document:
        from .saved import of_fit, of_path

        common = {"penalty": result.penalty, "path": of_path(result.path)}
        return {**layout_to_document(result.layout), **of_fit(result.fit), **common}

    def _result_from_document(self, fields: Fields, fitted: Fitted) -> Result:
        from .saved import to_fit, to_path

        layout = self._layout_from_document(fields, fitted)
        fit = to_fit(fields, layout.terms)
        path = to_path(fields, len(fit.predictor.b), len(layout.names))
        return Result(layout, fit, fields.number("penalty"), path)


class Trace(Record):
    """How an iteration went, for one target."""

    steps: int
    rate: float | None
    loss_steps: list[int]
    losses: list[float]

    @staticmethod
    def of(history: list[tuple[int, float]], rate: float | None = None) -> Trace:
        """From the pairs of a step and the loss after it."""
        steps, losses = zip(*history)
        return Trace(steps[-1], rate, list(steps), list(losses))


class Iterative(Parametric):
    """Its result has `traces`. With several targets, each attribute has an entry for each."""

    @property
    def n_iter_(self) -> Any:
        return self._traced(trace.steps for trace in self._result.traces)

    @property
    def loss_history_(self) -> Any:
        """The objective, per unit of weight, after the steps `loss_steps_`."""
        return self._traced(list(trace.losses) for trace in self._result.traces)

    @property
    def loss_steps_(self) -> Any:
        return self._traced(list(trace.loss_steps) for trace in self._result.traces)

    def _traced(self, each: Any) -> Any:
        values = list(each)
        return values if len(values) > 1 else values[0]

    def _to_document(self, result: Any) -> Document:
        from .fields import nullable

        traces = [
            {"steps": steps, "rate": rate, "loss_steps": loss_steps, "losses": nullable(losses)}
            for steps, rate, loss_steps, losses in result.traces
        ]
        return {**super()._to_document(result), "traces": traces}

    def _traces_from_document(self, fields: Fields, count: int) -> list[Trace]:
        traces = []
        for part in fields.parts("traces", count):
            steps = part.items("loss_steps", None, int)
            rate = part.number("rate") if part.has("rate") else None
            losses = part.with_gaps("losses", len(steps))
            traces.append(Trace(part.whole("steps", 0), rate, steps, losses))
        return traces


def listed(names: list[str]) -> str:
    return ", ".join(names[:20]) + f" and {len(names) - 20:,} more" * (len(names) > 20)


def for_weights(penalty: float, doublings: int) -> float:
    """The penalty that goes with weights that were halved so many times."""
    return min(ldexp(penalty, -doublings), 1e300) if doublings else penalty


def for_user_weights(path: list[Trial], doublings: int) -> list[Trial]:
    if not doublings:
        return path
    return [each.replace(strength=for_weights(each.strength, -doublings)) for each in path]
