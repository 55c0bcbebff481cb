"""The variance of a coefficient or of a fitted value, for noise of size 1: gᵀA⁻¹g.

With A⁻¹ = Σ r·rᵀ, that is Σ (g·r)², a sum in which nothing cancels.

>>> from .normal_equation import normal_equation
>>> from .terms import plain_terms
>>> equation = normal_equation(Data([[1.0, 2.0, 3.0, 4.0]], [], None, 4), plain_terms(1, True))
>>> [round(error**2, 12) for error in unit_errors(covariance_of(equation), 1.0)]
[1.5, 0.2]
"""

from __future__ import annotations

import math

from ..reference.inference import standard_error
from .basis import Basis, exponents
from .coefficients import coefficient_rows
from .dependence import NullVector
from .design import combine, squared_norms
from .double_length import ldexp
from .normal_equation import Equation
from .records import Data, Matrix, Record, Vector


class Covariance(Record):
    """A⁻¹, which is the covariance of u for noise of size 1."""

    basis: Basis
    root: Matrix
    null: list[NullVector]


def covariance_of(equation: Equation) -> Covariance:
    return Covariance(equation.basis, equation.elimination.kept_root(), equation.null)


def unit_errors(covariance: Covariance, s: float, exponent: int = 0) -> list[float]:
    """The standard error of each of the user's coefficients, for noise of size s·2^exponent."""
    basis = covariance.basis
    variances = squared_norms(coefficient_rows(basis), basis, covariance.root)
    errors = [standard_error(s, variance) for variance in variances]
    return [ldexp(error, e + exponent) for error, e in zip(errors, exponents(basis))]


def fitted_variances(covariance: Covariance, rows: Data) -> Vector:
    """zᵀA⁻¹z for each row. It is infinite where a null vector would change the fit."""
    basis = covariance.basis
    variances = squared_norms(rows, basis, covariance.root)
    for vector, noise in covariance.null:
        (changes,) = combine(rows, basis.unreplaced(), [vector])
        # A row's share of the noise is about the root of its leverage. This is far beyond it.
        limits = (1e3 * noise * math.sqrt(variance) for variance in variances)
        beyond = zip(variances, changes, limits)
        variances = [math.inf if abs(change) > most else x for x, change, most in beyond]
    return variances
