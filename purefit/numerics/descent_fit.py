"""Least squares and ridge by gradient descent, scaled automatically or by the user's factors.

A small step does not show that the optimum is near: in a flat valley every step is small. So
unless `eps` asks for that rule, descent goes on until it is within `tol` of the optimum, which a
direct solve supplies as the yardstick. The result is always the iterate that descent reached.

>>> from .terms import plain_terms
>>> data = Data([[800.0, 1200.0, 2600.0]], [[150.0, 210.0, 420.0]], None, 3)
>>> fit = scaled_inside(data, plain_terms(1, True), 0.0, Settings(None, 1e-9, None, 1000)).fit
>>> [round(c, 9) for c in fit.function.coefficients[0]]
[30.0, 0.15]
"""

from __future__ import annotations

import math

from ..reference.errors import ConvergenceError
from .columns import finite_ranges, transpose
from .coordinates import for_descent
from .descent import Run, Slope, back_off, eigenvalue_bound, hoisted, minimise, over_rows
from .design import as_it_is, cross_products, design_columns, weighted_sum
from .equation import exact_equation
from .exact import ONE, inner, quotient
from .gauss_jordan import WELL_CONDITIONED, gauss_jordan, inflation
from .kernels import watched
from .least_squares import least_squares
from .linear import Fit, Linear
from .moments import check_size
from .records import Data, Record, Vector
from .terms import Basis, Terms, plain_terms, target_units, unit_basis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

#: Descent takes about 25 steps per unit of condition number to gain 11 digits.
PATIENCE = 1000.0


class Settings(Record):
    rate: float | None  # None: a safe one.
    tol: float
    eps: float | None  # None: stop by `tol`.
    max_iter: int


class Descended(Record):
    fit: Fit  # Its rank is -1 where descent cannot tell.
    runs: list[Run]  # One for each target, with the loss in the user's units.


def run(
    slope: Slope,
    settings: Settings,
    bound: Callable[[], float],
    optimum: Callable[[], Vector],
    function: Callable[[Vector], Linear] | None,
    unique: Callable[[Vector], Vector] = list,
) -> Run:
    """Descend as the settings say. `function` gives θ in the user's units, if they differ,
    and `unique` picks one of several θ that are equally good.

    With the rate n / L, where L is a `bound` on the curvature, no step can raise the loss.
    """
    rates = [slope.n / (bound() or 1.0)] if settings.rate is None else back_off(settings.rate)
    if settings.eps is not None:
        return minimise(slope, rates, settings.max_iter, settings.eps, None)

    def coefficients(theta: Vector) -> Vector:
        return function(theta).coefficients[0] if function else theta

    best = optimum()
    # Standardised, an optimum below 1e-6 is zero, which has no relative distance.
    wanted, reach = coefficients(best), settings.tol * max(math.hypot(*best), 1e-6 * bool(function))

    def arrived(theta: Vector) -> bool:
        """Within tol as a whole, and in each coefficient if four more digits achieve that."""
        distance = math.dist(unique(theta), best)
        if not 1e-4 * reach < distance <= reach:
            return distance <= reach
        return all(abs(c - w) <= settings.tol * abs(w) for c, w in zip(coefficients(theta), wanted))

    return minimise(slope, rates, settings.max_iter, 0.0, arrived)


def in_units(done: Run, scale: float) -> Run:
    """The run with its loss for the target before it was multiplied by `scale`."""
    return done.replace(history=[(step, loss / scale / scale) for step, loss in done.history])


def scaled_inside(data: Data, terms: Terms, alpha: float, settings: Settings) -> Descended:
    equation = exact_equation(data, terms, alpha)
    S, axes = equation.S, for_descent(equation, PATIENCE)
    A, n, units = axes.of(equation.A), S[0][0] / ONE, target_units(axes.basis)
    zeros = [0.0] * len(A)

    def descend_to(t: int) -> tuple[list[float], Run]:
        """Standardise the target too. Its mean is then the coefficient of the constant."""
        y = S[len(equation.A) + t]
        mean = y[0] * ONE // S[0][0] * terms.intercept
        side = [c - mean * a // ONE for c, a in zip(equation.sides[t], equation.A[0])]
        square = max(y[len(equation.A) + t] - mean * y[0] // ONE, 0) / ONE
        sd = math.sqrt(square / n) or 1.0
        c = [quotient(inner(r, side), axes.one * ONE) / sd for r in axes.directions]

        def restored(theta: Vector) -> list[float]:
            return [theta[0] * sd + mean / ONE, *(k * sd for k in theta[1:])]

        done = run(
            hoisted(A, c, square / sd / sd, zeros, n),
            settings,
            lambda: eigenvalue_bound(A),
            lambda: weighted_sum(c, gauss_jordan(A, zeros, 0.0).inverse),
            lambda theta: axes.function([restored(theta)], [units[t]]),
        )
        return restored(done.theta), in_units(done, units[t][1] / sd)

    thetas, runs = zip(*map(descend_to, watched(range(len(data.Y)), 1.0)))
    fit = Fit(axes.function(thetas, units), equation.rank, equation.tangled())
    return Descended(fit, list(runs))


def scaled_by(
    data: Data, terms: Terms, alpha: float, factors: list[float], settings: Settings
) -> Descended:
    """The classic procedure. `factors` multiply the constant, each term, and the target."""
    finite_ranges(data)
    p, first = len(terms.products) + 1, 0 if terms.intercept else 1
    basis, ridge = unit_basis(terms, 1), [0.0, *[alpha] * (p - 1)][first:]
    C, runs, rank = [], [], -1
    for t in watched(range(len(data.Y)), 1.0):
        problem = Scaled(data.replace(Y=data.Y[t : t + 1]), basis, factors, ridge)
        done = run(problem.slope, settings, problem.bound, problem.optimum, None)
        C.append([0.0] * first + [k * f / factors[p] for k, f in zip(done.theta, factors[first:])])
        runs.append(in_units(done, factors[p]))
    A = problem.slope.A
    if alpha or (A and inflation(gauss_jordan(A, ridge, 0.0)) <= WELL_CONDITIONED):
        rank = p - 1
    return Descended(Fit(Linear(basis, C, [], C), rank, []), runs)


class Scaled:
    """The terms and one target as they are, times their factors."""

    def __init__(self, data: Data, basis: Basis, factors: list[float], ridge: list[float]) -> None:
        self.data, self.basis, self.factors, self.ridge = data, basis, factors, ridge
        self.first = 0 if basis.terms.intercept else 1
        if len(ridge) > data.n:
            self.slope = over_rows(self.columns(), ridge)
            return
        check_size(len(ridge))
        S = cross_products(data, basis)
        scaled = [[s * f * g for s, g in zip(row, factors)] for row, f in zip(S, factors)]
        *A, y = [row[self.first :] for row in scaled[self.first :]]
        if not math.isfinite(sum(map(sum, [*A, y]))):
            raise ConvergenceError('the squares of the scaled data overflow: use scale="auto"')
        self.slope = hoisted([row[:-1] for row in A], y[:-1], y[-1], ridge, S[0][0])

    def columns(self) -> Data:
        raw = Data(design_columns(self.data, self.basis), [], None, self.data.n)
        Z = design_columns(raw, as_it_is(raw).replace(scale=self.factors))
        return self.data.replace(X=Z[1 + self.first : -1], Y=Z[-1:])

    def bound(self) -> float:
        if self.slope.A:
            return eigenvalue_bound(self.slope.A) + max(self.ridge)
        rows = Data(transpose(self.slope.X), [], None, len(self.ridge))
        K = cross_products(rows, as_it_is(rows))  # XXᵀ has the eigenvalues of XᵀX.
        return eigenvalue_bound([row[1:] for row in K[1:]]) * max(self.slope.w) + max(self.ridge)

    def optimum(self) -> Vector:
        data, m, alpha = self.columns(), len(self.ridge), self.ridge[-1]
        if self.ridge[0] == alpha:  # All are penalised alike, or none: the least norm of all.
            return least_squares(data, plain_terms(m, False), alpha)[0].function.coefficients[0][1:]
        fit, _ = least_squares(data.replace(X=data.X[1:]), plain_terms(m - 1, True), alpha)
        intercept, *others = fit.function.coefficients[0]
        return [intercept / self.factors[0], *others]
