"""Between a basis and the user's own terms, on which an L1 penalty or a bound must act.

One fitted function has three sets of coefficients:

    c   of the original terms, the user's own, such as x and x²;
    b   of the shifted terms, in which each feature is moved near 0: x - 2020 and (x - 2020)²;
    u   of the basis: the shifted terms, with any nearly collinear one replaced by its residual.

Least squares can work with u alone. But the lasso makes zeros of c, so it needs a column for each
original term. That column is the term less its value at the shift, as in x² - 2020², times a power
of two. This changes only the intercept c₀, which becomes the fit at the shift, and the scale of the
other cⱼ. Their zeros and signs are the user's.

Each term is one of the `products` of features, and they are `linear` if each is just a feature. An
equation's `null` vectors are its dependences. `low` is the low half of a double-double.

>>> from ..design.terms import arrange
>>> square = Basis(arrange([(0,), (0, 0)], 1, True), shift=[10.0], scale=[1.0], replacements=[])
>>> in_basis(square, [0.0, 0.0, 1.0])  # x² - 100 = 20·(x - 10) + (x - 10)²
[0.0, 20.0, 1.0]
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ...reference.errors import DataError
from ..core.algebra import product, squared_lengths, weighted_sum
from ..core.elimination import Elimination
from ..core.records import Matrix, Vector
from ..design.basis import Basis, original_in_shifted, unscaled_basis
from ..design.coefficients import (
    CANCELLATION,
    Predictor,
    expansion_matrix,
    predictor,
    shifted_and_original,
    uncancelled_coefficients,
)
from ..design.loops import DoubleDouble
from ..design.replacements import after_replacements, unreplaced_columns
from ..design.terms import Expansion, Terms
from ..linear.normal_equation import NormalEquation

#: A fit still has nine digits if a shifted term is this share of the length of its original one.
LEAST_SHARE = 1e-11
#: The powers of a lone feature allow far less. In the Cholesky factor each has a row in which the
#: lower ones are 0, so what sets it apart is not added to anything that could round it away.
LEAST_SHARE_OF_LONE_FEATURE = 1e-25


def lower_terms(basis: Basis) -> Expansion:
    """Each (j, k, t) for which the column of original term k holds t times the shifted term j.

    The column also holds shifted term k itself. Each t is a pair of doubles, to be added.
    """
    if basis.terms.is_linear:
        return []
    first = basis.terms.first_slope  # The intercept takes up the constants.
    return [(j, k, t) for j, k, t in original_in_shifted(basis) if j >= first]


def original_columns(columns: Matrix, basis: Basis) -> Matrix:
    """The columns of the original terms, for rows that are given in the columns of the basis."""
    shifted = unreplaced_columns(columns, basis)
    if basis.terms.is_linear:
        return shifted
    return product(shifted, expansion_matrix(basis.terms.column_count, lower_terms(basis)).high)


def check_powers_distinct(equation: NormalEquation, M: Matrix, score_count: int = 1) -> None:
    """Refuse original columns M that round away what sets a power apart from the lower ones.

    `score_count` is the number of linear predictors of a row, which only softmax makes more than 1.
    """
    is_lone = equation.basis.terms.feature_count == 1 and score_count == 1 and not equation.null
    least_share = LEAST_SHARE_OF_LONE_FEATURE if is_lone else LEAST_SHARE
    for shifted_length, square in zip(equation.lengths, squared_lengths(M)):
        if 0 < shifted_length < least_share * math.sqrt(square):
            raise DataError(
                "a feature is so far from 0 that floating point cannot tell its powers apart, as "
                "an L1 penalty or positive=True must: subtract a start value, or lower the degree"
            )


def cancels(basis: Basis, lengths: Vector, c: Vector, size: float) -> bool:
    """Whether the terms times c are so much longer than `size` that their sum loses digits.

    `lengths` are those of the shifted terms' columns, and `size` is about that of the fit.
    """
    b_if_nothing_cancelled = uncancelled_coefficients(lower_terms(basis), c)
    return dot(b_if_nothing_cancelled, lengths) > CANCELLATION * size


def shifted_coefficients(basis: Basis, c: Vector) -> list[float]:
    """The coefficients b of the function that has the coefficients c."""
    b = list(c)
    for j, k, (t, _) in lower_terms(basis):
        b[j] += t * c[k]
    return b


def in_basis(basis: Basis, c: Vector) -> list[float]:
    """The coefficients u of the function that has the coefficients c. The sums may cancel."""
    return after_replacements(shifted_coefficients(basis, c), basis.replacements)


def coefficients_that_fit(elimination: Elimination, guess: Vector, fitted: Vector) -> Vector:
    """The u with R·u = `fitted`, where R is the Cholesky factor of the basis's cross-products.

    A column that depends on earlier ones has the pivot 0, and keeps its coefficient in `guess`.
    """
    pivots = elimination.pivots
    inverse_of_R = elimination.root  # It has a column of full length for each pivot.
    if all(pivots):
        return weighted_sum(fitted, inverse_of_R)
    guessed = [0.0 if pivot else value for value, pivot in zip(guess, pivots)]
    fit_of_guessed = weighted_sum(guessed, elimination.triangle[: len(guessed)])
    rest = [whole - part for whole, part, pivot in zip(fitted, fit_of_guessed, pivots) if pivot]
    return [x + solved for x, solved in zip(guessed, weighted_sum(rest, inverse_of_R))]


def sparse_predictor(basis: Basis, C: Matrix, exact: DoubleDouble | None) -> Predictor:
    """The fitted function with a vector c in C for each target or class. Its zeros stay exact.

    If the terms cancel too far to predict with c, `exact` must give the u of the same function.
    """
    if exact is None:
        b = DoubleDouble.of([shifted_coefficients(basis, c) for c in C])
    else:
        b, _ = shifted_and_original(basis, exact)
    if basis.terms.intercept:  # c₀ is the fit at the shift, and the user's intercept that at 0.
        at_shift = values_at_shift(basis)
        C = [[c[0] - dot(at_shift, c[1:]), *c[1:]] for c in C]
    return predictor(basis, b, DoubleDouble.of(C), cancels=exact is not None)


def values_at_shift(basis: Basis) -> list[float]:
    """The value of each scaled original term at the shift, in a model with an intercept."""
    if basis.terms.is_linear:
        return multiply(basis.shift, basis.scale)[: basis.terms.slope_count]
    constants = {k: t for j, k, (t, _) in original_in_shifted(basis) if j == 0}
    return [constants.get(k, 0.0) for k in range(1, basis.terms.column_count)]


def in_terms(f: Predictor, terms: Terms) -> Predictor:
    """f as a function of the features, if it was fitted with each of the `terms` as a feature."""
    if f.basis.terms.is_linear == terms.is_linear:  # It was fitted to the features themselves.
        return f
    # These always begin with an intercept, which is 0 if the model has none.
    b = [list(c) if terms.intercept else c[1:] for c in f.coefficients]
    return Predictor(basis=unscaled_basis(terms), b=b, low=[], coefficients=f.coefficients)
