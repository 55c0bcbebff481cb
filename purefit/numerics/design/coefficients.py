"""From the coefficients that a solver finds to a fitted function, and to those that the user reads.

One function has three sets of coefficients:

    c  of the original terms, which are the user's own, such as x and x²;
    b  of the shifted terms, in which each x has become (x - shift)·scale, near 0;
    u  of the basis: the shifted terms, with any nearly collinear one replaced by its residual.

Solvers find u. Undoing the replacements gives b, and multiplying out the shifts gives c. Until the
scales, which are powers of two, are taken out at the very end, c is called "scaled".

Σ cⱼ·(original term j) can cancel ruinously however well c is rounded, so predictions use b. Each cⱼ
is a linear function of u, just as a fitted value is. So it is computed as fitted values are, from a
row that stands for it, and so are its standard error and its penalty.

`DoubleDouble` holds vectors in double-double: each number is high + low, which gives it 32 digits.

>>> from .terms import linear_terms
>>> basis = Basis(linear_terms(1, True), [10.0], [0.5], [])
>>> b, c = shifted_and_original(basis, DoubleDouble.of([[1.0, 4.0]]))
>>> line = predictor(basis, b, c, cancels=False)
>>> line.coefficients, predict(line, [[11.0]], 1)
([[-19.0, 2.0]], [[3.0]])
"""

from __future__ import annotations

import math
from operator import mul, neg

from ...reference.arithmetic import dot
from ...reference.errors import DataError
from ..core.algebra import as_design, diagonal_matrix, matrix_of_entries
from ..core.double_double import add, ldexp, left_operand, precise_dot, right_operand
from ..core.records import Data, DesignRows, Floats, Matrix, Record, Vector
from .basis import Basis, exponents, shifted_in_original
from .loops import DoubleDouble, cross_products, design_times, precise_design_times
from .replacements import before_replacements
from .terms import Expansion

#: Terms this much larger than their sum would cost a prediction three digits.
CANCELLATION = 1e3


class Predictor(Record):
    """A fitted function, with a row of each matrix for each target or class."""

    basis: Basis  # The shifts and scales of the features. It has no replacements.
    b: Floats  # The coefficients of the shifted terms, in the target's own units.
    low: Floats  # What rounding took from b, if the terms cancel so far that it matters.
    coefficients: Floats  # c, unscaled. The intercept comes first, and is 0 if the model has none.

    def of_columns(self, output: int) -> list[float]:
        """The coefficients of one target or class, without an intercept that the model lacks."""
        c = self.coefficients[output]
        return c if self.basis.terms.intercept else c[1:]

    def without_last_output(self) -> Predictor:
        return self.replace(b=self.b[:-1], low=self.low[:-1], coefficients=self.coefficients[:-1])


class Fit(Record):
    """A fitted function, and how far the data determine its coefficients."""

    predictor: Predictor
    rank: int  # How many terms are independent. The intercept is not counted.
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
    """The values of f at the n rows of X, with a column for each target or class."""
    data = Data(X, [], None, n)
    if f.low:
        return precise_design_times(data, f.basis, DoubleDouble(f.b, f.low)).high
    return design_times(data, f.basis, f.b)


def scaled_residuals(data: Data, basis: Basis, u: DoubleDouble) -> Matrix:
    """y - Z·u for each target, in the scale of the basis.

    u is high + low. If the low parts are not all 0, the sums are taken to 32 digits.
    """
    # The targets follow the terms as columns, so a residual has the coefficients -u, and 1 for y.
    targets = range(len(data.Y))
    high = [[-x for x in u.high[t]] + [1.0 if k == t else 0.0 for k in targets] for t in targets]
    low = [[-x for x in u.low[t]] + [0.0 for _ in targets] for t in targets]
    if any(map(any, low)):
        return precise_design_times(data, basis, DoubleDouble(high, low)).high
    return design_times(data, basis, high)


def expansion_matrix(size: int, expansion: Expansion) -> DoubleDouble:
    """The matrix that turns b into c: column k is shifted term k, in the original terms."""
    high = [(j, j, 1.0) for j in range(size)] + [(j, k, t[0]) for j, k, t in expansion]
    low = [(j, k, t[1]) for j, k, t in expansion if t[1]]
    return DoubleDouble(
        high=matrix_of_entries(size, size, high),
        low=matrix_of_entries(size, size, low) if low else [],
    )


def coefficient_rows(basis: Basis) -> DesignRows:
    """A design matrix whose fitted values are the scaled c: row j stands for cⱼ."""
    terms = basis.terms
    p = terms.column_count
    if terms.is_linear and terms.intercept:  # The shifts change only the intercept, and are exact.
        origin = [(0, j, -a * s) for j, a, s in zip(range(1, p), basis.shift, basis.scale)]
        return as_design(matrix_of_entries(p, p, origin + [(j, j, 1.0) for j in range(p)]))
    matrix = expansion_matrix(p, shifted_in_original(basis))
    return DesignRows(X=matrix.high, Y=[], w=None, n=p, low=matrix.low)


def scaled_penalties(basis: Basis, penalties: Vector, power: int) -> list[float]:
    """The factors that give Σ penaltiesⱼ·|cⱼ|^power from the scaled c. An intercept gets a 0."""
    if is_scaled(basis):
        of_terms = exponents(basis)[basis.terms.first_slope :]
        penalties = [ldexp(x, power * e) for x, e in zip(penalties, of_terms)]
    return [0.0, *penalties] if basis.terms.intercept else list(penalties)


def is_scaled(basis: Basis) -> bool:
    """Whether any column has a scale other than 1."""
    return basis.scale.count(1.0) < len(basis.scale)


def penalty_rows(basis: Basis, ridge: Vector, targets: int) -> DesignRows:
    """Rows with y = 0 whose weighted sum of squared residuals is the penalty Σ ridgeⱼ·cⱼ²."""
    rows = coefficient_rows(basis)
    return rows.replace(Y=[[0.0] * rows.n] * targets, w=scaled_penalties(basis, ridge, power=2))


def penalty_matrix(basis: Basis, ridge: Vector) -> Matrix:
    """The matrix P for which uᵀPu is the penalty Σ ridgeⱼ·cⱼ²."""
    if basis.terms.is_linear and not basis.replacements:
        return diagonal_matrix(scaled_penalties(basis, ridge, power=2))
    P, _ = cross_products(penalty_rows(basis, ridge, targets=0), basis)
    return P


def shifted_and_original(basis: Basis, u: DoubleDouble) -> tuple[DoubleDouble, DoubleDouble]:
    """b and the scaled c for each u. The targets' shifts are not added back yet."""
    b = before_replacements(basis, u) if basis.replacements else u
    if not basis.terms.is_linear:
        return b, precise_design_times(coefficient_rows(basis), basis, u)
    if not basis.terms.intercept:
        return b, b
    # Without products, the shifts change only the intercept: it is the fit at x = 0.
    origin = [1.0, *map(mul, map(neg, basis.shift[: basis.terms.feature_count]), basis.scale)]
    if not any(map(any, b.low)):
        return b, DoubleDouble([[dot(origin, each), *each[1:]] for each in b.high], b.low)
    row = left_operand(origin, [0.0] * len(origin))
    c_high = [list(each) for each in b.high]
    c_low = [list(each) for each in b.low]
    for high, low in zip(c_high, c_low):
        high[0], low[0] = precise_dot(row, right_operand(high, low))
    return b, DoubleDouble(c_high, c_low)


def predictor(basis: Basis, b: DoubleDouble, c: DoubleDouble, cancels: bool) -> Predictor:
    """The fitted function for b and the scaled c, with the targets' shifts and scales undone.

    If the shifted terms cancel, it keeps b in double-double.
    """
    terms = basis.terms
    scaled = is_scaled(basis)
    targets = basis.targets() or [(0.0, 1.0)] * len(b.high)  # Scores have no shift or scale.
    B, low, C = [], [], []
    for t, (shift, scale) in enumerate(targets):
        b_high = list(b.high[t])
        b_low = list(b.low[t])
        c_high = list(c.high[t])
        if terms.intercept:
            b_high[0], b_low[0] = add((b_high[0], b_low[0]), (shift * scale, 0.0))
            c_high[0] = (c_high[0] + shift * scale) + c.low[t][0]
        if scaled:
            undo = 1 - math.frexp(scale)[1]  # -log₂ of the target's scale.
            if undo:
                b_high = [ldexp(x, undo) for x in b_high]
                b_low = [ldexp(x, undo) for x in b_low]
            c_high = [ldexp(x, e + undo) for x, e in zip(c_high, exponents(basis))]
        if not all(map(math.isfinite, b_high + c_high)):
            raise DataError("a coefficient is too large for floating point: change the units")
        B.append(b_high)
        low.append(b_low)
        C.append(c_high if terms.intercept else [0.0, *c_high])
    width = terms.feature_count
    of_features = Basis(terms, basis.shift[:width], basis.scale[:width], [])
    return Predictor(of_features, B, low if cancels else [], C)


def uncancelled_coefficients(expansion: Expansion, b: Vector) -> list[float]:
    """How large each c would be if the parts that it gets from b all had the same sign."""
    sizes = list(map(abs, b))
    uncancelled = sizes.copy()
    for j, k, (t, _) in expansion:
        uncancelled[j] += abs(t) * sizes[k]
    return uncancelled
