"""The twins of the loops in numerics/glm/."""

from __future__ import annotations

from . import buffers, checks
from .buffers import DOUBLES, NULL, CMatrix, doubles, new, remembered, wrapped
from .checks import agree, number, optional, packed, require, rows, twin, vector, whole
from .library import c, ffi
from .work import add_up, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.core.records import Data, Matrix, Vector
    from ..numerics.design.basis import Basis
    from ..reference.families import Family
    from .checks import Sizes


@remembered
def lend_targets(data: Data) -> tuple[Any, ...]:
    require(data.offset is None or len(data.offset) == data.n, "the offset")
    offset = NULL if data.offset is None else doubles(data.offset)
    return ((data.replace(Y=buffers.packed(data.Y)), offset),)


def rows_with_y(size: Sizes, data: Data) -> tuple[Any, Any]:
    """Rows with one target, which C reads as it is; and their offset."""
    with_packed_y, offset = lend_targets(data)
    lent = rows(size, with_packed_y)
    require(size["t"] == 1 and not (lent.low and lent.low.width > size["m"]), "the targets")
    return lent, offset


def basis_of_features(size: Sizes, basis: Basis) -> Any:
    size["t"] = 0
    return checks.basis(size, basis)


def family_of_c(size: Sizes, family: Family) -> tuple[int, float]:
    """The family's place in the table of families.c, and its theta. It has so many "scores"."""
    scores = whole(1, name="scores")(size, family.score_count)
    place: int = c.family_number(family.name.encode(), scores)
    if place < 0:
        raise checks.Mismatch(f"the table in families.c has no family {family.name!r}")
    return place, float(family.theta)


@twin(
    data=rows_with_y,
    basis=basis_of_features,
    family=family_of_c,
    theta=vector("unknowns"),
    P=packed("unknowns", "penalised"),
    hessian=number,
)
def likelihood(
    size: Sizes, data: Any, basis: Any, family: Any, theta: Any, P: CMatrix, wanted: float
) -> tuple[float, Vector, Matrix]:
    m, p, scores, hessian = size["unknowns"], size["p"], size["scores"], bool(wanted)
    agree(size, "unknowns", p * scores)
    require(m and P.width in (0, m), "the penalty")
    out = new(DOUBLES, (m + 1) * (1 + hessian * m))
    cost = 6 * scores + m * (0.8 + hessian * m / 45) + 0.3 * p * basis.replaced
    arguments = *data, basis, family, scores, theta, P.c, hessian
    add_up(
        c.likelihood, arguments, size["n"], c.likelihood_size(p, scores, hessian), out, cost, 0.2
    )
    equation = wrapped(out, m, m + 1, m + 1) if hessian else []
    return out[0], ffi.unpack(out + 1, m), equation


@twin(data=rows_with_y, family=family_of_c)
def family_totals(size: Sizes, data: Any, family: Any) -> Vector:
    out = add_up(c.family_totals, (data[0], family), size["n"], 4, new(DOUBLES, 4), 2, 0.05)
    return list(out)


@twin(family=family_of_c, y=vector("n"), scores=vector("n"))
def responses(size: Sizes, family: Any, y: Any, scores: Any) -> Matrix:
    require(size["scores"] == 1, "the family")
    return fill(c.responses, (family, y, scores, size["n"]), size["n"], 3, 10)


@twin(family=family_of_c, y=vector("n"), scores=vector("n"), w=optional(vector("n")))
def weighted_responses(size: Sizes, family: Any, y: Any, scores: Any, w: Any) -> Matrix:
    require(size["scores"] == 1, "the family")
    return fill(c.weighted_responses, (family, y, scores, w, size["n"]), size["n"], 2, 5)


@twin(y=vector("n"), scores=vector("n"), w=optional(vector("n")), theta=number)
def theta_slopes(size: Sizes, y: Any, scores: Any, w: Any, theta: float) -> Vector:
    require(theta > 0, "theta")
    return list(
        add_up(c.theta_slopes, (y, scores, w, theta), size["n"], 2, new(DOUBLES, 2), 5, 0.01)
    )


@twin(changes=packed("n", "k"), y=vector("n"), low=number, high=number)
def margins(size: Sizes, changes: CMatrix, y: Any, low: float, high: float) -> Matrix:
    return fill(c.margins, (changes.c, y, low, high), changes.rows, 2, 2 * changes.width)


@twin(scores=packed("n", "k"), logarithm=number)
def softmax(size: Sizes, scores: CMatrix, logarithm: float) -> Matrix:
    require(scores.width, "the scores")
    classes = max(scores.width, 2)
    return fill(c.softmax, (scores.c, bool(logarithm)), scores.rows, classes, 2 * classes)


@twin(scores=packed("n", "k"))
def most_likely(size: Sizes, scores: CMatrix) -> Vector:
    return fill(c.most_likely, (scores.c,), scores.rows, 1, scores.width / 2)[0]
