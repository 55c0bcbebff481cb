"""The problem that the lasso's solvers take: find the coefficients c that minimise

    ‖y - M·(c - origin)‖²/2 + Σ (l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2),

where some cⱼ may be bound not to be negative. M is a list of columns, with any weights already
multiplied in. An intercept is just a first column that has no penalty and no bound.

The origin is 0, except in a step of Newton's method for a generalised linear model. There it is the
current c, so that only the change in c suffers rounding.

>>> penalty_at([2.0, -1.0], l1=[1.0, 1.0], l2=[0.0, 4.0])
5.0
"""

from __future__ import annotations

from itertools import compress

from ..core.algebra import centred, squared_lengths, weighted_sum
from ..core.columns import apply_function
from ..core.records import Matrix, Record, Vector

#: Rounding may leave this share of the length of a column, after regression on others that span it.
DEPENDENT = 1e-12


class LassoProblem(Record):
    """Penalised least squares. Every field after `y` has an entry for each column of M."""

    M: Matrix
    y: Vector
    origin: Vector  # If it is not 0, a solver must start there, and l2 must be 0.
    l1: Vector
    l2: Vector
    positive: Vector  # 1 for a coefficient that may not be negative, and 0 for a free one.
    #: A column depends on others if its residual, after regression on them, is no longer than this.
    tolerances: Vector


def penalised_problem(M: Matrix, y: Vector, l1: Vector, l2: Vector) -> LassoProblem:
    """The problem with these penalties, no bound, and no allowance for rounding in M."""
    zeros = [0.0] * len(M)
    return LassoProblem(M=M, y=y, origin=zeros, l1=l1, l2=l2, positive=zeros, tolerances=zeros)


def length_tolerances(columns: Matrix) -> Vector:
    """For each column, the length below which its residual on other columns counts as 0."""
    lengths = apply_function("sqrt", squared_lengths(columns))
    return weighted_sum([DEPENDENT], [lengths])


def penalty_at(c: Vector, l1: Vector, l2: Vector) -> float:
    """Σ (l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2)."""
    return sum((l1[j] + l2[j] * abs(c[j]) / 2) * abs(c[j]) for j in nonzero_columns(c))


def nonzero_columns(c: Vector) -> list[int]:
    """The numbers of the coefficients that are not 0."""
    return list(compress(range(len(c)), c))


def centred_target(problem: LassoProblem, intercept: bool) -> Vector:
    """The residuals of the model without terms: y, less its part along any intercept's column."""
    return centred(problem.y, problem.M[0]) if intercept else problem.y
