"""How far the slope of the loss along each term is from what the penalty and the bound oppose."""

from __future__ import annotations

import math

from ..numerics.core.records import Record
from ..reference.optimality import (
    score_roundings,
    slope_and_sizes,
    slope_miss,
    standard_deviation,
    unbalanced_slope,
    weighted_residuals,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..reference.arithmetic import Matrix, Vector
    from .rows import Rows
    from .terms import ShiftedTerm


class Output(Record):
    """What the model answers for one target or class. Each vector has an entry for each row."""

    name: str  # Empty if it is the only one.
    scores: Vector
    residuals: Vector
    variances: Vector
    unit: float  # Of the scores.


def penalties(model: Any, rows: Rows, Z: Matrix) -> tuple[float, float, Vector]:
    """l1, l2, and what multiplies each coefficient before they act on it. The intercept has 0."""
    if hasattr(model, "gamma_"):
        l1, l2 = (model.gamma_, 0.0) if model.penalty == "l1" else (0.0, model.gamma_)
    elif hasattr(model, "l1_ratio"):
        strength = model.alpha_ * math.fsum(rows.w)
        l1, l2 = strength * model.l1_ratio, strength * (1 - model.l1_ratio)
    else:
        l1, l2 = 0.0, getattr(model, "alpha_", getattr(model, "alpha", 0.0))
    scale = getattr(model, "scale", None)
    if getattr(model, "standardize", False):
        units = [standard_deviation(z, rows.w) for z in Z[1:]]
    elif scale is not None and not isinstance(scale, str):  # Classic descent.
        units = [1 / factor for factor in scale[1:-1]]
    else:
        units = [1.0] * len(Z[1:])
    return float(l1), float(l2), [0.0, *units]


def slope_misses(
    model: Any, rows: Rows, Z: Matrix, shifted: list[ShiftedTerm], C: Matrix, outputs: list[Output]
) -> Iterator[tuple[float, str]]:
    """The miss of each coefficient, and of each shifted term."""
    names, penalty = ["the intercept", *map(repr, model.term_names_)], penalties(model, rows, Z)
    positive = getattr(model, "positive", False)
    for output, c in zip(outputs, C):
        slopes = Slopes(rows.w, Z, c, output, *penalty)
        if model.fit_intercept:
            yield slopes.miss(0, False, False), names[0] + output.name
        for j in range(1, len(Z)):
            yield slopes.miss(j, model.fit_intercept, positive), names[j] + output.name
        for each in shifted:
            if not positive or all(c[k] for k in each.multiples if k):  # None is at its bound.
                name = f"{names[each.term]} with its lower terms{output.name}"
                yield slopes.miss_of_shifted(each), name


class Slopes:
    """Those of one output. Weights, terms and y are divided by their sizes, lest they overflow."""

    def __init__(
        self, w: Vector, Z: Matrix, c: Vector, output: Output, l1: float, l2: float, units: Vector
    ) -> None:
        _, scores, residuals, variances, unit = output
        heaviest, y_size = max(w), power_of_two([unit, *residuals])
        roundings = divided(score_roundings(Z, c, scores, unit), y_size)
        self.weighted = weighted_residuals(
            divided(w, heaviest), divided(residuals, y_size), variances, roundings, unit / y_size
        )
        self.Z, self.units, self.l1, self.l2 = Z, units, l1 / heaviest / y_size, l2 / heaviest
        #: What the penalty acts on.
        self.c = [c_j * u / y_size if u else c_j for c_j, u in zip(c, units)]
        #: An L2 penalty resists such a move of the scores, as the rows do.
        self.move = min(unit, max(scores) - min(scores)) / y_size

    def miss(self, j: int, centred: bool, positive: bool) -> float:
        z_size = power_of_two(self.Z[j])
        slope, size, rounding = slope_and_sizes(divided(self.Z[j], z_size), *self.weighted, centred)
        factor = self.units[j] / z_size
        left = unbalanced_slope(slope, self.c[j], self.l1 * factor, self.l2 * factor, positive)
        return slope_miss(left, size + self.l2 * factor * factor * self.move, rounding)

    def miss_of_shifted(self, term: ShiftedTerm) -> float:
        """Its slope is a combination of those of the terms, and so is what opposes that."""
        z_size = power_of_two(term.z)
        slope, size, rounding = slope_and_sizes(divided(term.z, z_size), *self.weighted, False)
        rounding += term.rounding * sum(map(abs, self.weighted[0]))
        for k, multiple in term.multiples.items() if self.l1 or self.l2 else ():
            factor, c = multiple * self.units[k] / z_size, self.c[k]
            pull = factor * (self.l2 * c + math.copysign(self.l1, c)) if c else 0.0
            slope -= pull
            size += abs(pull) + self.l2 * factor * factor * self.move
            rounding += 0.0 if c else abs(factor) * self.l1  # At 0, it holds against that much.
        return slope_miss(slope, size, rounding) if size < math.inf else 0.0


def power_of_two(values: Vector) -> float:
    """One near the greatest size of the values. Dividing by it rounds nothing."""
    return 2.0 ** (math.frexp(max(map(abs, values)))[1] - 1)


def divided(values: Vector, divisor: float) -> list[float]:
    return [value / divisor for value in values]
