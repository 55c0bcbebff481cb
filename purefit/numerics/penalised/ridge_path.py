"""`alpha="auto"` for ridge: the alpha with the least leave-one-out error.

Let the centred terms have the singular value decomposition Σ σₖ·Uₖ·Vₖᵀ, and let pₖ be the target's
projection on Uₖ. Then for any alpha, ridge has the coefficients

    Σ Vₖ·σₖ·pₖ / (σₖ² + alpha),

and takes the share alpha / (σₖ² + alpha) of each pₖ off the least-squares fit. The leave-one-out
errors follow from those shares, so one decomposition serves every alpha. It is made of the Cholesky
factor of the cross-products, which is small, and has the same σₖ and Vₖ as the rows.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.

>>> from ..design.terms import linear_terms
>>> data = Data(X=[[1.0, 2.0, 3.0, 4.0, 5.0]], Y=[[1.0, 3.0, 2.0, 5.0, 4.0]], w=None, n=5)
>>> alpha, path = best_alpha(data, linear_terms(1, intercept=True), deviations=[1.0])
>>> round(alpha, 1)
1.6
"""

from __future__ import annotations

import math
from operator import attrgetter

from ...reference.arithmetic import dot, multiply
from ...reference.errors import DataError
from ..core.algebra import dots, product, scaled_columns, squared_lengths
from ..core.columns import take, transpose
from ..core.double_double import ldexp
from ..core.records import Data, Vector
from ..core.singular_values import singular_vectors
from ..design.basis import exponents
from ..design.coefficients import scaled_residuals
from ..design.loops import design_times
from ..design.terms import Terms
from ..linear.normal_equation import normal_equation
from ..linear.refinement import Solution, first_solution
from .leave_one_out import leave_one_out, with_leverages
from .original_terms import original_columns
from .tuning import Trial, best, check_strength, without_slopes

#: The first scan has so many alphas in each decade.
COARSE_PER_DECADE = 2
#: The second has so many, and fills the gaps on either side of the first one's best.
FINE_PER_DECADE = 10
FINE_STEPS = [-4, -3, -2, -1, 1, 2, 3, 4]
#: An alpha of this many times the greatest σₖ² leaves 1% of the fit. The scan starts there.
FLATTENING = 100
#: It ends where ridge takes off a tenth of the fit's standard error, or this share of the fit.
SLIGHT_SHARE = 5e-4
#: For that standard error, at least this share of y's variance counts as unexplained.
LEAST_UNEXPLAINED = 1e-12
#: Each σₖ² must be within these bounds, so that the alphas beyond it are still doubles.
LEAST_SQUARE, GREATEST_SQUARE = 1e-290, 1e290


def best_alpha(data: Data, terms: Terms, deviations: Vector) -> tuple[float, list[Trial]]:
    """The best alpha for the penalty alpha·Σ (deviationⱼ·cⱼ)², and all the alphas that were tried.

    cⱼ is the coefficient of term j, and its deviation is 1 or the term's standard deviation. A
    coarse scan is followed by a fine one around its best.
    """
    solution = first_solution(normal_equation(data, terms))
    some_term_varies = any(solution.equation.elimination.pivots[terms.first_slope :])
    rows_for_a_slope = 2 if terms.intercept else 1
    if not some_term_varies or data.n - 1 < rows_for_a_slope:
        return without_slopes(terms.slope_count, len(data.Y))
    decomposition = RidgeDecomposition(data, solution, deviations)
    strongest, weakest = decomposition.alpha_range()
    count = int(COARSE_PER_DECADE * (math.log10(strongest) - math.log10(weakest))) + 2
    path = decomposition.trials([strongest * 10 ** (-k / COARSE_PER_DECADE) for k in range(count)])
    coarse_best = best(path).strength
    nearby = [coarse_best * 10 ** (k / FINE_PER_DECADE) for k in FINE_STEPS]
    path += decomposition.trials([alpha for alpha in nearby if alpha < strongest])
    path.sort(key=attrgetter("strength"), reverse=True)
    alpha = decomposition.in_user_units(best(path)).strength
    check_strength("alpha", alpha)
    return alpha, list(map(decomposition.in_user_units, path))


class RidgeDecomposition:
    """The singular value decomposition of the centred terms, and the trial of any alpha from it.

    To keep every number in range, it works on each term / deviation times 2^x_exponent, and on each
    target times 2^y_exponent. Its alphas and errors are in those units.
    """

    def __init__(self, data: Data, least_squares: Solution, deviations: Vector) -> None:
        equation = least_squares.equation
        elimination, basis = equation.elimination, equation.basis
        first, size = basis.terms.first_slope, basis.terms.column_count

        # The normal equation has already scaled each column by 2 to the power of its exponent.
        column_exponents = exponents(basis)
        terms = list(zip(deviations, column_exponents[first:size]))
        self.x_exponent = min(math.frexp(deviation)[1] + e for deviation, e in terms)
        self.y_exponent = min(column_exponents[size:])
        x_factors = [
            ldexp(1 / deviation, self.x_exponent - e) if deviation else 0.0
            for deviation, e in terms
        ]
        y_factors = [ldexp(1.0, self.y_exponent - e) for e in column_exponents[size:]]

        # Without the intercept's row and column, the Cholesky factor is that of the centred terms.
        # A term that depends on earlier ones has no pivot, and its row holds only zeros.
        kept_rows = [j for j in range(first, size) if elimination.pivots[j]]
        factor = take(original_columns(elimination.triangle[:size], basis)[first:], kept_rows)
        targets = scaled_columns(take(elimination.triangle[size:], kept_rows), y_factors)
        # `right` holds each σₖ·Vₖ, and `left` the factor's own left singular vectors.
        right, left = singular_vectors(transpose(scaled_columns(factor, x_factors)))
        self.squares = squared_lengths(right)  # Each σₖ².
        if not LEAST_SQUARE < min(self.squares) <= max(self.squares) < GREATEST_SQUARE:
            raise DataError("the terms differ too much in size to tune alpha: use standardize=True")
        self.projections = [dots(left, y) for y in targets]

        to_user_units = [ldexp(x, e - self.y_exponent) for x, (_, e) in zip(x_factors, terms)]
        right = transpose(scaled_columns(transpose(right), to_user_units))
        #: For each target, each Vₖ·σₖ·pₖ, such that the coefficients come in the user's units.
        self.numerators = [scaled_columns(right, p) for p in self.projections]

        # The Uₖ of the data are its columns times the inverse of the factor, `root`, times `left`.
        U = design_times(data.without_targets(), basis, product(elimination.root[first:], left))
        coefficients = least_squares.u
        residuals = scaled_columns(scaled_residuals(data, basis, coefficients), y_factors)
        rows = data.replace(X=U, Y=residuals)
        self.rows, self.one_minus_leverage = with_leverages(rows, basis.terms.intercept)
        is_exact = data.n <= first + len(kept_rows)  # No row is left over to show the noise.
        self.fit_error = 1.0 if is_exact else relative_error(least_squares, y_factors, data.n)

    def alpha_range(self) -> tuple[float, float]:
        """An alpha that all but flattens the fit, and one that changes it too little to matter."""
        slight_share = min(self.fit_error / 10, SLIGHT_SHARE)
        return FLATTENING * max(self.squares), slight_share * min(self.squares)

    def trials(self, alphas: list[float]) -> list[Trial]:
        """The coefficients of each alpha, its mean leave-one-out error, and the error of that."""
        inverses = [[1 / (square + alpha) for square in self.squares] for alpha in alphas]
        shares = scaled_columns(inverses, alphas)
        sums, sums_of_squares = leave_one_out(
            self.rows, self.one_minus_leverage, shares, self.projections
        )
        of_targets = [product(numerators, inverses) for numerators in self.numerators]
        weight, n = self.rows.total_weight(), self.rows.n
        trials = []
        for k, coefficients in enumerate(zip(*of_targets)):
            error = sums[k] / weight
            variance = max(sums_of_squares[k] / weight - error * error, 0.0) / (n - 1)
            trials.append(Trial(alphas[k], coefficients, error, math.sqrt(variance)))
        return trials

    def in_user_units(self, trial: Trial) -> Trial:
        """A trial with its alpha and its errors in the user's units."""
        alpha = ldexp(trial.strength, -2 * self.x_exponent)
        error = ldexp(trial.error, -2 * self.y_exponent)
        std_error = ldexp(trial.std_error, -2 * self.y_exponent)
        return Trial(alpha, trial.coefficients, error, std_error)


def relative_error(least_squares: Solution, y_factors: Vector, n: int) -> float:
    """√((1 - R²) / n): about the standard error of a fit to n rows, as a share of y's spread.

    The targets are pooled, each multiplied by its factor.
    """
    squared_factors = multiply(y_factors, y_factors)
    residual_squares = dot(squared_factors, least_squares.minimum)
    total_squares = dot(squared_factors, least_squares.equation.total_squares)
    unexplained = residual_squares / total_squares if total_squares else residual_squares
    return math.sqrt(max(unexplained, LEAST_UNEXPLAINED) / n)
