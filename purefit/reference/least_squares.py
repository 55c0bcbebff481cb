"""Least squares and ridge: minimise Σ wᵢ(yᵢ - f(xᵢ))² + alpha·‖c‖², c the user's coefficients.

With f = Z·b the gradient vanishes where (ZᵀWZ + P)·b = ZᵀWy, the normal equation; bᵀPb is the
penalty. It is solved in doubles first, with an estimate of each coefficient's error. If that is
too large, the cross-products are taken again exactly, and solved by `systems`. Where dependent
columns leave a choice, the solution with the least ‖c‖ is taken.

>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0]], [[2.0, 3.0, 5.0, 6.0]], None, 4)
>>> fit, moments = least_squares(data, plain_terms(1, True), 0.0)
>>> [round(c, 14) for c in fit.function.coefficients[0]], fit.rank
([0.5, 1.4], 1)
"""

from __future__ import annotations

import math
from operator import add, mul

from .design import cross_products, exact_cross_products, integer_cross_products
from .errors import DataError
from .exact import BITS, ONE, fixed_matrix, inner, mix, penalty_matrix, quotient, unshift
from .gauss_jordan import Elimination, gauss_jordan, inflation
from .linear import Linear, from_exact, from_floats
from .records import ROUNDING, TIE, Data, Ints, Matrix, Record
from .systems import System
from .tables import SAMPLE, ranges
from .terms import Basis, Terms, choose_basis, expansion, exponents, target_units

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .tables import Ranges

#: Doubles give the coefficients, as a whole, 13 digits up to this variance inflation.
ORDINARY = 100.0
#: Each coefficient must have 13 digits of its own. But one that is truly 0 comes out near 1/√n of
#: the others, and would send ordinary large tables the slow way: there, 10 digits of it will do.
FEW_ROWS, WANTED_OF_FEW, WANTED_OF_MANY = 5000, 1e-13, 1e-10
#: Beyond this inflation 30 digits leave fewer than 13. Up to this much work, a second, take all.
EXTREME, WORK = 1e16, 2e7
#: A square matrix of this size takes 200 MB, and its inversion 10¹¹ operations.
MOST_UNKNOWNS = 5000


class Moments(Record):
    """All that least squares needs to know of n rows."""

    basis: Basis
    ranges: Ranges
    S: Matrix  # ZᵀWZ with the targets, in doubles or in fixed point.
    n: int


class Fit(Record):
    function: Linear
    rank: int  # The intercept is not counted.
    tangled: list[int]  # The columns of the design whose coefficients the data do not fix.


def least_squares(data: Data, terms: Terms, alpha: float, each: bool = True) -> tuple[Fit, Moments]:
    """Without `each`, the coefficients need only be accurate as a whole."""
    if terms.plain or not alpha:
        moments = quick_moments(data, terms)
        f = solve_quickly(moments, alpha, each)
        if f is not None:
            return Fit(f, len(terms.products), []), moments
    moments = exact_moments(data, terms)
    equation = Equation(moments, alpha)
    if equation.system.inflation_of(equation.S) > EXTREME and data.n * len(moments.S) ** 2 < WORK:
        moments = moments.replace(S=integer_cross_products(data, moments.basis))
        equation = Equation(moments, alpha)
    return equation.solve(), moments


def check_size(unknowns: int) -> None:
    if unknowns > MOST_UNKNOWNS + 1:
        raise DataError(
            f"this fit would solve for {unknowns:,} coefficients at once, and the limit is "
            f"{MOST_UNKNOWNS:,}: use fewer features or terms"
        )


def quick_moments(data: Data, terms: Terms) -> Moments:
    """One pass over the data, with the basis chosen from a sample of the rows."""
    check_size(len(terms.products) + len(data.Y))
    sampled = ranges(data, -(-data.n // SAMPLE))
    basis = choose_basis(terms, sampled)
    return Moments(basis, sampled, cross_products(data, basis), data.n)


def exact_moments(data: Data, terms: Terms) -> Moments:
    check_size(len(terms.products) + len(data.Y))
    whole = ranges(data, 1)
    basis = choose_basis(terms, whole)
    return Moments(basis, whole, exact_cross_products(data, basis), data.n)


def eliminate(S: Matrix, basis: Basis, alpha: float) -> Elimination:
    """Gauss-Jordan on the normal equation in doubles. A penalty needs plain terms."""
    scales = basis.scale[: len(basis.terms.products)]
    ridge = (
        [min(alpha * s * s, 1e300) for s in scales] if alpha else [0.0] * len(basis.terms.products)
    )
    return gauss_jordan(S, [0.0 if basis.terms.intercept else math.inf, *ridge], 0.0)


def spreads(done: Elimination, basis: Basis, most: float) -> list[float] | None:
    """How far a unit error in the equation moves each of Eᵀb; None if doubles will not do."""
    # Beyond these sizes a sample has missed a column's scale, or a penalty swamps it.
    if not (inflation(done) <= most and min(done.sizes) > 1e-30 and sum(done.sizes) < 1e30):
        return None
    shifted = list(map(math.sqrt, done.variances))
    plain = shifted.copy()
    for j, k, t in expansion(basis):
        plain[j] += abs(t) * shifted[k]
    # Otherwise some column varies so little, for its size, that it may be mere rounding.
    return plain if max(plain) * math.sqrt(max(done.sizes)) * TIE < 1e-3 else None


def solve_quickly(moments: Moments, alpha: float, each: bool) -> Linear | None:
    """The solution in doubles, if its estimated error is small enough."""
    basis, done = moments.basis, eliminate(moments.S, moments.basis, alpha)
    spread = spreads(done, basis, ORDINARY if each else 100 * ORDINARY)
    if spread is None:
        return None
    wanted = WANTED_OF_FEW if moments.n <= FEW_ROWS else WANTED_OF_MANY
    units, p = target_units(basis), len(spread)
    f = from_floats(basis, done.solutions, units)
    powers = exponents(basis)
    for t, b in enumerate(done.solutions if each else []):
        # Each entry of S is off by a rounding or two, and the equation by that times ‖b‖ and ‖y‖.
        square = sum(map(mul, map(mul, b, b), done.sizes)) + done.sizes[p + t]
        error = 2 * ROUNDING * math.sqrt(square * inflation(done))
        if done.remainders[t] * 1e-9 < 4 * ROUNDING * square:  # The statistics need RSS to 1e-9.
            return None
        for s, c, e in zip(spread, f.coefficients[t], powers):
            if not (abs(e) < 900 and math.ldexp(error * s, e) <= wanted * abs(c) * units[t][1]):
                return None
    return f


class Equation:
    """The normal equation A·b = side in fixed point, one side for each target."""

    def __init__(self, moments: Moments, alpha: float) -> None:
        self.basis, terms = moments.basis, moments.basis.terms
        self.S, p = fixed_matrix(moments.S), len(terms.products) + 1
        self.P = penalty_matrix(self.basis, alpha)
        self.A = [list(map(add, s, penalty)) for s, penalty in zip(self.S, self.P)]
        self.sides = [row[:p] for row in self.S[p:]]
        if not terms.intercept:
            self.A[0] = [0] * p
            for row in self.A + self.sides:
                row[0] = 0
        self.lengths = [math.sqrt(quotient(row[j], ONE)) for j, row in enumerate(self.S)]
        self.system = System(self.A, self.noise())
        self.null = [q for q in self.system.null if any(q[1:])]
        self.rank = p - 1 - len(self.null)

    def solve(self) -> Fit:
        solutions = self.shortest([self.system.solve(side) for side in self.sides])
        f = from_exact(self.basis, solutions, self.system.one, target_units(self.basis))
        return Fit(f, self.rank, self.tangled())

    def noise(self) -> list[float]:
        """How far rounding the data may have moved each column of the design."""
        # 1e-14 covers numbers printed to 15 digits, 1e-35 the last bits of a fixed-point column.
        noise = [1e-14 * length + 1e-35 * self.lengths[0] for length in self.lengths]
        for (j, k, t), (*_, gone) in zip(expansion(self.basis), self.basis.terms.lower):
            if len(gone) == 1:  # Rounding is relative to x, not to x - shift: z′(x)·x·TIE.
                noise[k] += TIE * abs(t) * self.lengths[j]
        if not math.isfinite(sum(noise)):
            raise DataError("a term is too large for floating point: lower its power")
        return noise

    def shortest(self, vectors: Ints) -> Ints:
        """Move each vector along the null vectors to the least ‖c‖."""
        if not self.null:
            return vectors
        E, powers = unshift(self.basis), exponents(self.basis)
        least = min(powers)

        def in_user_units(b: list[int]) -> list[int]:
            return [a << e - least >> BITS for a, e in zip(mix(b, E), powers)][1:]

        N = [in_user_units(q) for q in self.null]
        projection = System([[inner(u, v) for v in N] for u in N], [0.0] * len(N))
        moved = []
        for b in vectors:
            c = in_user_units(b)
            along = mix(projection.solve([inner(u, c) for u in N]), self.null)
            moved.append([a - step // projection.one for a, step in zip(b, along)])
        return moved

    def tangled(self) -> list[int]:
        """The user's coefficients that a null vector changes by more than its own rounding."""
        E, found = unshift(self.basis) if self.null else [], set[int]()
        sizes = [list(map(abs, row)) for row in E]
        for q in self.null:
            parts = zip(mix(q, E), mix(list(map(abs, q)), sizes))
            found.update(j for j, (net, gross) in enumerate(parts) if abs(net) * 10**14 > gross)
        return sorted(found)
