"""The lasso, the elastic net, and least squares with coefficients that may not be negative.

These penalties act on the user's own terms, so the problem cannot be moved to a better basis. But
the triangle R of the normal equation has the same cross-products as the rows. So its p rows are
carried back to the plain terms, and `active_set` works on those. Wide data are taken as they are.

>>> from .penalty import Penalty
>>> from ..design.terms import linear_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0], [1.0, 0.0, 0.0, 1.0]], [[2.0, 4.0, 6.0, 8.0]], None, 4)
>>> rows = compressed_rows(data, linear_terms(2, True))
>>> fit = elastic_net(rows, Penalty([2.0, 2.0], [], False)).fit
>>> [round(c, 12) for c in fit.predictor.coefficients[0]]
[1.0, 1.6, 0.0]
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ...reference.errors import ConvergenceError, DataError
from ...reference.matrices import add_multiple
from ..core.algebra import centred, matrix_sum, squared_lengths, weighted_sum
from ..core.columns import apply_function, ranges, sampled_ranges
from ..core.elimination import MOST_UNKNOWNS
from ..core.kernels import watched
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import Basis, scaled_basis, shifted_basis
from ..design.coefficients import Fit, scaled_penalties
from ..design.loops import Precise, design
from ..design.moments import written_out
from ..design.terms import Terms
from ..linear.normal_equation import NormalEquation, fit_doubles, normal_equation
from ..linear.wide import is_wide
from .active_set import (
    TOLERANCES,
    LassoProblem,
    Minima,
    active_set,
    coordinate_descent,
    penalty,
    steepest_slope,
    worst_miss,
)
from .original_terms import (
    cancels,
    check_resolved,
    in_terms,
    original_columns,
    polished,
    sparse_predictor,
)
from .penalty import capped
from .wide_elastic_net import DualProblem, least_l2_strength

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .penalty import Penalty


#: Coordinate descent hands over once its moves are this share of y, or after so many sweeps.
NEAR_ENOUGH, MOST_SWEEPS = 1e-2, 10
#: What is left of a dependent column after regression on the others: this share of it, at most.
DEPENDENT = 1e-12
#: On wide data the L1 penalty comes down by this factor at a time, to keep the active set small.
APPROACH, MOST_STRENGTHS = 0.7, 50
#: An active set of this many columns, or of twice the rows, is as quick as `wide_net`.
QUICK_ACTIVE_SET = 250
#: A fit goes on while a coefficient misses its optimality condition by more than this.
MOST_MISS = 1e-10
#: The active set starts afresh so many times before it gives up.
MOST_RESTARTS = 3


class CompressedRows(Record):
    """Few rows whose RSS is that of the data, less `unexplained`, for any coefficients.

    Its columns are those of `plain_form`.
    """

    M: Matrix
    Y: Matrix
    unexplained: list[float]
    tolerances: Vector
    weight: float
    basis: Basis
    terms: Terms  # The model's. Those of the basis differ if they were written out.
    equation: NormalEquation | None  # Whose triangle this is, unless the data are wide.

    def ridged(self) -> bool:
        return bool(self.equation and self.equation.ridge)


def compressed_rows(data: Data, terms: Terms, ridge: Vector = ()) -> CompressedRows:
    """The triangle of tall data can take in an L2 penalty, as more rows. It is then `ridged`."""
    if not is_wide(data, terms):
        return rows_of_equation(normal_equation(data, terms, ridge), data.total_weight())
    plain, columns = written_out(data, terms)
    table = rows_as_given(plain, shifted_basis(columns, sampled_ranges(plain)[1]), terms)
    if fit_doubles(squared_lengths(table.M) + squared_lengths(table.Y), plain):
        return table
    return rows_as_given(plain, scaled_basis(columns, ranges(plain, 1)), terms)


def rows_as_given(data: Data, basis: Basis, terms: Terms) -> CompressedRows:
    Z, p = design(data, basis, True), terms.size
    noise = length_tolerances(Z[:p])
    return CompressedRows(
        Z[:p], Z[p:], [0.0] * len(data.Y), noise, data.total_weight(), basis, terms, None
    )


def rows_of_equation(equation: NormalEquation, weight: float) -> CompressedRows:
    elimination, basis = equation.elimination, equation.basis
    p = basis.terms.size
    M, Y = original_columns(elimination.triangle[:p], basis), elimination.triangle[p:]
    if not basis.terms.linear:
        check_resolved(equation, M, 1)
    unexplained = equation.unexplained()
    noise = [0.0] * p if all(elimination.pivots) else length_tolerances(M)
    return CompressedRows(M, Y, unexplained, noise, weight, basis, basis.terms, equation)


def length_tolerances(columns: Matrix) -> Vector:
    return weighted_sum([DEPENDENT], [apply_function("sqrt", squared_lengths(columns))])


def problem_of(table: CompressedRows, t: int, wanted: Penalty) -> LassoProblem:
    """For target t, with the penalty in the scale of the table."""
    basis, size = table.basis, table.terms.size
    y_scale, zeros = basis.targets()[t][1], [0.0] * size
    l1 = scaled_penalties(basis, wanted.l1, 1) if wanted.l1 else zeros
    l1 = l1 if y_scale == 1 else [x * y_scale for x in l1]
    l2 = scaled_penalties(basis, wanted.l2, 2) if wanted.l2 else zeros
    positive = [0.0] * table.terms.intercept + [float(wanted.positive)] * len(table.terms.products)
    return LassoProblem(
        table.M, table.Y[t], zeros, capped(l1), capped(l2), positive, table.tolerances
    )


def centred_target(problem: LassoProblem, intercept: bool) -> Vector:
    return centred(problem.y, problem.M[0]) if intercept else problem.y


def entry_strength(problem: LassoProblem, intercept: bool) -> float:
    """The multiple of the L1 penalty at which the first term enters."""
    noise = DEPENDENT * math.hypot(*problem.y)
    return steepest_slope(problem.M, centred_target(problem, intercept), problem.l1, noise)


def minima(
    problem: LassoProblem, l1: Vector, l2: Vector, start: Vector, rough_count: int = 0
) -> Minima:
    found = Minima(*active_set(problem, l1, l2, start, rough_count, *TOLERANCES))
    if math.isnan(sum(found.rss)):
        raise DataError(
            f"more than {MOST_UNKNOWNS:,} coefficients would not be zero, which is the limit: "
            "use a stronger L1 penalty, or fewer features"
        )
    return found


def wide_minima(
    problem: LassoProblem, l1: Vector, l2: Vector, start: Vector, rough_count: int, intercept: bool
) -> Minima:
    """The same for wide rows, on which an L2 penalty can keep very many terms.

    The active set goes on until it is too large for speed, which it shows by an RSS of NaN. From
    there `wide_net` takes over, for as long as the L2 penalty is strong enough for it.
    """
    most = max(2 * len(problem.y), QUICK_ACTIVE_SET)
    if not any(problem.l2) or most > MOST_UNKNOWNS:
        return minima(problem, l1, l2, start, rough_count)
    found = Minima(*active_set(problem, l1, l2, start, rough_count, *TOLERANCES.replace(most=most)))
    if not math.isnan(sum(found.rss)):
        return found
    C = list(found.C[: list(map(math.isnan, found.rss)).index(True)])
    c, least = C[-1] if C else start, least_l2_strength(problem, intercept)
    for k in watched(range(len(C), len(l1))):
        dual = DualProblem(problem, l1[k], l2[k], intercept).minimum(c) if l2[k] > least else None
        if dual is None:
            C += minima(problem, l1[k:], l2[k:], c, max(rough_count - k, 0)).C
            break
        C.append(c := dual)
    fitted = [weighted_sum(c, problem.M) for c in C]
    return Minima(C, fitted, squared_lengths(matrix_sum(fitted, -1.0, [problem.y] * len(C))))


def checked(problem: LassoProblem, found: Minima) -> Minima:
    """These minima, if the last meets the conditions of every column; else one that does."""
    rows = len(problem.y)
    scales = [math.hypot(*problem.y) / math.sqrt(rows)] * rows
    for _ in range(MOST_RESTARTS):
        residuals = add_multiple(problem.y, -1, found.fitted[-1])
        if worst_miss(problem, found.C[-1], residuals, scales, 0.0) <= MOST_MISS:
            return found
        found = minima(problem, [1.0], [1.0], found.C[-1])
    raise ConvergenceError(
        "the terms are so alike that floating point cannot find the optimum: use a stronger "
        "penalty, or fewer terms"
    )


def minimum(table: CompressedRows, problem: LassoProblem) -> tuple[Minima, list[float]]:
    """The minimum, as the last of several; and the objective after each sweep and at the end."""
    strengths, zeros, intercept = [1.0], [0.0] * len(problem.M), table.terms.intercept
    if table.equation:
        negligible = NEAR_ENOUGH * math.hypot(*problem.y)
        start, objectives = coordinate_descent(problem, 1.0, 1.0, negligible, MOST_SWEEPS)
        found = minima(problem, strengths, [1.0], start)
    else:
        entry, objectives = entry_strength(problem, intercept), []
        while strengths[0] / APPROACH < entry and len(strengths) < MOST_STRENGTHS:
            strengths.insert(0, strengths[0] / APPROACH)
        count = len(strengths)
        found = wide_minima(problem, strengths, [1.0] * count, zeros, count - 1, intercept)
    found = checked(problem, found)
    return found, [*objectives, found.rss[-1] / 2 + penalty(found.C[-1], problem.l1, problem.l2)]


class Penalised(Record):
    """A fit; and for each target, in its own units and for each unit of weight:"""

    fit: Fit
    histories: list[list[float]]  # Of RSS/2 plus the penalty.
    residuals: list[float]  # The root of their mean square.
    spreads: list[float]  # The same of y, about its mean if there is an intercept.


def elastic_net(table: CompressedRows, wanted: Penalty) -> Penalised:
    C, found_for, histories, residuals, spreads = [], [], [], [], []
    equation, p, weight = table.equation, table.terms.size, table.weight
    for t, (_, scale) in enumerate(watched(table.basis.targets(), 0.9)):
        problem, unexplained = problem_of(table, t, wanted), table.unexplained[t]
        l2_in_triangle = problem.l2
        problem = problem.replace(l2=[0.0] * p) if table.ridged() else problem
        found, objectives = minimum(table, problem)
        C.append(list(found.C[-1]))
        rss = found.rss[-1] + unexplained
        if table.ridged():
            rss = max(rss - dot(l2_in_triangle, multiply(C[t], C[t])), 0.0)
        if equation:
            tss = equation.total_squares[t]
        else:
            tss = squared_lengths([centred_target(problem, table.terms.intercept)])[0]
        histories.append([(x + unexplained / 2) / weight / scale / scale for x in objectives])
        residuals.append(math.sqrt(rss / weight) / scale)
        spreads.append(math.sqrt(tss / weight) / scale)
        found_for.append((problem, found.fitted[-1]))
    u = None
    lengths = equation.lengths if equation else []
    if equation and any(cancels(table.basis, lengths, c, y) for c, y in zip(C, lengths[p:])):
        pairs = [
            polished(equation, problem.y, problem.l1, c, fitted)
            for c, (problem, fitted) in zip(C, found_for)
        ]
        C, u = [c for c, _ in pairs], Precise.of([u for _, u in pairs])
    f = in_terms(sparse_predictor(table.basis, C, u), table.terms)
    return Penalised(Fit(f, len(table.terms.products), []), histories, residuals, spreads)
