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
from operator import add, mul, truediv

from .design import cross_products, exact_cross_products, integer_cross_products
from .errors import DataError
from .exact import BITS, ONE, fixed_matrix, inner, mix, penalty_matrix, quotient, unshift
from .gauss_jordan import Elimination, gauss_jordan, inflation
from .linear import Linear, from_exact, unshifted
from .records import ROUNDING, TIE, Data, Floats, Ints, Matrix, Record
from .systems import System
from .tables import SAMPLE, ranges
from .terms import Basis, Terms, choose_basis, expansion, exponents, shifts, target_units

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
    """One pass over the data. A sample of the rows gives the shifts, and nothing is scaled."""
    check_size(len(terms.products) + len(data.Y))
    sampled = ranges(data, -(-data.n // SAMPLE))
    basis = Basis(terms, shifts(terms, sampled[1]), [1.0] * len(sampled[1]))
    return Moments(basis, sampled, cross_products(data, basis), data.n)


def exact_moments(data: Data, terms: Terms) -> Moments:
    check_size(len(terms.products) + len(data.Y))
    whole = ranges(data, 1)
    basis = choose_basis(terms, whole)
    return Moments(basis, whole, exact_cross_products(data, basis), data.n)


def eliminate(moments: Moments, alpha: float, most: float) -> Elimination | None:
    """Gauss-Jordan on quick moments; None unless they are sound, and inflate this at `most`."""
    terms, shift = moments.basis.terms, moments.basis.shift
    if alpha and not terms.plain:
        return None
    ridge = [0.0 if terms.intercept else math.inf] + [alpha] * len(terms.products)
    done = gauss_jordan(moments.S, ridge, 0.0)
    # Unscaled sums must lie well within the range of fixed point, to which they may be turned.
    if not (inflation(done) <= most and min(done.sizes) > 1e-40 and sum(done.sizes) < 1e60):
        return None
    # A column that varies by less than 1e-10 of its size may be no more than rounding.
    if terms.plain:
        parts = [s * s * done.sizes[0] * v for s, v in zip(shift, done.variances[1:])]
    else:
        lower = zip(expansion(moments.basis), terms.lower)
        parts = [
            t * t * done.sizes[j] * done.variances[k] for (j, k, t), x in lower if len(x[3]) == 1
        ]
    return done if sum(parts) < 1e20 else None


def solve_quickly(moments: Moments, alpha: float, each: bool) -> Linear | None:
    """The solution in doubles, if its estimated error is small enough."""
    done = eliminate(moments, alpha, ORDINARY if each else 100 * ORDINARY)
    if done is None:
        return None
    basis, sizes, B, C = moments.basis, done.sizes, [], []
    lower, first = expansion(basis), not basis.terms.intercept
    # How far a unit error in the equation moves each b, and each of the user's coefficients.
    shifted = list(map(math.sqrt, done.variances))
    spread = shifted.copy()
    for j, k, t in lower:
        spread[j] += abs(t) * shifted[k]
    wanted = WANTED_OF_FEW if moments.n <= FEW_ROWS else WANTED_OF_MANY
    for t, b in enumerate(done.solutions, -len(done.solutions)):
        # Each entry of S is off by a rounding or two, and the equation by that times ‖b‖ and ‖y‖.
        square = sum(map(mul, map(mul, b, b), sizes)) + sizes[t]
        error = 2 * ROUNDING * math.sqrt(square * inflation(done))
        B.append([b[0] + basis.shift[t], *b[1:]])
        C.append(unshifted(B[-1], lower))
        smallest = min(map(truediv, map(abs, C[-1][first:]), spread[first:]))
        # The statistics need the RSS to 1e-9, too.
        if each and not (error <= wanted * smallest and TIE * square <= 1e-9 * done.remainders[t]):
            return None
    return Linear(basis, B, [], C)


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

    def rounded(self) -> tuple[Floats, Floats]:
        """A root of A⁻¹, and a solution for each target, in doubles."""
        root, solutions = self.shortest(self.system.root()), map(self.system.solve, self.sides)
        one, zero = self.system.one, [0] * len(self.A)
        return [[a / one for a in r] for r in root or [zero]], [
            [a / one for a in b] for b in solutions
        ]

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
