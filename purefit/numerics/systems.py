"""Solve A·x = c to 38 digits, for exact cross-products A, and find the dependent columns.

Refinement does it when the Gauss-Jordan inverse has some correct digits: x += A⁻¹(c - A·x), with
the residual computed exactly, gains that many digits at each step. Otherwise the columns are
orthogonalised (Gram-Schmidt), in integers wide enough to lose nothing that matters.

Rank is a question about the data, not about the arithmetic. `noise[j]` is the length by which
rounding may have moved column j, and a combination Z·q counts as zero if the noise of its parts
could explain it: ‖Z·q‖ ≤ Σ|qⱼ|·noiseⱼ.

>>> from .exact import ONE
>>> system = System([[ONE, 2 * ONE], [2 * ONE, 4 * ONE]], [1e-16, 1e-16])
>>> [x / system.one for x in system.solve([3 * ONE, 6 * ONE])]
[3.0, 0.0]
>>> [q[0] / q[1] for q in system.null]
[-2.0]
"""

from __future__ import annotations

import math
from operator import mul

from ..reference.errors import ConvergenceError
from .design import weighted_sum
from .exact import BITS, doubled, fixed, inner, mix, quotient
from .gauss_jordan import WELL_CONDITIONED, gauss_jordan
from .kernels import watched
from .records import Ints, Vector

#: Up to this variance inflation, each step of refinement gains four digits or more.
REFINABLE = 1e10


class System:
    """`null` holds the combinations q with Z·q = 0. Results have the denominator `one`.

    Inside, unknown j is scaled by 2^e[j], and numbers have the denominator `unit` = 2^`bits`.
    """

    def __init__(self, A: Ints, noise: Vector) -> None:
        # Scale A to a diagonal near 1. Huge entries can cancel, and get as many more bits.
        self.e = [row[j].bit_length() // 2 for j, row in enumerate(A)]
        self.bits = BITS + max(0, 4 * max(self.e) - 2 * BITS)
        self.unit, self.one = 1 << self.bits, 1 << (self.bits + max(self.e))
        self.A = [self.scaled(row, -e) for row, e in zip(A, self.e)]
        self.noise = [math.ldexp(x, BITS // 2 - e) for x, e in zip(noise, self.e)]
        self.orthonormal: Ints | None = None

        rounded = [[a / self.unit for a in row] for row in self.A]
        self.quick = gauss_jordan(rounded, [0.0] * len(A), 1 / REFINABLE)
        self.variances = self.quick.variances
        self.inflation = max(map(mul, self.variances, self.quick.sizes))
        null = self.confirm_rank() if self.inflation <= REFINABLE else None
        if null is None:
            null = self.orthogonalise()
        self.null = [self.unscaled(self.cleaned(q)) for q in null]

    def solve(self, c: list[int]) -> list[int]:
        """A solution, with zeros for the dependent columns."""
        c, R = self.scaled(c, 0), self.orthonormal
        if R is None:
            return self.unscaled(self.refine(c))
        x = mix([inner(r, c) >> self.bits for r in R], R) if R else [0] * len(c)
        return self.unscaled([a >> self.bits for a in x])

    def root(self) -> Ints:
        """One vector r for each independent column, such that the columns Z·r are orthonormal."""
        if self.orthonormal is None and self.inflation > WELL_CONDITIONED:
            self.orthogonalise()
        R = self.orthonormal
        if R is None:
            R = [[fixed(x, self.unit) for x in r] for r in self.quick.root if any(r)]
        return [[a << (BITS // 2) for a in self.unscaled(r)] for r in R]

    def refine(self, c: list[int]) -> list[int]:
        x, first = [0] * len(c), 0
        for _ in range(self.bits):  # One bit a step would do.
            residual = [
                c_j - (inner(row, x) >> self.bits) if variance else 0
                for c_j, row, variance in zip(c, self.A, self.variances)
            ]
            size = max(map(abs, residual))
            first = first or size
            # The last half of BITS, and a few units of truncation, are below the error of A.
            if size <= max(first >> (self.bits - BITS // 2), 1 << 32):
                return x
            step = weighted_sum([r / size for r in residual], self.quick.inverse)
            x = [a + fixed(s, size) for a, s in zip(x, step)]
        raise ConvergenceError("the columns are too nearly dependent to solve for: remove some")

    def confirm_rank(self) -> Ints | None:
        """The null vectors, if Gauss-Jordan left out just the dependent columns."""
        if sum(map(mul, map(math.sqrt, self.variances), self.noise)) >= 1:
            return None
        null = []
        for j in (j for j, variance in enumerate(self.variances) if not variance):
            q = [-x for x in self.refine(self.A[j])]
            q[j] = self.unit
            if not self.is_noise(q, self.square_of(q)):
                return None
            null.append(q)
        return null

    def orthogonalise(self) -> Ints:
        """Take from each column its parts along the earlier ones. Return the null vectors."""
        R: Ints = []
        null = []
        for j in watched(range(len(self.A))):
            parts = [inner(self.A[j], r) >> self.bits for r in R]
            q = [-(a >> self.bits) for a in mix(parts, R)] if R else [0] * len(self.A)
            q[j] = self.unit
            square = self.A[j][j] - (inner(parts, parts) >> self.bits)
            if self.is_noise(q, square):
                null.append(q)
            else:
                length = math.isqrt(square << self.bits)
                R.append([(a << self.bits) // length for a in q])
        self.orthonormal = R
        columns = list(zip(*R)) or [()] * len(self.A)
        self.variances = [quotient(inner(r, r), self.unit**2) for r in columns]
        return null

    def square_of(self, q: list[int]) -> int:
        return inner(q, mix(q, self.A)) >> (2 * self.bits)

    def noise_of(self, q: list[int]) -> float:
        return sum(quotient(abs(a), self.unit) * x for a, x in zip(q, self.noise) if x)

    def is_noise(self, q: list[int], square: int) -> bool:
        return square <= (fixed(self.noise_of(q), self.unit) ** 2) >> self.bits

    def cleaned(self, q: list[int]) -> list[int]:
        """q without the columns that only explain its noise, if it is null without them."""
        noise = self.noise_of(q)
        clean = [
            a if quotient(abs(a), self.unit) > noise * math.sqrt(variance) else 0
            for a, variance in zip(q, self.variances)
        ]
        # Leaving columns out may add their share of the noise again, which doubles the length.
        return clean if self.is_noise(clean, self.square_of(clean) // 4) else q

    def scaled(self, vector: list[int], more: int) -> list[int]:
        return [doubled(a, self.bits + more - e) for a, e in zip(vector, self.e)]

    def unscaled(self, vector: list[int]) -> list[int]:
        top = max(self.e)
        return [a << (top - e) for a, e in zip(vector, self.e)]
