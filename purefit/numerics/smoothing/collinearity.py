"""Features that are combinations of others, exactly or nearly, would spoil every normal equation.

A local fit depends only on the span of its terms. So a term that is a combination of the others is
left out, and one that is nearly so gives way to its residual from a regression on them.

>>> independent_basis([[0.0, 1.0, 1.0, 0.0]], 2, [1.0])  # A 0/1 feature is its own square.
[(0, 0), (0, 1)]
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot
from ..core.columns import ranges
from ..core.elimination import RESOLUTION, gauss_jordan
from ..core.records import TIE, Data, Matrix, Record, Vector
from ..design.basis import Basis, scaled_basis
from ..design.loops import combine, cross_products
from ..design.terms import linear_terms
from .polynomials import PRECISE, Problem, Terms, polynomial_terms
from .rotations import independent_terms

#: A feature is nearly dependent if regression on earlier ones leaves this share of its square.
NEARLY = 1e-6


class Substitution(Record):
    """Residuals as further features, which take part in the terms but not in the distances."""

    features: list[int]  # Those of the regressions.
    basis: Basis
    replaced: list[int]  # The feature that each residual stands in for.
    regressions: Matrix  # The coefficients in that basis that give each residual.
    points: Data  # With the residuals after the features.
    terms: Terms
    spans: list[float]  # The range of each residual.
    rounding: float  # The most that rounding in the features moves one, relative to its range.


def independent_basis(X: Matrix, degree: int, spans: Vector) -> Terms:
    """As few terms as span the polynomials on these rows.

    In a vast unit, products are tiny, so the features get their pivots first. Only such a choice
    is a basis about every origin.
    """
    terms, unit = polynomial_terms(len(X), degree), [min(s * 2.0**100, 2.0**1023) for s in spans]
    problem = Problem(Data(X, [], None, len(X[0])), terms, unit, unit)
    return [terms[j] for j in independent_terms(problem, PRECISE)]


def substitution(points: Data, terms: Terms, sizes: Vector) -> Substitution | None:
    """For a plane with these terms, if any is nearly dependent. `sizes` has each greatest |x|."""
    features = [k - 1 for _, k in terms[1:]]
    if len(features) < 2 or any(j for j, _ in terms):
        return None
    data = Data([points.X[j] for j in features], [], None, points.n)
    basis = scaled_basis(linear_terms(len(features), True), ranges(data, 1))
    elimination = gauss_jordan(cross_products(data, basis)[0], [0.0] * len(terms), RESOLUTION)
    replaced = [
        j
        for j, pivot in enumerate(elimination.pivots)
        if pivot < NEARLY * elimination.uncancelled[j]
    ]
    if not replaced:
        return None
    regressions = [elimination.regressions[j] for j in replaced]
    residuals = combine(data, basis, regressions)
    low, _, high = ranges(Data(residuals, [], None, points.n), 1)
    spans = [b - a or 1.0 for a, b in zip(low, high)]
    errors = [TIE * sizes[j] * scale for j, scale in zip(features, basis.scale)]
    rounding = max(dot(list(map(abs, t))[1:], errors) / s for t, s in zip(regressions, spans))
    kept = [term for j, term in enumerate(terms) if j not in replaced]
    new = [(0, len(points.X) + k + 1) for k in range(len(replaced))]
    points = points.replace(X=[*points.X, *residuals])
    own = [features[j - 1] for j in replaced]
    return Substitution(features, basis, own, regressions, points, kept + new, spans, rounding)


def substituted(change: Substitution, problem: Problem, queries: Matrix) -> tuple[Problem, Matrix]:
    """The same problem and queries, with the residuals."""
    rows = Data([queries[j] for j in change.features], [], None, len(queries[0]))
    tau, unit = [*problem.tau, *[math.inf] * len(change.spans)], [*problem.unit, *change.spans]
    residuals = combine(rows, change.basis, change.regressions)
    return Problem(change.points, change.terms, tau, unit), [*queries, *residuals]
