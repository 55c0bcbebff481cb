"""A fitted function that is linear in its terms, in the two forms that it is needed in.

    f(x) = Σ bₖ·zₖ(x)           shifted and scaled, for predicting
         = Σ cⱼ·(plain term j)  in the user's units, for reading: c = scale·Eᵀb

The second form can cancel ruinously however well c is rounded, so it never predicts.

>>> from .terms import plain_terms
>>> line = from_floats(Basis(plain_terms(1, True), [10.0], [0.5]), [[1.0, 4.0]], [(0.0, 1.0)])
>>> line.coefficients, predict(line, [[11.0]], 1)
([[-19.0, 2.0]], [[3.0]])
"""

from __future__ import annotations

import math
from operator import mul

from .design import combine, exact_combine
from .exact import ONE, fixed, in_two_doubles, mix, quotient, unshift
from .records import Data, Floats, Ints, Matrix, Record
from .terms import Basis, expansion, exponents, reaches

#: Targets are scaled to about 1. Summands this much larger would cost a prediction three digits.
CANCELLATION = 1e3


class Linear(Record):
    """One row for each output, the constant first."""

    basis: Basis
    b: Floats  # In the target's own units.
    rest: Floats  # What rounding took from b, if the terms cancel so far that it matters.
    coefficients: Floats


class Fit(Record):
    function: Linear
    rank: int  # The intercept is not counted.
    tangled: list[int]  # The columns of the design whose coefficients the data do not fix.


def predict(f: Linear, X: Matrix, n: int) -> Matrix:
    data = Data(X, [], None, n)
    return exact_combine(data, f.basis, f.b, f.rest) if f.rest else combine(data, f.basis, f.b)


def unshifted(b: list[float], lower: list[tuple[int, int, float]]) -> list[float]:
    """Eᵀb, given the `expansion` of the basis."""
    c = b.copy()
    for j, k, t in lower:
        c[j] += t * b[k]
    return c


def from_floats(basis: Basis, solutions: Matrix, units: list[tuple[float, float]]) -> Linear:
    """The function for coefficients of the design, given the targets' shifts and scales."""
    scales = [
        math.prod([basis.scale[c] for c in product]) for product in [(), *basis.terms.products]
    ]
    B = [
        [b[0] / scale + shift, *[x / scale for x in b[1:]]]
        for b, (shift, scale) in zip(solutions, units)
    ]
    return Linear(basis, B, [], [list(map(mul, unshifted(b, expansion(basis)), scales)) for b in B])


def from_exact(
    basis: Basis, solutions: Ints, one: int, units: list[tuple[float, float]], error: float = 0.0
) -> Linear:
    """The same from fixed point. A sum that cancels to within the relative `error` is zero."""
    E, powers, reach = unshift(basis), exponents(basis), reaches(basis)
    B, rest, C, cancels = Floats(), Floats(), [], False
    for solution, (shift, scale) in zip(solutions, units):
        cancels |= sum(quotient(abs(a), one) * z for a, z in zip(solution, reach)) > CANCELLATION
        whole = [solution[0] + fixed(shift * scale, one), *solution[1:]]
        e = 1 - math.frexp(scale)[1]
        c = mix(whole, E)
        if error:
            gross = mix(list(map(abs, whole)), [list(map(abs, row)) for row in E])
            c = [a if abs(a) > fixed(error, size) else 0 for a, size in zip(c, gross)]
        C.append([quotient(a, one * ONE, k + e) for a, k in zip(c, powers)])
        high, low = in_two_doubles([whole], one, e)
        B, rest = B + high, rest + low
    return Linear(basis, B, rest if cancels else [], C)


def with_zeros(f: Linear, X: Matrix) -> Linear:
    """Restore the exact zeros of X, which shifting and unshifting has blurred in the 70th digit."""
    C = [
        [c[0], *(a if b else 0.0 for a, b in zip(c[1:], x[1:]))] for c, x in zip(f.coefficients, X)
    ]
    return f.replace(coefficients=C)
