"""Coefficients and rows, carried across the replacements of a basis.

A replacement makes Z·t the new column j. A coefficient uⱼ of that column therefore stands for uⱼ·t
of the old ones.

>>> basis = identity_basis(2).replace(replacements=[(1, [-3.0, 1.0])])
>>> before_replacements(basis, Precise.of([[1.0, 2.0]])).high
[[-5.0, 2.0]]
>>> after_replacements([-5.0, 2.0], basis.replacements)
[1.0, 2.0]
"""

from __future__ import annotations

from itertools import compress
from operator import neg

from ..core.algebra import as_rows
from ..core.double_double import add, multiply
from ..core.kernels import kernel
from ..core.records import Matrix, Vector
from .basis import Basis, Replacement, identity_basis
from .loops import Precise, design


def inverse_basis(basis: Basis) -> Basis:
    """The basis whose replacements undo those of this one."""
    undoing = [
        (j, [*map(neg, t[:j]), 1.0, *map(neg, t[j + 1 :])]) for j, t in reversed(basis.replacements)
    ]
    return basis.replace(replacements=undoing)


@kernel
def before_replacements(basis: Basis, U: Precise) -> Precise:
    """For each u, the coefficients b of the unreplaced columns that give the same fit."""
    B = [list(zip(high, low)) for high, low in zip(*U)]
    for b in B:
        for j, t in reversed(basis.replacements):
            u_j, b[j] = b[j], (0.0, 0.0)
            for k in compress(range(len(t)), t):
                b[k] = add(b[k], multiply(u_j, (t[k], 0.0)))
    return Precise.of_pairs(B)


def after_replacements(b: Vector, replacements: list[Replacement]) -> list[float]:
    """The coefficients that give the same fit as b, once these replacements are made."""
    if not replacements:
        return list(b)
    undoing = inverse_basis(identity_basis(len(b)).replace(replacements=replacements))
    return list(before_replacements(undoing, Precise.of([b])).high[0])


def unreplaced_columns(columns: Matrix, basis: Basis) -> Matrix:
    """From rows in a basis to the same rows in its shifted terms."""
    if not basis.replacements:
        return columns
    return design(as_rows(columns), inverse_basis(basis), False)
