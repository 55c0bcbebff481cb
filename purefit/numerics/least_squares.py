"""The way into least squares and ridge: tall or wide, bounded or not, with any alpha or the best.

Most fits solve the normal equation, in `linear/`. Wide data, with more terms than rows, are first
made narrow by their dual problem. Coefficients that may not be negative take the lasso's method, in
`penalised/`. RSS is the residual sum of squares, and TSS that of y about its mean.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined. A double-double
has 32 digits, as the sum of two doubles: high + low.

>>> data = Data([[1.0, 2.0, 3.0]], [[2.0, 4.0, 6.0]], None, 3)
>>> fit = fit_rows(data, LeastSquaresProblem(linear_terms(1, True), alpha=2.0)).fit
>>> [round(c, 12) for c in fit.predictor.coefficients[0]]
[2.0, 1.0]
"""

from __future__ import annotations

import math

from ..reference.arithmetic import dot
from .core.algebra import product
from .core.columns import copy_of, ones
from .core.records import Data, Record
from .design.moments import column_moments, squared_deviations
from .design.terms import linear_terms
from .linear.far_targets import BY_ACTIVE_SET, BY_REFINEMENT, check_not_hidden
from .linear.least_norm import fit_of
from .linear.reduced_rows import reduced
from .linear.refinement import least_squares
from .linear.wide import dual_problem, is_wide
from .penalised.penalty import Penalty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .core.records import Vector
    from .design.coefficients import Fit
    from .design.moments import Moments
    from .design.terms import Terms
    from .linear.reduced_rows import ReducedRows
    from .linear.refinement import Solution
    from .linear.wide import Dual
    from .penalised.tuning import Trial


class LeastSquaresProblem(Record):
    """Minimise Σ wᵢ(yᵢ - f(xᵢ))² + alpha·‖c‖², where f has these terms and the coefficients c."""

    terms: Terms
    alpha: float = 0.0
    standardize: bool = False  # Whether the penalty is on each c times its term's deviation.
    positive: bool = False  # Whether no c may be negative.

    def deviations(self, moments: Moments | None) -> Vector:
        """What multiplies each coefficient in the penalty. It is empty if that is 1."""
        if moments and self.standardize:
            return moments.deviations[: self.terms.slope_count]
        return []

    def ridge(self, moments: Moments | None) -> Vector:
        """The penalty on the square of each coefficient. It is empty if there is none."""
        if not self.alpha:
            return []
        squares = [self.alpha * x for x in squared_deviations(self.deviations(moments))]
        return squares or [self.alpha] * self.terms.slope_count

    def resolution(self) -> float:
        """How small the rest of y may be beside one huge value, before rounding hides it."""
        return BY_ACTIVE_SET if self.positive else BY_REFINEMENT


class SufficientStatistics(Record):
    """What is kept of the rows, for a summary and for adding more."""

    rows: ReducedRows | Data  # A triangle with their cross-products; or wide data, being smaller.
    moments: Moments | None  # See `needed_moments`.
    rms_residuals: Vector = ()  # Of each target, if a bound keeps it from the triangle's minimum.

    def weight(self) -> float:
        return self.rows.total_weight() if isinstance(self.rows, Data) else self.rows.weight


class LeastSquaresFit(Record):
    fit: Fit
    statistics: SufficientStatistics


def fit_rows(data: Data, problem: LeastSquaresProblem) -> LeastSquaresFit:
    moments = needed_moments(data, problem)
    deviations = problem.deviations(moments) if problem.alpha else ()
    return fit_prepared(data, problem, moments, dual_if_wide(data, problem, deviations))


def fit_tuned(
    data: Data, problem: LeastSquaresProblem
) -> tuple[LeastSquaresFit, float, list[Trial]]:
    """The fit with the alpha of the least held-out error; that alpha; and all that were tried."""
    from .penalised.ridge_path import best_alpha

    terms, moments = problem.terms, needed_moments(data, problem)
    deviations, equal = problem.deviations(moments), [1.0] * terms.slope_count
    dual = dual_if_wide(data, problem, deviations)
    if problem.positive:  # The fit is then not linear in y, and leave-one-out has no formula.
        from .penalised.compressed_rows import compressed_rows
        from .penalised.lasso_path import tuned

        # `tuned` multiplies a penalty by the total weight.
        l2 = [x / data.total_weight() for x in squared_deviations(deviations) or equal]
        penalty = Penalty(l2=l2, positive=True)
        alpha, path = tuned(data, compressed_rows(data, terms), penalty, problem.standardize)
    elif dual:
        alpha, path = best_alpha(dual.data, dual.terms, [1.0] * dual.terms.slope_count)
        slopes = iter(dual.slopes([c for each in path for c in each.coefficients]))
        path = [each.replace(coefficients=[next(slopes) for _ in data.Y]) for each in path]
    else:
        alpha, path = best_alpha(data, terms, deviations or equal)
    return fit_prepared(data, problem.replace(alpha=alpha), moments, dual), alpha, path


def needed_moments(data: Data, problem: LeastSquaresProblem) -> Moments | None:
    """The means and standard deviations that the triangle of a fit will not tell.

    Those of the terms are needed to standardize them. Those of the targets follow, and are needed
    for R² if there is no intercept.
    """
    if problem.standardize:
        return column_moments(data, problem.terms)
    if problem.terms.intercept:
        return None
    return column_moments(data.replace(X=[]), linear_terms(0, True))


def dual_if_wide(data: Data, problem: LeastSquaresProblem, deviations: Vector) -> Dual | None:
    """The narrow problem that has the same solution, if the data are wide and there is one."""
    if problem.positive or not is_wide(data, problem.terms):
        return None
    return dual_problem(data, problem.terms, deviations)


def fit_prepared(
    data: Data, problem: LeastSquaresProblem, moments: Moments | None, dual: Dual | None
) -> LeastSquaresFit:
    """The fit, given the `needed_moments` and the `dual_if_wide`."""
    terms, ridge, fit = problem.terms, problem.ridge(moments), None
    if dual:
        fit = fit_by_dual(dual, problem.alpha)
    elif problem.positive and is_wide(data, terms):
        from .penalised.compressed_rows import compressed_rows
        from .penalised.lasso import elastic_net

        fit = elastic_net(compressed_rows(data, terms), Penalty(l2=ridge, positive=True)).fit
    if fit:
        return LeastSquaresFit(fit, SufficientStatistics(copy_of(data), moments))
    solution = least_squares(with_constant(data, terms), terms, ridge)
    check_not_hidden(data, unexplained_shares(solution), problem.resolution())  # By an outlier.
    return fit_of_solution(solution, problem, moments, data.total_weight(), data)


def fit_by_dual(dual: Dual, alpha: float) -> Fit | None:
    """The fit to wide data. It is None if its effects cancel too far for the dual problem."""
    ridge = [alpha] * dual.terms.slope_count if alpha else ()
    solution = least_squares(dual.data, dual.terms, ridge)
    fit = fit_of(solution.equation, solution.u)
    return dual.widened(fit, penalised=alpha > 0) if dual.keeps_digits(fit) else None


def with_constant(data: Data, terms: Terms) -> Data:
    """The data with a column of ones as a last target, if the model has no intercept.

    If the terms fit that exactly, as all the 0/1 columns of a category do, the model has a constant
    after all, and its R² and F are measured against one.
    """
    if terms.intercept:
        return data
    return data.replace(Y=[*data.Y, ones(data.n)])


def unexplained_shares(solution: Solution) -> list[float]:
    """RSS / TSS for each target."""
    sums = zip(solution.minimum, solution.equation.total_squares)
    return [rss / tss if tss else 1.0 for rss, tss in sums]


def fit_of_solution(
    solution: Solution,
    problem: LeastSquaresProblem,
    moments: Moments | None,
    weight: float,
    data: Data | None,
) -> LeastSquaresFit:
    """The fit for a solved normal equation, whose rows have this total `weight`.

    `data` are those rows, if all of them are at hand.
    """
    equation, ridge = solution.equation, problem.ridge(moments)
    rms_residuals: Vector = ()
    if problem.positive:  # The rows of the triangle stand for the data, and for the penalty too.
        from .penalised.compressed_rows import rows_of_equation
        from .penalised.lasso import elastic_net

        targets = product(
            equation.elimination.triangle[: problem.terms.column_count], solution.u.high
        )
        rows = rows_of_equation(equation, weight).replace(Y=targets, unexplained=solution.minimum)
        bounded = elastic_net(rows, Penalty(l2=ridge, positive=True))
        fit, rms_residuals = bounded.fit, bounded.rms_residuals
    else:
        fit = fit_of(equation, solution.u)
    if not problem.terms.intercept:  # Leave out the target that `with_constant` added.
        fit = fit.replace(predictor=fit.predictor.without_last_output())
        rms_residuals = rms_residuals[:-1]
    triangle = reduced(solution, ridge, weight, data)
    return LeastSquaresFit(fit, SufficientStatistics(triangle, moments, rms_residuals))


def sums_of_squares(
    statistics: SufficientStatistics, rows: ReducedRows, fit: Fit
) -> list[tuple[float, float]]:
    """The RSS and the TSS of each target, in the scale of `rows`, the statistics' triangle."""
    found = []
    scales = [scale for _, scale in rows.covariance.basis.targets()]

    def total(root_mean_square: float) -> float:
        return rows.weight * root_mean_square * root_mean_square

    for t, (c, scale) in enumerate(zip(fit.predictor.coefficients, scales)):
        shrunk = [math.sqrt(penalty) * c_j * scale for penalty, c_j in zip(rows.ridge, c[1:])]
        rss, tss = max(rows.minimum[t] - dot(shrunk, shrunk), 0.0), rows.total_squares[t]
        if statistics.rms_residuals:
            rss = total(statistics.rms_residuals[t] * scale)
        if statistics.moments:
            of_targets = statistics.moments.deviations[-fit.output_count :]
            tss = total(of_targets[t] * scale)
        found.append((rss, tss))
    return found
