"""The one way into C. Each twin declares the type and the shape of all that it reads.

    @twin(A=packed("n", "p"), b=vector("p"))
    def times(size, A, b): ...

A name stands for one size throughout a call, so here b must have an entry for each column of A.
The function is called only if all fits. It gets the sizes, from which it allocates what C writes,
and the arguments in the form that C takes. So no mistake in Python can corrupt memory.
"""

from __future__ import annotations

import operator
from itertools import accumulate, chain

from ..numerics.core.records import DesignRows
from . import buffers
from .buffers import BASIS, DATA, DOUBLES, NOTHING, NULL, doubles, new, remembered, row_numbers
from .library import c

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ..numerics.core.records import Data, Matrix, Vector
    from ..numerics.design.basis import Basis
    from ..numerics.design.terms import Terms

    Sizes = dict[str, int]
    #: Checks an argument against the sizes so far, adds its own, and returns its C form.
    Kind = Callable[[Sizes, Any], Any]
    Function = Callable[..., Any]

TWINS: dict[str, Function] = {}


class Mismatch(ValueError):
    """The arguments of a kernel do not fit together. That is a fault in purefit."""


def twin(**kinds: Kind) -> Callable[[Function], Function]:
    """Make a function the twin of the kernel of its name, with a kind for each argument."""
    checks = tuple(kinds.values())

    def register(function: Function) -> Function:
        def call(*arguments: object) -> object:
            size: Sizes = {}  # With too few arguments, the function itself raises an error.
            return function(size, *[check(size, x) for check, x in zip(checks, arguments)])

        call.__dict__["arguments"] = list(kinds)
        return TWINS.setdefault(function.__name__, call)

    return register


def require(holds: object, what: str) -> None:
    if not holds:
        raise Mismatch(f"a C kernel was called with a mistake in {what}")


def agree(size: Sizes, name: str, value: int) -> None:
    if size.setdefault(name, value) != value:
        raise Mismatch(f"a C kernel was given both {size[name]} and {value} as its size {name}")


def number(size: Sizes, value: float) -> float:
    """A number or a flag that is no size or index."""
    return float(value)


def unseen(size: Sizes, value: object) -> object:
    """What C never sees."""
    return value


def whole(least: int, most: str | None = None, name: str | None = None) -> Kind:
    """An integer from `least` to the size `most`. With a `name`, it is a size itself."""

    def check(size: Sizes, value: int) -> int:
        value = operator.index(value)
        require(least <= value <= (size[most] if most else 2**48), "a count")
        if name:
            agree(size, name, value)
        return value

    return check


def choice(*options: object) -> Kind:
    """One of the options, which C knows by its number."""
    return lambda size, value: options.index(value)


def optional(kind: Kind) -> Kind:
    """None becomes NULL."""
    return lambda size, value: NULL if value is None else kind(size, value)


def vector(length: str) -> Kind:
    def check(size: Sizes, value: Vector) -> Any:
        agree(size, length, len(value))
        return doubles(value)

    return check


def indices(length: str, stop: str, least: int = 0) -> Kind:
    """Integers from `least` up to, and without, the size `stop`."""

    def check(size: Sizes, value: Sequence[int]) -> Any:
        lent = row_numbers(value)
        agree(size, length, len(lent))
        require(c.all_within(lent, len(lent), least, size.get(stop, 0)), "an index")
        return lent

    return check


def table(rows: str, width: str, lend: Callable[[Matrix], buffers.CMatrix] = buffers.table) -> Kind:
    """Columns in any layout. A table without columns says nothing about the number of rows."""

    def check(size: Sizes, value: Matrix) -> buffers.CMatrix:
        lent = lend(value)
        agree(size, width, lent.width)
        if lent.width:
            agree(size, rows, lent.rows)
        return lent

    return check


def packed(rows: str, width: str) -> Kind:
    """Columns that are each contiguous doubles. Others are copied."""
    return table(rows, width, buffers.packed)


def rows(size: Sizes, data: Data) -> Any:
    """Data of "n" rows, "m" features and "t" targets. "design" is 1 for `DesignRows`."""
    lent, shape = lend_data(data)
    for name in shape.keys() & size.keys() if size else ():
        agree(size, name, shape[name])
    size.update(shape)
    return lent


def packed_rows(size: Sizes, data: Data) -> Any:
    return rows(size, pack_data(data))


@remembered
def lend_data(data: Data) -> tuple[Any, ...]:
    design, n = isinstance(data, DesignRows), operator.index(data.n)
    X, Y = buffers.table(data.X), buffers.table(data.Y)
    low = buffers.table(data.low) if isinstance(data, DesignRows) else NOTHING
    for part in X, Y, low:
        if n < 0 or (part.width and part.rows != n):
            raise Mismatch("a C kernel was called with a mistake in the rows")
    require(low.width <= X.width + Y.width, "the low parts")
    require(data.w is None or len(data.w) == n, "the weights")
    w = NULL if data.w is None else doubles(data.w)
    shape = {"n": n, "m": X.width, "t": Y.width, "design": int(design)}
    return (new(DATA, (X.c, Y.c, w, n, low.c if design else NULL)), shape), X, Y, w, low


@remembered
def pack_data(data: Data) -> tuple[Any, ...]:
    return (data.replace(X=buffers.packed(data.X), Y=buffers.packed(data.Y)),)


def basis(size: Sizes, value: Basis) -> Any:
    """After `rows`: a basis of "p" terms, for those features and at least "t" targets."""
    lent, p, width, columns = lend_basis(value)
    agree(size, "p", p)
    if size["design"]:
        require(size["m"] == p, "the terms")
    else:
        require(size["m"] == width and width + size["t"] <= columns, "the basis")
    return lent


@remembered
def lend_basis(value: Basis) -> tuple[Any, ...]:
    terms, p, width = lend_terms(value.terms)
    shift, scale = new(DOUBLES, value.shift), new(DOUBLES, value.scale)
    fields: tuple[Any, ...] = (terms, shift, scale)
    kept: list[object] = [value.terms]
    if value.replacements:
        columns = indices("d", "p")({"p": p}, [j for j, _ in value.replacements])
        multiples = packed("p", "d")({"p": p}, [t for _, t in value.replacements])
        fields += len(columns), columns, multiples.c
        kept.append(multiples)
    return (new(BASIS, fields), p, width, min(len(shift), len(scale))), fields, kept


@remembered
def lend_terms(terms: Terms) -> tuple[Any, ...]:
    count, width, intercept = terms.slope_count, terms.feature_count, bool(terms.intercept)
    parts = []
    if terms.is_linear:
        require(count == width, "the terms")
    else:
        factors = list(chain(*terms.products))
        require(all(terms.products) and all(0 <= j < width for j in factors), "a term")
        require(len(terms.unshifted) == count, "the terms")
        starts = [0, *accumulate(map(len, terms.products))]
        parts = [new("int[]", part) for part in (starts, factors, terms.unshifted)]
    lent = new("pf_terms *", (count, intercept, bool(terms.is_linear), *parts))
    return (lent, intercept + count, width), parts
