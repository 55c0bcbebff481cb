"""The audit of a smoother: a sample of its fitted values, computed again by the definition."""

from __future__ import annotations

import itertools
import math

from ..reference import cleveland, local
from ..reference.arithmetic import EPSILON, multiply
from ..reference.matrices import add_multiple, norm
from ..reference.optimality import ROUNDING_ERROR, absolute, share_of, typical_spread
from ..reference.projection import projected_out
from ..tables.categories import as_list
from .report import Condition, condition
from .rows import Rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from ..reference.arithmetic import Vector

LIMIT = 1e-9
#: The sample has so many rows. Where they would take more multiplications than this, it has fewer.
MOST_ROWS, LEAST_ROWS, MOST_WORK = 20, 2, 2e7
#: Each distinct query of a local fit takes a pass over the rows, so it is asked at no more.
MOST_QUERIES = 500
#: A row with less of the weight moves no digit of a local fit, even if it holds a fill value.
LEAST_WEIGHT = 1e-200
#: Of LOWESS, this many of the last passes are checked.
MOST_PASSES = 4


def conditions(model: Any, rows: Rows) -> list[Condition]:
    statement = "sampled fits follow the definition"
    if hasattr(model, "tau_"):
        return [condition(statement, projected_out, local_misses(model, rows), LIMIT)]
    return [condition(statement, cleveland.lowess_at, lowess_misses(model, rows), LIMIT)]


def sample(y: Vector, fitted: Vector, work: int) -> list[int]:
    """Rows at even steps in the order of their residuals, from the least to the greatest."""
    count = min(max(int(MOST_WORK / work), LEAST_ROWS), MOST_ROWS)
    residuals = add_multiple(y, -1, fitted)
    order = sorted(range(len(y)), key=residuals.__getitem__)
    return sorted({order[k * (len(y) - 1) // (count - 1)] for k in range(count)})


def miss(given: float, right: float, spread: float, rounding: float) -> float:
    """The error that rounding cannot explain, as a share of the value and of the spread of y."""
    unexplained = abs(given - right) - rounding - ROUNDING_ERROR * abs(right)
    return share_of(max(unexplained, 0.0), spread + abs(right))


def local_misses(model: Any, rows: Rows) -> Iterator[tuple[float, str]]:
    tau, step = as_list(model.tau_), 1 + len(rows.w) // MOST_QUERIES
    predicted = (rows.thinned(step) if step > 1 else rows).predictions(model)
    terms = math.comb(len(tau) + model.degree, model.degree)
    for y, fitted in zip(rows.Y, predicted):
        spread = typical_spread(y)
        for k in sample(y[::step], fitted[::step], len(y) * (terms**2 + len(tau))):
            i = k * step
            right, rounding = local_fit(rows, y, i, tau, model.degree)
            yield miss(fitted[i], right, spread, rounding), f"row {rows.numbers[i]}"


def local_fit(rows: Rows, y: Vector, i: int, tau: Vector, degree: int) -> tuple[float, float]:
    """The weighted least-squares polynomial at row i, and how far rounding may have moved it."""
    U = local.scaled_offsets(rows.columns, [x[i] for x in rows.columns], tau)
    w = multiply(rows.w, local.gaussian_weights(local.squared_lengths(U)))
    near = [k for k, w_k in enumerate(w) if w_k > LEAST_WEIGHT * w[i]]
    roots, factors = [math.sqrt(w[k] / w[i]) for k in near], []
    for x in rows.columns:
        offsets = [x[k] - x[i] for k in near]
        unit = max(absolute(offsets)) or 1.0
        # Values that differ carry the rounding of x, and that of the work on their difference.
        roundings = [EPSILON * (2 * abs(x[i]) + 50 * abs(d)) if d else 0.0 for d in offsets]
        factors.append(([d / unit for d in offsets], [error / unit for error in roundings]))
    Z, lengths = zip(*weighted_terms(roots, factors, degree))
    unit = max(abs(y[k] - y[i]) * root for k, root in zip(near, roots)) or 1.0
    rises = [(y[k] - y[i]) * root / unit for k, root in zip(near, roots)]
    residuals, moved = projected_out(Z, lengths, rises)
    return y[i] - unit * residuals[near.index(i)], unit * moved


def weighted_terms(
    roots: Vector, factors: Sequence[tuple[Vector, Vector]], degree: int
) -> Iterator[tuple[Vector, float]]:
    """√w times each product of up to `degree` factors, and the length of its rounding error."""
    for count in range(degree + 1):
        for product in itertools.combinations_with_replacement(factors, count):
            z, errors = roots, [EPSILON * root for root in roots]
            for u, roundings in product:
                errors = add_multiple(
                    multiply(errors, absolute(u)), 1, multiply(absolute(z), roundings)
                )
                z = multiply(z, u)
            if unit := max(absolute(z)):  # In this unit, no square underflows.
                yield [z_k / unit for z_k in z], norm([error / unit for error in errors])


def lowess_misses(model: Any, rows: Rows) -> Iterator[tuple[float, str]]:
    """Each pass follows from the one before, which a model with fewer iterations gives.

    The robustness weights take a fit at every row, which by the definition takes quadratic time.
    """
    (x,), (y,), w = rows.columns, rows.Y, rows.w
    k, spread = cleveland.neighbour_count(model.frac, len(x)), typical_spread(y)

    def fitted_after(iterations: int) -> Vector:
        if iterations == model.iterations:
            return rows.predictions(model)[0]
        return as_list(type(model)(model.frac, iterations=iterations).fit(x, y, w).predict(x))

    first = max(model.iterations + 1 - MOST_PASSES, 0)
    r = cleveland.reweighted(y, fitted_after(first - 1), w) if first else [1.0] * len(y)
    for iterations in range(first, model.iterations + 1):
        fitted = fitted_after(iterations)
        for i in sample(y, fitted, 10 * MOST_PASSES * len(y)):
            right = cleveland.lowess_at(x[i], x, y, r, k, w)
            yield miss(fitted[i], right, spread, 0.0), f"row {rows.numbers[i]}"
        r = cleveland.reweighted(y, fitted, w)
