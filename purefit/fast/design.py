"""The twins of the loops in numerics/design/loops.py and replacements.py."""

from __future__ import annotations

from ..numerics.design.loops import DoubleDouble
from . import checks
from .buffers import DOUBLES, CMatrix, new, wrapped
from .checks import agree, number, packed, require, rows, twin
from .library import c, ffi
from .work import add_up, check, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.core.records import Matrix, Vector
    from ..numerics.design.basis import Basis
    from .checks import Sizes


def reading_cost(size: Sizes, basis: Any) -> float:
    """Of one row of the design."""
    return (size["p"] + size["t"]) * (0.5 + 0.7 * bool(basis.replaced) + 0.3 * basis.replaced)  # type: ignore[no-any-return]


def coefficients(size: Sizes, B: Matrix) -> CMatrix:
    """ "k" vectors, with an entry for each term and perhaps for each target."""
    lent: CMatrix = packed("length", "k")(size, B)
    require(not lent.width or lent.rows in (size["p"], size["p"] + size["t"]), "the coefficients")
    return lent


def precise_coefficients(size: Sizes, B: DoubleDouble) -> tuple[CMatrix, CMatrix]:
    high, low = coefficients(size, B.high), packed("length", "lows")(size, B.low)
    require(low.width in (0, high.width), "the low parts")
    return high, low


def halves(both: CMatrix) -> DoubleDouble:
    return DoubleDouble(both[: both.width // 2], both[both.width // 2 :])


@twin(data=rows, basis=checks.basis, weighted=number)
def design(size: Sizes, data: Any, basis: Any, weighted: float) -> Matrix:
    q, cost = size["p"] + size["t"], 3 * reading_cost(size, basis)
    return fill(c.design, (data, basis, bool(weighted)), size["n"], q, cost)


@twin(data=rows, basis=checks.basis)
def precise_design(size: Sizes, data: Any, basis: Any) -> DoubleDouble:
    q, cost = size["p"] + size["t"], 6 * reading_cost(size, basis)
    return halves(fill(c.precise_design, (data, basis), size["n"], 2 * q, cost))


@twin(data=rows, basis=checks.basis)
def cross_products(size: Sizes, data: Any, basis: Any) -> tuple[Matrix, list[float]]:
    p, q = size["p"], size["p"] + size["t"]
    out, cost = new(DOUBLES, q * p + q), reading_cost(size, basis) + p * (2 * q - p) / 45
    add_up(c.cross_products, (data, basis), size["n"], c.products_size(p, q), out, cost)
    return wrapped(out, p, q), ffi.unpack(out + q * p, q)


@twin(data=rows, basis=checks.basis)
def moments(size: Sizes, data: Any, basis: Any) -> tuple[list[float], list[float]]:
    q, cost = size["p"] + size["t"], 2 * reading_cost(size, basis)
    out = add_up(c.moments, (data, basis), size["n"], 2 * q, new(DOUBLES, 2 * q), cost)
    return ffi.unpack(out, q), ffi.unpack(out + q, q)


@twin(data=rows, basis=checks.basis, B=coefficients)
def design_times(size: Sizes, data: Any, basis: Any, B: CMatrix) -> Matrix:
    if size["n"] == 1:  # One row is all overhead: read the result in the fewest steps.
        out = new(DOUBLES, B.width)
        check(c.design_times(data, basis, B.c, 0, 1, out))
        return [[x] for x in out]
    cost = reading_cost(size, basis) + B.width * (0.5 + B.rows / 30)
    return fill(c.design_times, (data, basis, B.c), size["n"], B.width, cost, 64)


@twin(data=rows, basis=checks.basis, B=precise_coefficients)
def precise_design_times(
    size: Sizes, data: Any, basis: Any, B: tuple[CMatrix, CMatrix]
) -> DoubleDouble:
    high, low = B
    cost = 2 * reading_cost(size, basis) + high.width * high.rows / 3
    arguments = data, basis, high.c, low.c
    return halves(fill(c.precise_design_times, arguments, size["n"], 2 * high.width, cost, 64))


@twin(data=rows, basis=checks.basis, B=coefficients)
def squared_norms(size: Sizes, data: Any, basis: Any, B: CMatrix) -> Vector:
    cost = reading_cost(size, basis) + B.width * B.rows / 60
    return fill(c.squared_norms, (data, basis, B.c), size["n"], 1, cost, 64)[0]


@twin(data=rows, basis=checks.basis, B=precise_coefficients)
def residual_products(
    size: Sizes, data: Any, basis: Any, B: tuple[CMatrix, CMatrix]
) -> tuple[DoubleDouble, list[float]]:
    (high, low), p, t = B, size["p"], size["t"]
    agree(size, "k", t)
    count, cost = t * (p + 1), 2 * reading_cost(size, basis) + t * p * 0.7
    out = new(DOUBLES, 2 * count)
    add_up(c.residual_products, (data, basis, high.c, low.c), size["n"], count, out, cost)
    found = ffi.unpack(out, 2 * count)
    sums = ([found[start + k * p : start + k * p + p] for k in range(t)] for start in (0, count))
    return DoubleDouble(*sums), found[t * p : count]


def basis_alone(size: Sizes, basis: Basis) -> Any:
    lent, size["p"], _, _ = checks.lend_basis(basis)
    return lent


def precise_vectors(size: Sizes, U: DoubleDouble) -> tuple[CMatrix, CMatrix]:
    return packed("p", "k")(size, U.high), packed("p", "k")(size, U.low)


@twin(basis=basis_alone, U=precise_vectors)
def before_replacements(size: Sizes, basis: Any, U: tuple[CMatrix, CMatrix]) -> DoubleDouble:
    p, count = size["p"], size["k"]
    out = new(DOUBLES, 2 * count * p)
    c.before_replacements(basis, U[0].c, U[1].c, out)
    vectors = [ffi.unpack(out + k * p, p) for k in range(2 * count)]
    return DoubleDouble(vectors[:count], vectors[count:])
