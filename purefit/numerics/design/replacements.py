"""Convert coefficients and rows between a basis and the same basis without its replacements.

A replacement (j, t) swaps column j of the design matrix Z, which is nearly a combination of other
columns, for its residual Z·t, where tⱼ = 1. The fits stay the same, but lose fewer digits. u are
the coefficients after the replacements, and b those before. The coefficient uⱼ of the new column
stands for the coefficients uⱼ·t of the old ones.

`DoubleDouble` holds vectors in double-double: each number is high + low, which gives it 32 digits.
A function marked `@kernel` has a twin in C.

>>> basis = identity_basis(2).replace(replacements=[(1, [-3.0, 1.0])])
>>> before_replacements(basis, DoubleDouble.of([[1.0, 2.0]])).high
[[-5.0, 2.0]]
>>> after_replacements([-5.0, 2.0], basis.replacements)
[1.0, 2.0]
"""

from __future__ import annotations

from itertools import compress
from operator import neg

from ..core.algebra import as_design
from ..core.double_double import add, multiply
from ..core.kernels import kernel
from ..core.records import Matrix, Vector
from .basis import Basis, Replacement, identity_basis
from .loops import UNWEIGHTED, DoubleDouble, design


def inverse_basis(basis: Basis) -> Basis:
    """The basis whose replacements undo those of this one."""
    undoing: list[Replacement] = []
    for j, t in reversed(basis.replacements):
        opposite = list(map(neg, t))
        opposite[j] = 1.0
        undoing.append((j, opposite))
    return basis.replace(replacements=undoing)


@kernel
def before_replacements(basis: Basis, U: DoubleDouble) -> DoubleDouble:
    """For each u in U, the b that gives the same fit before the replacements."""
    B = [list(zip(high, low)) for high, low in zip(U.high, U.low)]
    for b in B:
        for j, t in reversed(basis.replacements):
            u_j = b[j]
            b[j] = (0.0, 0.0)
            for k in compress(range(len(t)), t):  # Where t is not 0.
                b[k] = add(b[k], multiply(u_j, (t[k], 0.0)))
    return DoubleDouble.of_pairs(B)


def after_replacements(b: Vector, replacements: list[Replacement]) -> list[float]:
    """The coefficients that give the same fit as b, once these replacements are made."""
    if not replacements:
        return list(b)
    undoing = inverse_basis(identity_basis(len(b)).replace(replacements=replacements))
    return list(before_replacements(undoing, DoubleDouble.of([b])).high[0])


def unreplaced_columns(columns: Matrix, basis: Basis) -> Matrix:
    """The columns as they were before the basis's replacements were made in them."""
    if not basis.replacements:
        return columns
    return design(as_design(columns), inverse_basis(basis), UNWEIGHTED)
