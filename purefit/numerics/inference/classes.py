"""The log-odds of each class against a chosen one, with their uncertainty.

A classifier is fitted as the differences of the other classes from class 0, and a vector of its
covariance's root has the entries of one such class after another. Against class k, each set of
coefficients has that of k subtracted, and so has each part of such a vector.

>>> against_class([[1.0], [5.0]], 1)
[[-1.0], [4.0]]
"""

from __future__ import annotations

from operator import sub

from ..core.double_double import add
from ..design.coefficients import Predictor
from ..design.loops import DoubleDouble

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Floats, Matrix, Vector
    from .uncertainty import Uncertainty


def against_class(sets: Matrix, k: int) -> Floats:
    """The differences of the other classes from class k, given those from class 0."""
    every: list[Vector] = [[0.0] * len(sets[0]), *sets]
    return [list(map(sub, own, every[k])) for other, own in enumerate(every) if other != k]


def predictor_against(f: Predictor, k: int) -> Predictor:
    """The same for a fitted function, which has a set for every class, or for the second of two."""
    zeros = [[0.0] * len(f.b[0])] * len(f.b)
    b, low, c = f.b, f.low or zeros, f.coefficients
    if len(b) == 1:
        b, low, c = zeros + b, zeros + low, [[0.0] * len(c[0]), *c]
    others = [other for other in range(len(b)) if other != k]
    minus = [(-x, -rest) for x, rest in zip(b[k], low[k])]
    high, low = DoubleDouble.of_pairs([list(map(add, zip(b[o], low[o]), minus)) for o in others])
    coefficients = [list(map(sub, c[other], c[k])) for other in others]
    return Predictor(f.basis, list(map(list, high)), list(map(list, low)), coefficients)


def uncertainties_against(joint: Uncertainty, k: int) -> list[Uncertainty]:
    """That of each other class against class k, from the joint one of the fit."""
    p = joint.covariance.basis.terms.column_count

    def roots(root: Matrix) -> list[Matrix]:
        vectors = (against_class([v[j : j + p] for j in range(0, len(v), p)], k) for v in root)
        return list(map(list, zip(*vectors)))

    classical = roots(joint.covariance.root)
    robust = roots(joint.robust) if joint.robust else [None] * len(classical)
    return [
        joint.replace(covariance=joint.covariance.replace(root=root), robust=other)
        for root, other in zip(classical, robust)
    ]
