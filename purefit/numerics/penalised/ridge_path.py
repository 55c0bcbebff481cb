"""Ridge's path, scored by exact leave-one-out.

Let the centred terms have the singular values σₖ and the left singular vectors uₖ. Ridge takes the
share fₖ = alpha / (σₖ² + alpha) off the least-squares fit along each uₖ. So with rᵢ and hᵢ the
residual and the leverage of least squares, those of ridge are given by

    rᵢ + Σ fₖ·uᵢₖ·(uₖ·y)    and    hᵢ - wᵢ·Σ fₖ·uᵢₖ²,

and one decomposition scores every alpha.

>>> from ..design.terms import linear_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0, 5.0]], [[1.0, 3.0, 2.0, 5.0, 4.0]], None, 5)
>>> round(best_alpha(data, linear_terms(1, True), [1.0])[0], 1)
1.6
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ...reference.errors import DataError
from ...reference.linear import held_out_residual
from ..core.algebra import dots, product, scaled_columns, squared_lengths
from ..core.columns import ranges, take, transpose
from ..core.double_double import ldexp
from ..core.kernels import kernel
from ..core.records import Data, Matrix, Vector
from ..core.singular_values import singular_vectors
from ..design.basis import exponents, identity_basis
from ..design.loops import chunks, combine
from ..design.terms import Terms
from ..linear.normal_equation import normal_equation
from ..linear.refinement import Solution, first_solution
from .original_terms import original_columns
from .tuning import OUT_OF_RANGE, Trial, best

#: The path has so many alphas in each decade, and then ten to a decade around the best.
PER_DECADE = 2
#: Found by subtraction, 1 - h has too few digits below this.
HIGH_LEVERAGE = 1e-5


@kernel
def leave_one_out(
    data: Data, one_minus_leverage: Vector, shares: Matrix, projections: Matrix
) -> tuple[list[float], list[float]]:
    """Σ wᵢ·eᵢ and Σ wᵢ·eᵢ² for each vector f of `shares`, where eᵢ is the squared held-out error.

    X holds the uₖ, and Y the residuals of least squares. `projections` are each target's uₖ·y.
    """
    sums, squares, start = [0.0] * len(shares), [0.0] * len(shares), 0
    for chunk in chunks(data):
        w, rows = chunk.weights(), list(zip(*chunk.X))
        squared_rows = [multiply(u, u) for u in rows]
        rest, start = one_minus_leverage[start : start + chunk.n], start + chunk.n
        for k, f in enumerate(shares):
            divisors = [x + w_i * dot(f, u) for x, w_i, u in zip(rest, w, squared_rows)]
            errors = [0.0] * chunk.n
            for residuals, projection in zip(chunk.Y, projections):
                taken = multiply(f, projection)
                ridge = [r + dot(taken, u) for r, u in zip(residuals, rows)]
                held_out = map(held_out_residual, ridge, divisors)
                errors = [total + e * e for total, e in zip(errors, held_out)]
            sums[k] += dot(w, errors)
            squares[k] += dot(multiply(w, errors), errors)
    return sums, squares


def best_alpha(data: Data, terms: Terms, deviations: Vector) -> tuple[float, list[Trial]]:
    """For the penalty alpha·Σ (deviationⱼ·cⱼ)²: a coarse scan, and a fine one around its best."""
    solution = first_solution(normal_equation(data, terms))
    if data.n <= 1 + terms.intercept or not any(
        solution.equation.elimination.pivots[terms.intercept :]
    ):
        # Without one of its rows, no fit has a slope to shrink.
        return 1.0, [Trial(1.0, [[0.0] * len(terms.products) for _ in data.Y], 0.0, 0.0)]
    spectrum = Spectrum(data, solution, deviations)
    top, bottom = spectrum.extent()
    count = int(PER_DECADE * (math.log10(top) - math.log10(bottom))) + 2
    path = spectrum.trials([top * 10 ** (-k / PER_DECADE) for k in range(count)])
    coarse = best(path).strength
    near = [coarse * 10 ** (k / 10) for k in range(-4, 5) if k]
    path += spectrum.trials([alpha for alpha in near if alpha < top])
    alpha = ldexp(best(path).strength, -2 * spectrum.x_unit)
    if not 1e-305 < alpha < 1e305:
        raise DataError(OUT_OF_RANGE.format("alpha"))
    return alpha, spectrum.in_user_units(sorted(path, key=lambda each: -each.strength))


class Spectrum:
    """The decomposition. A power of two for the terms, and one for y, keep all in range."""

    def __init__(self, data: Data, solution: Solution, deviations: Vector) -> None:
        equation, u, rss = solution
        elimination, basis = equation.elimination, equation.basis
        first, p, powers = int(basis.terms.intercept), basis.terms.size, exponents(basis)
        kept = [j for j in range(first, p) if elimination.pivots[j]]
        self.x_unit = min(math.frexp(sd)[1] + e for sd, e in zip(deviations, powers[first:]))
        self.y_unit = min(powers[p:])
        y_factors = [ldexp(1.0, self.y_unit - e) for e in powers[p:]]
        sizes = zip(deviations, powers[first:])
        factors = [ldexp(1 / sd, self.x_unit - e) if sd else 0.0 for sd, e in sizes]

        # Without the row and the column of the constant, the triangle is that of the centred terms.
        M = take(original_columns(elimination.triangle[:p], basis)[first:], kept)
        right, left = singular_vectors(transpose(scaled_columns(M, factors)))
        self.eigenvalues = squared_lengths(right)  # The σₖ². `right` has those lengths.
        if not 1e-290 < min(self.eigenvalues) <= max(self.eigenvalues) < 1e290:
            raise DataError("the terms differ too much in size to tune alpha: use standardize=True")
        Y = scaled_columns(take(elimination.triangle[p:], kept), y_factors)
        self.projections = [dots(left, y) for y in Y]
        # A target's coefficients are Σ partₖ / (σₖ² + alpha), in the user's units.
        units = [ldexp(x, e - self.y_unit) for x, e in zip(factors, powers[first:])]
        right = transpose(scaled_columns(transpose(right), units))
        self.parts = [scaled_columns(right, projection) for projection in self.projections]

        U = combine(data.without_targets(), basis, product(elimination.root[first:], left))
        less_fit = [
            [-x for x in b] + [float(k == t) for k in range(len(Y))] for t, b in enumerate(u.high)
        ]
        residuals = scaled_columns(combine(data, basis, less_fit), y_factors)
        self.rows, self.rest = without_cancellation(data.replace(X=U, Y=residuals), bool(first))
        squares = multiply(y_factors, y_factors)
        unexplained = dot(squares, rss) / (dot(squares, equation.total_squares) or 1.0)
        self.noise = (
            math.sqrt(max(unexplained, 1e-12) / data.n) if data.n > len(kept) + first else 1
        )

    def extent(self) -> tuple[float, float]:
        """From where ridge leaves 1% of the fit, to where it takes off a tenth of its noise."""
        return 100 * max(self.eigenvalues), min(self.eigenvalues) * min(self.noise / 10, 5e-4)

    def trials(self, alphas: list[float]) -> list[Trial]:
        inverses = [[1 / (x + alpha) for x in self.eigenvalues] for alpha in alphas]
        shares = scaled_columns(inverses, alphas)
        sums, squares = leave_one_out(self.rows, self.rest, shares, self.projections)
        weight, n, found = self.rows.total_weight(), self.rows.n, []
        each = zip(alphas, zip(*(product(parts, inverses) for parts in self.parts)))
        for (alpha, C), total, square in zip(each, sums, squares):
            error = total / weight
            variance = max(square / weight - error * error, 0.0) / (n - 1)
            found.append(Trial(alpha, C, error, math.sqrt(variance)))
        return found

    def in_user_units(self, path: list[Trial]) -> list[Trial]:
        x, y = -2 * self.x_unit, -2 * self.y_unit
        return [Trial(ldexp(a, x), C, ldexp(e, y), ldexp(s, y)) for a, C, e, s in path]


def without_cancellation(rows: Data, intercept: bool) -> tuple[Data, Vector]:
    """The rows, and 1 - h for each, with care where the fit all but passes through a row.

    The hat matrix H is a projection, so hᵢ(1 - hᵢ) = Σ Hᵢₖ² and hᵢrᵢ = -Σ Hᵢₖrₖ over the other rows
    k. In those sums nothing cancels.
    """
    width, constant = len(rows.X), intercept / rows.total_weight()
    features, basis = rows.without_targets(), identity_basis(width)
    rest = complement_of_leverage(features, constant)
    if ranges(Data([rest], [], None, rows.n), 1)[0][0] >= HIGH_LEVERAGE:
        return rows, rest
    high = [i for i, x in enumerate(rest) if x < HIGH_LEVERAGE]
    rest, residuals, w = list(rest), [list(r) for r in rows.Y], rows.weights()
    weighted = [multiply(w, r) for r in residuals]
    for i, column in zip(high, combine(features, basis, transpose(take(rows.X, high)))):
        hat = [x + constant for x in column]  # Hᵢₖ / wₖ.
        leverage, hat[i] = w[i] * hat[i], 0.0
        rest[i] = w[i] * dot(multiply(w, hat) if rows.w else hat, hat) / leverage
        for r, wr in zip(residuals, weighted):
            r[i] = -dot(hat, wr) / leverage
    return rows.replace(Y=residuals), rest


@kernel
def complement_of_leverage(rows: Data, constant: float) -> Vector:
    """1 - wᵢ·(constant + Σ uᵢₖ²) for each row."""
    return [1 - w * (constant + dot(u, u)) for w, u in zip(rows.weights(), zip(*rows.X))]
