"""`contrast`: the estimate, the test and the interval of a combination of coefficients."""

from __future__ import annotations

import math

from ..numerics.core.records import Record
from ..numerics.inference.hypotheses import Untestable, linear_combination
from ..numerics.inference.tails import interval_multiplier, p_values
from ..tables.cells import listed
from ..tables.text import figure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from ..numerics.design.coefficients import Predictor
    from ..numerics.inference.uncertainty import Uncertainty


class Contrast(Record):
    estimate: float
    std_error: float
    statistic: float  # t or z, for the distance of the estimate from the value that is tested.
    p_value: float
    conf_int: list[float]

    def __str__(self) -> str:
        low, high = (figure(end, 4) for end in self.conf_int)
        return (
            f"estimate {figure(self.estimate, 6)}, std err {figure(self.std_error, 4)}, statistic "
            f"{figure(self.statistic, 3)}, p = {figure(self.p_value, 2)}, interval {low} to {high}"
        )


def real(name: str, value: Any) -> float:
    if (
        isinstance(value, (str, bytes))
        or not hasattr(value, "__float__")
        or not math.isfinite(value)
    ):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    return float(value)


def weights_by_place(weights: Mapping[str, float], names: list[str]) -> dict[int, float]:
    """The weights that are not 0, by the place of their coefficient among the `names`."""
    if not hasattr(weights, "items"):
        raise TypeError(f'contrast takes a dict, such as {{"a": 1, "b": -1}}, not {weights!r}')
    found = {}
    for name, weight in weights.items():
        if name not in names:
            raise ValueError(
                f"the model has no coefficient {name!r}: it has {listed(names)}. "
                "A baseline's is 0, so leave that out"
            )
        if real(f"the weight of {name!r}", weight):
            found[names.index(name)] = float(weight)
    if not found:
        raise ValueError("a contrast needs a weight other than 0")
    return found


def contrast_of(
    one: Uncertainty, f: Predictor, t: int, weights: dict[int, float], value: float, level: float
) -> Contrast:
    """The contrast for set t of the coefficients of the fitted function f."""
    if not one.df:
        raise Untestable("a contrast needs more rows than coefficients, to estimate the noise")
    estimate, error = linear_combination(one, f, t, weights)
    distance = estimate - real("value", value)
    statistic = distance / error if error else distance * math.inf
    half = interval_multiplier(level, one.df) * error
    (p_value,) = p_values([statistic], one.df)
    return Contrast(estimate, error, statistic, p_value, [estimate - half, estimate + half])
