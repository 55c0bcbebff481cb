"""Run a C loop in pieces, which either fill their own rows or add to common sums.

A cost is a rough number of nanoseconds for each row; see `threads`.
"""

from __future__ import annotations

import math

from ..numerics.core.kernels import Context, context, with_progress
from .buffers import DOUBLES, NULL, CMatrix, new, wrapped
from .checks import TWINS, number, twin, unseen
from .library import c
from .threads import check_not_halted, pieces, share

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from ..numerics.core.kernels import Item
    from .checks import Sizes


def check(status: int | None) -> None:
    if status:
        raise MemoryError("the C kernel ran out of memory")


def fill(
    function: Any, arguments: tuple[Any, ...], n: int, width: int, cost: float, multiple: int = 256
) -> CMatrix:
    """Run a kernel whose pieces each write their own rows of an n x width table."""
    out, spans = new(DOUBLES, n * width), pieces(n, cost, multiple)
    if len(spans) == 1:
        check(function(*arguments, 0, n, out))
    else:
        share(lambda k: check(function(*arguments, *spans[k], out)), len(spans))
    return wrapped(out, n, width)


def add_up(
    function: Any,
    arguments: tuple[Any, ...],
    n: int,
    size: int,
    out: Any,
    cost: float,
    portion: float = 0.8,
) -> Any:
    """Run a kernel whose pieces add to `size` sums, from which it then fills `out`."""
    if len(pieces(n, cost)) == 1:
        check(function(*arguments, 0, n, new(DOUBLES, 2 * size), out))
        return out
    # Piece k adds to slot k modulo their number, so the order of the additions is fixed.
    # There are at least two, and else so few that they take a tenth of the memory of the rows.
    count = max(2, min(64, n // (30 * math.isqrt(size)) * 2))
    spans = pieces(n, cost, enough=min(count, 16))
    slots = [new(DOUBLES, 2 * size) for _ in spans[:count]]
    for first in with_progress(range(0, len(spans), len(slots)), portion):
        wave = spans[first : first + len(slots)]
        share(lambda k: check(function(*arguments, *wave[k], slots[k], NULL)), len(wave), 1.0)  # noqa: B023
    for slot in slots[1:]:
        c.add_sums(slots[0], slot, size)
    check(function(*arguments, n, n, slots[0], out))
    return out


class Haltable(Context):
    """That of a task among several. Its loops end once another has failed, or has met Ctrl-C."""

    def watch(self, items: Sequence[Item], share: float, typical: int) -> Iterator[Item]:
        for item in items:
            check_not_halted()
            yield item


@twin(task=unseen, items=unseen, cost=number)
def side_by_side(size: Sizes, task: Callable[[Any], Any], items: Any, cost: float) -> list[Any]:
    if len(pieces(len(items), cost, 1)) == 1:
        return list(map(task, items))
    results: list[Any] = [None] * len(items)

    def run(k: int) -> None:
        token = context.set(Haltable(TWINS))  # The other threads have none, and report no progress.
        try:
            results[k] = task(items[k])
        finally:
            context.reset(token)

    share(run, len(items), 0.5)
    return results
