"""From the coefficients u of a basis to a predictor, and to the coefficients in the user's units.

    f(x) = Σ bₖ·(shifted term k)   for predicting: b is u with the replacements undone
         = Σ cⱼ·(plain term j)     for reading: c is b with the shifts multiplied out

The second form can cancel ruinously however well c is rounded, so it never predicts. Each cⱼ is a
linear function of u, just as a fitted value is. So it is computed as fitted values are, from a row
that stands for it, and so are its standard error and its penalty.

>>> from .terms import linear_terms
>>> basis = Basis(linear_terms(1, True), [10.0], [0.5], [])
>>> line = predictor(basis, *unshifted(basis, Precise.of([[1.0, 4.0]])), cancels=False)
>>> line.coefficients, predict(line, [[11.0]], 1)
([[-19.0, 2.0]], [[3.0]])
"""

from __future__ import annotations

import math
from operator import mul, neg

from ...reference.arithmetic import dot
from ...reference.errors import DataError
from ..core.algebra import as_rows, diagonal_matrix, matrix_of_entries
from ..core.double_double import add, ldexp, left_operand, precise_dot, right_operand
from ..core.records import Data, DesignRows, Floats, Matrix, Record, Vector
from .basis import Basis, exponents, shifted_in_original
from .loops import Precise, combine, cross_products, precise_combine
from .replacements import before_replacements
from .terms import Expansion

#: Terms this much larger than their sum would cost a prediction three digits.
CANCELLATION = 1e3


class Predictor(Record):
    """A fitted function, with a row of each matrix for each target or class."""

    basis: Basis  # Of the features alone, and without replacements.
    b: Floats  # In the target's own units.
    low: Floats  # What rounding took from b, if the terms cancel so far that it matters.
    coefficients: Floats  # The intercept first, which is 0 if the model has none.

    def of_columns(self, output: int) -> list[float]:
        """The coefficients of one target or class, without an intercept that the model lacks."""
        c = self.coefficients[output]
        return c if self.basis.terms.intercept else c[1:]


class Fit(Record):
    predictor: Predictor
    rank: int  # The intercept is not counted.
    unidentified: list[int]  # The coefficients that the data do not fix; 0 is the intercept.

    @property
    def output_count(self) -> int:
        """How many targets there are, or classes that have coefficients."""
        return len(self.predictor.coefficients)

    @property
    def parameter_count(self) -> int:
        """How many coefficients of each output the data fix: the rank, and the intercept."""
        return self.rank + 1 if self.predictor.basis.terms.intercept else self.rank


def predict(f: Predictor, X: Matrix, n: int) -> Matrix:
    data = Data(X, [], None, n)
    if f.low:
        return precise_combine(data, f.basis, Precise(f.b, f.low)).high
    return combine(data, f.basis, f.b)


def expansion_matrix(size: int, expansion: Expansion) -> Precise:
    """Column k holds what term k is made of: itself, and its lower terms."""
    high = [(j, j, 1.0) for j in range(size)] + [(j, k, t[0]) for j, k, t in expansion]
    low = [(j, k, t[1]) for j, k, t in expansion if t[1]]
    return Precise(
        matrix_of_entries(size, size, high), matrix_of_entries(size, size, low) if low else []
    )


def coefficient_rows(basis: Basis) -> DesignRows:
    """The rows whose fitted values are the coefficients c, still scaled."""
    terms, p = basis.terms, basis.terms.size
    if terms.linear and terms.intercept:  # The shifts change only the intercept, and are exact.
        origin = [(0, j, -a * s) for j, a, s in zip(range(1, p), basis.shift, basis.scale)]
        return as_rows(matrix_of_entries(p, p, origin + [(j, j, 1.0) for j in range(p)]))
    high, low = expansion_matrix(p, shifted_in_original(basis))
    return DesignRows(high, [], None, p, low=low)


def scaled_penalties(basis: Basis, penalties: Vector, power: int) -> list[float]:
    """Σ penaltiesⱼ·|cⱼ|^power, restated for the scaled c. The intercept is not penalised."""
    first = basis.terms.intercept
    if basis.scale.count(1.0) == len(basis.scale):
        return [0.0] * first + list(penalties)
    return [0.0] * first + [
        ldexp(x, power * e) for x, e in zip(penalties, exponents(basis)[first:])
    ]


def penalty_rows(basis: Basis, ridge: Vector, targets: int) -> DesignRows:
    """Σ ridgeⱼ·cⱼ² is the weighted sum of the squared residuals of these rows, whose y is 0."""
    rows = coefficient_rows(basis)
    return rows.replace(Y=[[0.0] * rows.n] * targets, w=scaled_penalties(basis, ridge, 2))


def penalty_matrix(basis: Basis, ridge: Vector) -> Matrix:
    """P, such that uᵀPu = Σ ridgeⱼ·cⱼ²."""
    if basis.terms.linear and not basis.replacements:
        return diagonal_matrix(scaled_penalties(basis, ridge, 2))
    return cross_products(penalty_rows(basis, ridge, 0), basis)[0]


def unshifted(basis: Basis, u: Precise) -> tuple[Precise, Precise]:
    """b and c for each u. c is still scaled, and the targets' shifts are not added back yet."""
    b = before_replacements(basis, u) if basis.replacements else u
    if not basis.terms.linear:
        return b, precise_combine(coefficient_rows(basis), basis, u)
    if not basis.terms.intercept:
        return b, b
    # Of plain terms, the shifts change only the intercept: it is the fit at x = 0.
    origin = [1.0, *map(mul, map(neg, basis.shift[: basis.terms.width]), basis.scale)]
    if not any(map(any, b.low)):
        return b, Precise([[dot(origin, each), *each[1:]] for each in b.high], b.low)
    row = left_operand(origin, [0.0] * len(origin))
    c = Precise([list(each) for each in b.high], [list(each) for each in b.low])
    for high, low in zip(*c):
        high[0], low[0] = precise_dot(row, right_operand(high, low))
    return b, c


def predictor(basis: Basis, b: Precise, c: Precise, cancels: bool) -> Predictor:
    """The function in the targets' own units. A basis without targets leaves them as they are."""
    terms, width, count = basis.terms, basis.terms.width, len(b.high)
    scaled = basis.scale.count(1.0) < len(basis.scale)
    B, low, C = [], [], []
    for t, (shift, scale) in enumerate(basis.targets() or [(0.0, 1.0)] * count):
        b_high, c_high = list(b.high[t]), list(c.high[t])
        b_low = list(b.low[t])
        if terms.intercept:
            b_high[0], b_low[0] = add((b_high[0], b_low[0]), (shift * scale, 0.0))
            c_high[0] = (c_high[0] + shift * scale) + c.low[t][0]
        if scaled:
            e = 1 - math.frexp(scale)[1]
            b_high, b_low = ([ldexp(x, e) for x in part] if e else part for part in (b_high, b_low))
            c_high = [ldexp(x, k + e) for x, k in zip(c_high, exponents(basis))]
        if not all(map(math.isfinite, b_high + c_high)):
            raise DataError("a coefficient is too large for floating point: change the units")
        B.append(b_high)
        low.append(b_low)
        C.append(c_high if terms.intercept else [0.0, *c_high])
    features = Basis(terms, basis.shift[:width], basis.scale[:width], [])
    return Predictor(features, B, low if cancels else [], C)


def uncancelled_coefficients(expansion: Expansion, b: Vector) -> list[float]:
    """How large each c would be if nothing cancelled."""
    sizes = list(map(abs, b))
    uncancelled = sizes.copy()
    for j, k, (t, _) in expansion:
        uncancelled[j] += abs(t) * sizes[k]
    return uncancelled
