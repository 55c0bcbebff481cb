"""Least squares and ridge by gradient descent, standardised or scaled by the user's factors.

Each target y is fitted alone, to minimise Σ wᵢ·(yᵢ - fittedᵢ)² + alpha·Σ cⱼ², where c holds the
coefficients but the intercept. Descent moves θ, the coefficients of the rescaled columns. Only with
the user's own factors is the penalty on θ. Descent stops within the distance `tol` of the
optimum, or else once its steps are below `eps`.

The gradient depends on the rows only through their cross-products. So descent runs on the p rows
of their Cholesky factor R, where p is the number of columns, in place of all the rows of the data:
the same steps, each in a fraction of the time. What those rows leave out of the sum of squares is a
constant, called `unexplained`. The columns are the intercept's, if any, and then the terms',
which are `products` of features. R has each of them, and each target, shifted and scaled.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.

>>> from ..design.terms import linear_terms
>>> data = Data(X=[[800.0, 1200.0, 2600.0]], Y=[[150.0, 210.0, 420.0]], w=None, n=3)
>>> settings = DescentSettings(rate=None, tol=1e-9, eps=None, max_iter=1000)
>>> fit = standardised(data, linear_terms(1, intercept=True), 0.0, settings).fit
>>> [round(c, 9) for c in fit.predictor.coefficients[0]]
[30.0, 0.15]
"""

from __future__ import annotations

import math

from ...reference.errors import ConvergenceError
from ..core.algebra import product, scaled_columns, squared_lengths, weighted_sum
from ..core.kernels import with_progress
from ..core.records import Data, Record
from ..design.basis import unscaled_basis
from ..design.coefficients import Fit, Predictor
from ..design.loops import DoubleDouble
from ..linear.least_norm import fit_of
from ..linear.normal_equation import normal_equation
from ..linear.wide import dual_problem, is_wide
from .original_rows import original_rows
from .run import DescentSettings, Run, minimise
from .squared_loss import PenalisedDesign, SquaredLoss
from .standardising import standardising

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Floats
    from ..design.terms import Terms


class Descended(Record):
    """A least-squares fit, and how gradient descent got there."""

    fit: Fit
    runs: list[Run]  # One for each target, with the loss in the user's units.
    decorrelated: bool  # Whether the columns were mixed, as well as centred and scaled.


def standardised(data: Data, terms: Terms, alpha: float, settings: DescentSettings) -> Descended:
    """The default fit: descend on standardised columns and targets, with the penalty still on c.

    With more terms than rows, c lies in the span of the rows. The dual problem is the same fit in
    an orthonormal basis of that span. It is used unless its answer loses digits on the way back.
    """
    if is_wide(data, terms):
        dual = dual_problem(data, terms)
        narrow = on_standardised_columns(dual.data, dual.terms, alpha, settings)
        if dual.keeps_digits(narrow.fit):
            fit = dual.widened(narrow.fit, penalised=alpha > 0)
            return Descended(fit, narrow.runs, decorrelated=True)
    return on_standardised_columns(data, terms, alpha, settings)


def on_standardised_columns(
    data: Data, terms: Terms, alpha: float, settings: DescentSettings
) -> Descended:
    """Descend on the columns R·B, whose coefficients θ give B·θ as those of R.

    The matrix B centres and scales the columns, and decorrelates them if need be.
    """
    p = terms.column_count
    n = data.total_weight()
    ridge = [alpha] * terms.slope_count if alpha else []
    equation = normal_equation(data, terms, ridge)
    R = equation.elimination.triangle  # Its p columns, and then one for each target.
    B, decorrelated = standardising(equation, n)
    # R already holds the penalty. The `rank` is there to notice a curvature that is lost in
    # rounding, and these columns have none such.
    design = PenalisedDesign(product(R[:p], B), ridge=[0.0] * len(B), n=n, rank=0)

    solutions, runs = [], []
    y_factors = [scale for _, scale in equation.basis.targets()]
    for target, y_factor in enumerate(with_progress(y_factors, share_of_work=1.0)):
        sd = math.sqrt(equation.total_squares[target] / n) or 1.0
        y = [value / sd for value in R[p + target]]
        if terms.intercept:
            y[0] = 0.0  # The first row of R holds the means, so this centres the target.
        unexplained = equation.unexplained()[target] / sd / sd
        run = minimise(SquaredLoss(design, y, unexplained), settings)

        solution = [sd * value for value in weighted_sum(run.theta, B)]
        if terms.intercept:
            solution[0] += R[p + target][0] / R[0][0]  # The mean of the target.
        solutions.append(solution)
        runs.append(in_users_units(run, y_factor / sd))
    return Descended(fit_of(equation, DoubleDouble.of(solutions)), runs, decorrelated)


def scaled_by(
    data: Data, terms: Terms, alpha: float, factors: list[float], settings: DescentSettings
) -> Descended:
    """The classic procedure: descend on the user's own columns, with the penalty on θ.

    `factors` multiply the constant, each term, and the target. The constant has one even if the
    model has no intercept.
    """
    p = terms.column_count
    constant_factor, *term_factors, y_factor = factors
    column_factors = term_factors
    ridge = [alpha] * len(term_factors)
    if terms.intercept:
        column_factors = [constant_factor, *term_factors]
        ridge = [0.0, *ridge]

    rows = original_rows(data, terms)  # Those of R, with its shifts and scales undone.
    columns = scaled_columns(rows.columns, column_factors + [y_factor] * len(data.Y))
    if not math.isfinite(sum(squared_lengths(columns))):
        raise ConvergenceError('the squares of the scaled data overflow: use scale="auto"')
    rank = p if alpha else rows.rank_only_fit.parameter_count  # A penalty leaves no direction flat.
    design = PenalisedDesign(columns[:p], ridge, data.total_weight(), rank)

    solutions, runs = [], []
    for target in with_progress(range(len(data.Y)), share_of_work=1.0):
        unexplained = rows.unexplained[target] * y_factor * y_factor
        # The user's units may make θ tiny, so `tol` is a share of ‖θ‖ however small that is.
        problem = SquaredLoss(design, columns[p + target], unexplained, least_size=0.0)
        run = minimise(problem, settings)
        solutions.append([x * factor / y_factor for x, factor in zip(run.theta, column_factors)])
        runs.append(in_users_units(run, y_factor))

    predictor = predictor_of(terms, solutions)
    if alpha:
        fit = Fit(predictor, rank=terms.slope_count, unidentified=[])
    else:
        fit = rows.rank_only_fit.replace(predictor=predictor)
    return Descended(fit, runs, decorrelated=False)


def predictor_of(terms: Terms, solutions: Floats) -> Predictor:
    """The fitted function with these coefficients of the user's own columns, for each target."""
    with_intercept = solutions if terms.intercept else [[0.0, *c] for c in solutions]
    return Predictor(basis=unscaled_basis(terms), b=solutions, low=[], coefficients=with_intercept)


def in_users_units(run: Run, y_factor: float) -> Run:
    """The run with the losses of the target as it was before it was multiplied by `y_factor`."""
    history = [(steps, loss / y_factor / y_factor) for steps, loss in run.history]
    return run.replace(history=history)
