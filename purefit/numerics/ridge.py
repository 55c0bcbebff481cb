"""Least squares and ridge from end to end: tall or wide, all at once or a piece at a time.

>>> data = Data([[1.0, 2.0, 3.0]], [[2.0, 4.0, 6.0]], None, 3)
>>> fit, _ = fit_rows(data, RidgeModel(linear_terms(1, True), 2.0, False, False))
>>> [round(c, 12) for c in fit.predictor.coefficients[0]]
[2.0, 1.0]
"""

from __future__ import annotations

import math
from array import array

from ..reference.arithmetic import dot
from .core.algebra import product
from .core.columns import copy_of
from .core.records import Data, Record, Vector
from .design.coefficients import Fit
from .design.moments import Moments, column_moments, pooled, squared_deviations
from .design.terms import Terms, linear_terms
from .linear.far_targets import BY_ACTIVE_SET, BY_REFINEMENT, check_not_hidden
from .linear.least_norm import fit_of
from .linear.refinement import Solution, least_squares
from .linear.wide import dual_problem, is_wide
from .streaming.forgetting import FORGOTTEN, remembered_rows
from .streaming.pieces import Reduced, narrowed, reduced, solve_together


class RidgeModel(Record):
    terms: Terms
    alpha: float
    standardise: bool
    positive: bool

    def deviations(self, moments: Moments | None) -> Vector:
        """What multiplies each coefficient in the penalty. Empty if that is 1."""
        if moments and self.standardise:
            return moments.deviations[: len(self.terms.products)]
        return []

    def ridge(self, moments: Moments | None) -> Vector:
        if not self.alpha:
            return []
        squares = [self.alpha * x for x in squared_deviations(self.deviations(moments))]
        return squares or [self.alpha] * len(self.terms.products)


class Kept(Record):
    """What is kept of the rows, for a summary and for more rows."""

    rows: Reduced | Data  # Wide data are smaller than their triangle.
    moments: Moments | None  # See `needed_moments`.
    rms_residuals: list[float]  # With `positive`, the root of each target's mean square.

    def weight(self) -> float:
        return self.rows.total_weight() if isinstance(self.rows, Data) else self.rows.weight

    def after_fading(self, fade: float) -> Kept:
        """For rows whose weights are about to be multiplied by `fade`."""
        if fade == 1 or isinstance(self.rows, Data):
            return self
        return self.replace(rows=narrowed(self.rows, fade))


def needed_moments(data: Data, model: RidgeModel) -> Moments | None:
    """Those of the terms, to standardise them. And those of the targets, for R²: without an
    intercept, the triangle says nothing about their means."""
    if model.standardise:
        return column_moments(data, model.terms)
    if model.terms.intercept:
        return None
    return column_moments(data.replace(X=[]), linear_terms(0, True))


def with_constant(data: Data, terms: Terms) -> Data:
    """Without an intercept, the constant is one more target. If the terms fit it exactly, as all
    the 0/1 columns of a category do, the model has a constant after all."""
    if terms.intercept:
        return data
    return data.replace(Y=[*data.Y, memoryview(array("d", [1.0]) * data.n)])


def fit_rows(data: Data, model: RidgeModel) -> tuple[Fit, Kept]:
    terms, moments = model.terms, needed_moments(data, model)
    if is_wide(data, terms) and (fit := fit_wide(data, model, moments)):
        return fit, Kept(copy_of(data), moments, [])
    solution = least_squares(with_constant(data, terms), terms, model.ridge(moments))
    sums = zip(solution.minimum, solution.equation.total_squares)
    unexplained = [rss / tss if tss else 1.0 for rss, tss in sums]
    check_not_hidden(data, unexplained, BY_ACTIVE_SET if model.positive else BY_REFINEMENT)
    return finished(solution, model, moments, data.total_weight())


def fit_wide(data: Data, model: RidgeModel, moments: Moments | None) -> Fit | None:
    """The fit to more terms than rows. None if it cancels too far for the dual problem."""
    if model.positive:
        from .penalised.compressed_rows import compressed_rows
        from .penalised.lasso import elastic_net
        from .penalised.penalty import Penalty

        penalty = Penalty([], model.ridge(moments), True)
        return elastic_net(compressed_rows(data, model.terms), penalty).fit
    dual = dual_problem(data, model.terms, model.deviations(moments) if model.alpha else ())
    ridge = [model.alpha] * len(dual.terms.products) if model.alpha else ()
    equation, u, _ = least_squares(dual.data, dual.terms, ridge)
    fit = fit_of(equation, u)
    return dual.widened(fit, model.alpha > 0) if dual.holds(fit) else None


def finished(
    solution: Solution, model: RidgeModel, moments: Moments | None, weight: float
) -> tuple[Fit, Kept]:
    equation, u, minimum = solution
    ridge, rms_residuals = model.ridge(moments), list[float]()
    if model.positive:  # The penalty is in the triangle already.
        from .penalised.compressed_rows import rows_of_equation
        from .penalised.lasso import elastic_net
        from .penalised.penalty import Penalty

        refined = product(equation.elimination.triangle[: model.terms.size], u.high)
        table = rows_of_equation(equation, weight).replace(Y=refined, unexplained=minimum)
        fit, _, rms_residuals, _ = elastic_net(table, Penalty([], ridge, True))
    else:
        fit = fit_of(equation, u)
    if not model.terms.intercept:
        _, b, low, C = fit.predictor  # The last target is the one that `with_constant` added.
        f = fit.predictor.replace(b=b[:-1], low=low[:-1], coefficients=C[:-1])
        fit, rms_residuals = fit.replace(predictor=f), rms_residuals[:-1]
    return fit, Kept(reduced(solution, ridge, weight), moments, rms_residuals)


def as_kept(data: Data, model: RidgeModel) -> Kept:
    """New rows, for `fit_together`."""
    return Kept(data, needed_moments(data, model), [])


def fit_together(
    parts: list[tuple[Kept, float]], model: RidgeModel, forgets: bool
) -> tuple[Fit, Kept]:
    """The fit to the rows of all parts, whose weights are multiplied by a factor each."""
    least = FORGOTTEN * parts[-1][0].weight() * parts[-1][1] if forgets else 0.0
    parts = [(kept, factor) for kept, factor in parts if kept.weight() * factor > least]
    triangles = [(kept.rows, factor) for kept, factor in parts if isinstance(kept.rows, Reduced)]
    tables = [(kept.rows, factor) for kept, factor in parts if isinstance(kept.rows, Data)]
    data = concatenated(tables) if tables else None
    if data and not triangles:
        return fit_rows(remembered_rows(data) if forgets else data, model)
    moments = None
    for kept, factor in parts:
        if kept.moments:
            more = kept.moments.replace(weight=kept.moments.weight * factor)
            moments = pooled(moments, more) if moments else more
    data = data and with_constant(data, model.terms)
    solution = solve_together(triangles, data, model.ridge(moments), forgets)
    weight = sum(kept.weight() * factor for kept, factor in parts)
    return finished(solution, model, moments, weight)


def concatenated(tables: list[tuple[Data, float]]) -> Data:
    if len(tables) == 1 and tables[0][1] == 1:
        return tables[0][0]
    X = [[x for part in parts for x in part] for parts in zip(*(data.X for data, _ in tables))]
    Y = [[y for part in parts for y in part] for parts in zip(*(data.Y for data, _ in tables))]
    w = [weight * factor for data, factor in tables for weight in data.weights()]
    return Data(X, Y, w, len(w))


def sums_of_squares(kept: Kept, fit: Fit) -> list[tuple[float, float]]:
    """For each target of a triangle: its RSS and its TSS about the mean, both scaled."""
    rows, found = kept.rows, []
    assert isinstance(rows, Reduced)
    targets = zip(fit.predictor.coefficients, rows.covariance.basis.targets())
    for t, (c, (_, scale)) in enumerate(targets):
        shrunk = [math.sqrt(penalty) * c_j * scale for penalty, c_j in zip(rows.ridge, c[1:])]
        rss, tss = max(rows.minimum[t] - dot(shrunk, shrunk), 0.0), rows.total_squares[t]
        if kept.rms_residuals:
            rss = rows.weight * (x := kept.rms_residuals[t] * scale) * x
        if kept.moments:
            of_targets = kept.moments.deviations[-len(fit.predictor.b) :]  # They follow the terms.
            tss = rows.weight * (x := of_targets[t] * scale) * x
        found.append((rss, tss))
    return found
