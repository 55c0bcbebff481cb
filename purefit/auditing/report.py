"""The result of an audit."""

from __future__ import annotations

from ..numerics.core.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


class Condition(Record):
    statement: str
    source: str  # The function of `purefit.reference` that states it.
    miss: float  # The greatest, as a share of the size of what is compared.
    place: str  # The row or the term that has that miss.
    limit: float

    def holds(self) -> bool:
        return self.miss <= self.limit


def condition(
    statement: str, source: Any, misses: Iterable[tuple[float, str]], limit: float
) -> Condition:
    """The condition that the function `source` states, from its miss at each place."""
    miss, place = max(misses, key=lambda pair: pair[0])
    module = source.__module__.rpartition(".")[2]
    return Condition(statement, f"{module}.{source.__name__}", miss, place, limit)


class Audit:
    """Print it for a line on each condition.

    `passed` says whether all hold. `worst` is the greatest miss of any, as a relative error.
    """

    def __init__(self, model: Any, rows: int, conditions: list[Condition]) -> None:
        self.conditions = conditions
        self.passed = all(each.holds() for each in conditions)
        self.worst = max(each.miss for each in conditions)
        self._title = f"Audit of {type(model).__name__} on {rows:,} rows"
        self._stops_early = getattr(model, "eps", None) is not None or (
            getattr(model, "tol", 0) > max(each.limit for each in conditions)
        )

    def __bool__(self) -> bool:
        return self.passed

    def as_dict(self) -> dict[str, Any]:
        """The result as strict JSON can hold it: None in place of an infinite miss."""

        def finite(miss: float) -> float | None:
            return miss if miss < float("inf") else None

        conditions = [
            dict(zip(each.fields, each), miss=finite(each.miss), holds=each.holds())
            for each in self.conditions
        ]
        return {"passed": self.passed, "worst": finite(self.worst), "conditions": conditions}

    def __repr__(self) -> str:
        lines = [f"{self._title}: {'passed' if self.passed else 'FAILED'}"]
        for each in self.conditions:
            verdict = "ok  " if each.holds() else "FAIL"
            line = f"{verdict} {each.statement:<36} {each.miss:7.1e}  {each.source}"
            lines.append(line if each.holds() else f"{line}, at {each.place}")
        if self._stops_early and not self.passed:
            lines.append(f"eps or tol stops this fit early, with slopes of {self.worst:.1e} left.")
            lines.append("Where terms are correlated, the coefficients are off by far more.")
        return "\n".join(lines)
