"""The twins of the loops in numerics/likelihood.py."""

from __future__ import annotations

from . import buffers, checks
from .buffers import DOUBLES, Table, new, remembered, wrapped
from .checks import agree, number, packed, require, rows, twin, vector, whole
from .library import c, ffi
from .work import add_up, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.basis import Basis
    from ..numerics.likelihood import Family
    from ..numerics.records import Data, Matrix, Vector
    from .checks import Sizes


count_of_scores = whole(1, name="scores")


@remembered
def with_packed_targets(data: Data) -> tuple[Any, ...]:
    return (data.replace(Y=buffers.packed(data.Y)),)


def responses(size: Sizes, data: Data) -> Any:
    """Rows whose targets are read as they are: y, and perhaps an offset."""
    lent = rows(size, with_packed_targets(data))
    require(size["t"] in (1, 2) and not (lent.low and lent.low.width > size["m"]), "the targets")
    return lent


def basis_of_features(size: Sizes, basis: Basis) -> Any:
    size["t"] = 0
    return checks.basis(size, basis)


def family_of(size: Sizes, family: Family) -> bool:
    agree(size, "unknowns", size["p"] * count_of_scores(size, family.scores))
    return bool(family.poisson)


@twin(
    data=responses,
    basis=basis_of_features,
    family=family_of,
    theta=vector("unknowns"),
    P=packed("unknowns", "penalised"),
    hessian=number,
)
def likelihood(
    size: Sizes, data: Any, basis: Any, is_poisson: bool, theta: Any, P: Table, wanted: float
) -> tuple[float, Vector, Matrix]:
    m, p, scores, hessian = size["unknowns"], size["p"], size["scores"], bool(wanted)
    require(m and P.width in (0, m), "the penalty")
    out = new(DOUBLES, (m + 1) * (1 + hessian * m))
    cost = 6 * scores + m * (0.8 + hessian * m / 45) + 0.3 * p * basis.replaced
    arguments = data, basis, is_poisson, scores, theta, P.c, hessian
    add_up(
        c.likelihood, arguments, size["n"], c.likelihood_size(p, scores, hessian), out, cost, 0.2
    )
    equation = wrapped(out, m, m + 1, m + 1) if hessian else []
    return out[0], ffi.unpack(out + 1, m), equation


@twin(data=responses)
def count_totals(size: Sizes, data: Any) -> list[float]:
    return list(add_up(c.count_totals, (data,), size["n"], 5, new(DOUBLES, 5), 5, 0.05))


@twin(scores=packed("n", "k"), y=vector("n"), is_poisson=number)
def margins(size: Sizes, scores: Table, y: Any, is_poisson: float) -> Matrix:
    return fill(c.margins, (scores.c, y, bool(is_poisson)), scores.rows, 2, 2 * scores.width)


@twin(scores=packed("n", "k"), logarithm=number)
def softmax(size: Sizes, scores: Table, logarithm: float) -> Matrix:
    require(scores.width, "the scores")
    classes = max(scores.width, 2)
    return fill(c.softmax, (scores.c, bool(logarithm)), scores.rows, classes, 2 * classes)


@twin(scores=packed("n", "k"))
def most_likely(size: Sizes, scores: Table) -> Vector:
    return fill(c.most_likely, (scores.c,), scores.rows, 1, scores.width / 2)[0]
