"""The lasso, the elastic net, and least squares with coefficients that may not be negative.

These penalties act on the user's own terms, so the problem cannot be moved to a better basis. But
the triangle R of the normal equation has the same cross-products as the rows. So its p rows are
carried back to the plain terms, and `active_set` works on those. Wide data are taken as they are.

>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0], [1.0, 0.0, 0.0, 1.0]], [[2.0, 4.0, 6.0, 8.0]], None, 4)
>>> fit = elastic_net(short_table(data, plain_terms(2, True)), Penalty([2.0, 2.0], [], False)).fit
>>> [round(c, 12) for c in fit.predictor.coefficients[0]]
[1.0, 1.6, 0.0]
"""

from __future__ import annotations

import math
from operator import mul

from ..reference.errors import DataError
from .active_set import TOLERANCES, Minima, Problem, active_set, coordinate_descent, penalty
from .algebra import as_rows, dots, product, squared_lengths, weighted_sum
from .basis import (
    Basis,
    after_replacements,
    exponents,
    identity_basis,
    inverse_replacements,
    plain_in_shifted,
    scaled_basis,
    unit_basis,
)
from .coefficients import (
    CANCELLATION,
    Fit,
    Predictor,
    coefficient_rows,
    expansion_matrix,
    gross_coefficients,
    predictor,
    scaled_penalties,
    unshifted,
)
from .columns import ranges, transpose
from .design import Precise, design, precise_combine
from .double_length import ldexp
from .elimination import MOST_UNKNOWNS, Elimination
from .kernels import watched
from .least_squares import residuals_of
from .moments import as_plain
from .normal_equation import Equation, normal_equation
from .records import Data, DesignRows, Matrix, Record, Vector
from .terms import Expansion, Terms
from .wide import is_wide

#: Coordinate descent hands over once its moves are this share of y, or after so many sweeps.
NEAR_ENOUGH, MOST_SWEEPS = 1e-3, 20
#: What is left of a dependent column after regression on the others: this share of it, at most.
DEPENDENT = 1e-12
#: On wide data the L1 penalty comes down by this factor at a time, to keep the active set small.
APPROACH = 0.7


class Penalty(Record):
    """Σ l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2, on the user's coefficients. A part that is absent is empty."""

    l1: Vector
    l2: Vector
    positive: bool

    def times(self, strength: float) -> Penalty:
        l1, l2 = ([min(strength * x, 1e300) for x in part] for part in (self.l1, self.l2))
        return self.replace(l1=l1, l2=l2)


class ShortTable(Record):
    """Few rows whose RSS is that of the data, less `left_over`, for any coefficients.

    Its columns are the constant and the plain terms, scaled, and less their values at the shift.
    """

    M: Matrix
    Y: Matrix
    left_over: list[float]
    noise: list[float]
    weight: float
    basis: Basis
    terms: Terms  # The model's. Those of the basis differ if they were written out.
    equation: Equation | None  # Whose triangle this is, unless the data are wide.

    def ridged(self) -> bool:
        return bool(self.equation and self.equation.ridge)


def short_table(data: Data, terms: Terms, ridge: Vector = ()) -> ShortTable:
    """The triangle of tall data can take in an L2 penalty, as more rows. It is then `ridged`."""
    if not is_wide(data, terms):
        return triangle_table(normal_equation(data, terms, ridge), data.total())
    plain, columns = as_plain(data, terms)
    return rows_table(plain, scaled_basis(columns, ranges(plain, 1)), terms)


def rows_table(data: Data, basis: Basis, terms: Terms) -> ShortTable:
    Z, p = design(data, basis, True), terms.size
    noise = dependence_noise(Z[:p])
    return ShortTable(Z[:p], Z[p:], [0.0] * len(data.Y), noise, data.total(), basis, terms, None)


def triangle_table(equation: Equation, weight: float) -> ShortTable:
    done, basis, lengths = equation.elimination, equation.basis, equation.lengths
    p = basis.terms.size
    M, Y = plain_columns(done.triangle[:p], basis), done.triangle[p:]
    left_over = [max(y * y - part, 0.0) for y, part in zip(lengths[p:], done.explained)]
    noise = [0.0 if all(done.pivots) else DEPENDENT * length for length in lengths[:p]]
    return ShortTable(M, Y, left_over, noise, weight, basis, basis.terms, equation)


def dependence_noise(columns: Matrix) -> list[float]:
    return [DEPENDENT * math.sqrt(square) for square in squared_lengths(columns)]


def without_constant(basis: Basis) -> Expansion:
    """What each plain term holds of the shifted ones. The intercept takes up the constant."""
    if basis.terms.plain:
        return []
    return [entry for entry in plain_in_shifted(basis) if entry[0] >= basis.terms.intercept]


def unreplaced_columns(columns: Matrix, basis: Basis) -> Matrix:
    """From rows in a basis to the same rows in its shifted terms."""
    if not basis.replacements:
        return columns
    undone = basis.replace(replacements=inverse_replacements(basis.replacements))
    return design(as_rows(columns), undone, False)


def plain_columns(columns: Matrix, basis: Basis) -> Matrix:
    """And on to the plain terms."""
    shifted = unreplaced_columns(columns, basis)
    if basis.terms.plain:
        return shifted
    return product(shifted, expansion_matrix(basis.terms.size, without_constant(basis)).high)


def shifted_coefficients(c: Vector, expansion: Expansion) -> list[float]:
    b = list(c)
    for j, k, (t, _) in expansion:
        b[j] += t * c[k]
    return b


def coefficients_that_fit(done: Elimination, guess: Vector, fitted: Vector) -> Vector:
    """The u with R·u = `fitted`. Where that leaves it open, it is as in the `guess`."""
    if all(done.pivots):
        return weighted_sum(fitted, done.root)
    u = [0.0 if pivot else value for value, pivot in zip(guess, done.pivots)]
    rest = [a - b for a, b in zip(fitted, weighted_sum(u, done.triangle[: len(u)]))]
    rest = [value if pivot else 0.0 for value, pivot in zip(rest, done.pivots)]
    return [a + b for a, b in zip(u, weighted_sum(rest, done.root))]


def sparse_predictor(basis: Basis, C: Matrix, exact: Precise | None) -> Predictor:
    """The function with these coefficients of a short table's columns, zeros and all.

    If they cancel too far to predict with, `exact` gives the same function in the basis.
    """
    if exact:
        b = unshifted(basis, exact)[0]
    else:
        b = Precise.of([shifted_coefficients(c, without_constant(basis)) for c in C])
    if basis.terms.intercept:  # b₀ is the fit at the shift, and the intercept that at 0.
        at_shift = [(k, t) for j, k, (t, _) in plain_in_shifted(basis) if j == 0]
        C = [
            [math.fsum([own[0], *(-t * c[k] for k, t in at_shift)]), *c[1:]]
            for own, c in zip(b.high, C)
        ]
    return predictor(basis, b, Precise.of(C), exact is not None)


def cancels(basis: Basis, lengths: Vector, c: Vector, size: float) -> bool:
    gross = gross_coefficients(without_constant(basis), c)
    return sum(map(mul, gross, lengths)) > CANCELLATION * size


def problem_of(table: ShortTable, t: int, wanted: Penalty) -> Problem:
    """For target t, with the penalty in the scale of the table."""
    basis, size = table.basis, table.terms.size
    e, zeros = exponents(basis)[size + t], [0.0] * size
    l1 = [ldexp(x, e) for x in scaled_penalties(basis, wanted.l1, 1)] if wanted.l1 else zeros
    l2 = scaled_penalties(basis, wanted.l2, 2) if wanted.l2 else zeros
    positive = [0.0] * table.terms.intercept + [float(wanted.positive)] * len(table.terms.products)
    l1, l2 = ([min(x, 1e250) for x in part] if max(part) > 1e250 else part for part in (l1, l2))
    return Problem(table.M, table.Y[t], l1, l2, positive, table.noise)


def centred_target(problem: Problem, intercept: bool) -> Vector:
    if not intercept:
        return problem.y
    pair = [problem.y, list(problem.M[0])]
    along, square = dots(pair, pair[1])
    return weighted_sum([1.0, -along / square], pair)


def entry_strength(problem: Problem, intercept: bool, divisors: Vector) -> float:
    """The greatest slope of a term at c = 0, over its divisor. For l1: where the first enters."""
    y = centred_target(problem, intercept)
    noise = DEPENDENT**2 * squared_lengths([problem.y])[0]
    slopes = zip(dots(problem.M, y), squared_lengths(problem.M), divisors)
    return max([abs(g) / d for g, square, d in slopes if d and g * g > noise * square], default=0.0)


def minima(problem: Problem, l1: Vector, l2: Vector, start: Vector) -> Minima:
    found = Minima(*active_set(problem, l1, l2, start, *TOLERANCES))
    if math.isnan(found.rss[-1]):
        raise DataError(
            f"more than {MOST_UNKNOWNS:,} coefficients would not be zero, which is the limit: "
            "use a stronger L1 penalty, or fewer features"
        )
    return found


def minimum(table: ShortTable, problem: Problem) -> tuple[Minima, list[float]]:
    """The minimum, as the last of several; and the objective after each sweep and at the end."""
    strengths, near = [1.0], NEAR_ENOUGH * math.sqrt(squared_lengths([problem.y])[0])
    if table.equation is None:
        entry = entry_strength(problem, table.terms.intercept, problem.l1)
        while strengths[0] / APPROACH < entry and len(strengths) < 50:
            strengths.insert(0, strengths[0] / APPROACH)
    start, objectives = coordinate_descent(problem, strengths[0], 1.0, near, MOST_SWEEPS)
    found = minima(problem, strengths, [1.0] * len(strengths), start)
    last = found.rss[-1] / 2 + penalty(found.C[-1], problem.l1, problem.l2)
    return found, [*objectives, last] if len(strengths) == 1 else [last]


class Penalised(Record):
    """A fit; and for each target, in its own units and for each unit of weight:"""

    fit: Fit
    histories: list[list[float]]  # Of RSS/2 plus the penalty.
    residuals: list[float]  # The root of their mean square.
    spreads: list[float]  # The same of y, about its mean if there is an intercept.


def elastic_net(table: ShortTable, wanted: Penalty) -> Penalised:
    C, found_for, histories, residuals, spreads = [], [], [], [], []
    equation, p, weight = table.equation, table.terms.size, table.weight
    for t, (_, scale) in enumerate(watched(table.basis.targets(), 0.9)):
        problem, left_over = problem_of(table, t, wanted), table.left_over[t]
        in_rows = problem.l2 if table.ridged() else [0.0] * p
        problem = problem.replace(l2=[0.0] * p) if table.ridged() else problem
        found, objectives = minimum(table, problem)
        C.append(list(found.C[-1]))
        rss = max(found.rss[-1] + left_over - 2 * penalty(C[t], [0.0] * p, in_rows), 0.0)
        tss = squared_lengths([centred_target(problem, table.terms.intercept)])[0] + left_over
        histories.append([(x + left_over / 2) / weight / scale / scale for x in objectives])
        residuals.append(math.sqrt(rss / weight) / scale)
        spreads.append(math.sqrt(tss / weight) / scale)
        found_for.append((problem, found.fitted[-1]))
    u = None
    lengths = equation.lengths if equation else []
    if equation and any(cancels(table.basis, lengths, c, y) for c, y in zip(C, lengths[p:])):
        pairs = [
            polished(equation, problem, c, fitted) for c, (problem, fitted) in zip(C, found_for)
        ]
        C, u = [c for c, _ in pairs], Precise.of([u for _, u in pairs])
    f = in_terms(sparse_predictor(table.basis, C, u), table.terms)
    return Penalised(Fit(f, len(table.terms.products), []), histories, residuals, spreads)


def polished(
    equation: Equation, problem: Problem, c: Vector, fitted: Vector
) -> tuple[list[float], Vector]:
    """c and u, where the terms cancel so far that the rounding of M shows in them.

    In the orthonormal coordinates v = R·u, each cⱼ is a product gⱼ·v. With the signs s known, the
    minimum is what is left of y - Σ l1ⱼ·sⱼ·gⱼ after regression on the gⱼ of the zero coefficients.
    """
    basis, done, first = equation.basis, equation.elimination, equation.basis.terms.intercept
    u = coefficients_that_fit(done, in_basis(basis, c), fitted)
    if not all(done.pivots):
        return list(c), u
    G = Precise(
        *map(transpose, precise_combine(coefficient_rows(basis), basis, Precise(done.root, [])))
    )
    shares = [-math.copysign(l1, c_j) if c_j else 0.0 for l1, c_j in zip(problem.l1, c)]
    rows = DesignRows([*G.high, problem.y], [], None, len(c), G.low)
    v = precise_combine(rows, identity_basis(len(c) + 1), Precise([[*shares, 1.0]], []))
    if zeros := [j for j in range(first, len(c)) if not c[j]]:
        X, low = [G.high[j] for j in zeros], [G.low[j] for j in zeros]
        v = residuals_of(DesignRows(X, v.high, None, len(c), [*low, *v.low]))
    better = weighted_sum(v.high[0], done.root)
    (values,) = unshifted(basis, Precise.of([better]))[1].high
    new = [c[0]] * first + [value if c_j else 0.0 for value, c_j in zip(values, c)][first:]
    # That is a correction of the last digits, unless even double length has too few.
    if all(abs(a - b) <= abs(b) / 10 for a, b in zip(new, c)):
        return new, better
    return list(c), u


def in_basis(basis: Basis, c: Vector) -> list[float]:
    """The coefficients u for those of a short table's columns. They may suffer cancellation."""
    return after_replacements(shifted_coefficients(c, without_constant(basis)), basis.replacements)


def in_terms(f: Predictor, terms: Terms) -> Predictor:
    """A function of terms that were written out as columns, as a function of the features."""
    if f.basis.terms.plain == terms.plain:
        return f
    b = [c[not terms.intercept :] for c in f.coefficients]
    return Predictor(unit_basis(terms), b, [], f.coefficients)
