"""Quantile regression: `reference.quantiles` chooses the rows, and the fit through them is exact.

The simplex method starts from least squares. It works in doubles, on values of y that it has moved
by a trifle. So the fit through its rows is solved again, in double-double, in which each number is
high + low and has 32 digits. If that leaves some row on another side than the method thought, it
goes on from there.

A function marked `@kernel` has a twin in C.

>>> from ..core.records import Data
>>> from ..design.terms import linear_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0, 5.0]], [[3.0, 5.0, 70.0, 9.0, 11.0]], None, 5)
>>> quantile_fit(data, linear_terms(1, True), 0.5).fit.predictor.coefficients
[[1.0, 2.0]]
"""

from __future__ import annotations

import math

from ...reference.quantiles import JITTER, Vertex, going_in_circles
from ..core.algebra import scaled_rows
from ..core.columns import least_or_nan, ones, select
from ..core.kernels import kernel, with_progress
from ..core.records import FEW_ULPS, DesignRows, Record
from ..design.coefficients import scaled_residuals
from ..design.loops import DoubleDouble, design_times, precise_design
from ..design.replacements import before_replacements
from ..linear.least_norm import fit_of
from ..linear.refinement import solve_exact_rows
from .columns import equation_of, for_every_term, independent, sampled_deviation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..core.records import Data, Matrix, Vector
    from ..design.coefficients import Fit
    from ..design.terms import Terms
    from ..linear.normal_equation import NormalEquation

#: Each round starts with residuals that are some 1e-11 of the last ones, so few are ever needed.
MOST_ROUNDS = 4
#: The fit through the moved rows may lie this many times further off than they were moved.
MOST_AMPLIFICATION = 10


class QuantileFit(Record):
    fit: Fit
    equation: NormalEquation  # That of least squares. Its basis may have scaled y.
    residuals: Vector  # In the units of that basis.
    rounding: float  # A residual below this is 0.


@kernel
def lowest_vertex(
    Q: Matrix, y: Vector, w: Vector, tau: float, size: float
) -> tuple[Sequence[int], Vector]:
    """The rows that the best fit of the orthonormal Q passes through, and each row's side of it."""
    vertex = Vertex(Q, y, w, tau, size).lowest(lambda steps: with_progress(steps, 0.9, 5 * len(Q)))
    return vertex.rows, vertex.sides


def quantile_fit(data: Data, terms: Terms, tau: float) -> QuantileFit:
    equation = equation_of(data, terms)
    basis, w = equation.basis, data.w or ones(data.n)
    Q = design_times(data.without_targets(), basis, equation.elimination.root)
    (residuals,) = scaled_residuals(data, basis, DoubleDouble.of(equation.elimination.solutions))
    size_of_y = sampled_deviation(data.Y[0]) * basis.scale[-1]
    for _ in range(MOST_ROUNDS):
        size = min(sampled_deviation(residuals), size_of_y)
        rows, sides = lowest_vertex(Q, residuals, w, tau, size or 1.0)
        u = through(select(data, sorted(rows)), equation)
        (residuals,) = scaled_residuals(data, basis, u)
        rounding = MOST_AMPLIFICATION * JITTER * size + FEW_ULPS * size_of_y
        if least_or_nan(scaled_rows([residuals], sides)[0]) >= -rounding:
            fit = fit_of(equation, u, most_change=JITTER)  # It must not leave its rows.
            return QuantileFit(fit, equation, residuals, rounding)
    raise going_in_circles()


def through(rows: Data, equation: NormalEquation) -> DoubleDouble:
    """The coefficients in the equation's basis of the fit through these rows."""
    high, low = precise_design(rows, equation.basis)
    # Beside a huge outlier, the squares of these y could underflow. So they get their own unit.
    unit = 2.0 ** max(math.frexp(max(map(abs, high[-1])))[1], -1000)
    y, y_low = ([x / unit for x in part[-1]] for part in (high, low))
    X, lows = independent(high, equation), [*independent(low, equation), y_low]
    solution = solve_exact_rows(DesignRows(X=X, Y=[y], w=None, n=rows.n, low=lows))
    u = before_replacements(solution.equation.basis, solution.u)
    return DoubleDouble(*([for_every_term([unit * x for x in part[0]], equation)] for part in u))
