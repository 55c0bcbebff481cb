"""Hot loops, for which a compiled twin may stand in, and loops that report their progress.

>>> list(watched(range(3)))
[0, 1, 2]
"""

from __future__ import annotations

from contextvars import ContextVar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any, TypeVar

    Item = TypeVar("Item")
    Answer = TypeVar("Answer")
    Loop = TypeVar("Loop", bound=Callable[..., Any])


class Context:
    """The surroundings of a computation: the twins by name, and who hears of the progress."""

    def __init__(self, twins: Mapping[str, Callable[..., Any]]) -> None:
        self.twins = twins

    def watch(self, items: Sequence[Item], share: float, typical: int) -> Iterable[Item]:
        return items


#: `backends.run` sets this while a model works, for that thread or task alone.
context: ContextVar[Context] = ContextVar("context", default=Context({}))  # noqa: B039


def kernel(loop: Loop) -> Loop:
    """The loop, or its twin of the same name and arguments where the backend has one."""

    def call(*arguments: object) -> object:
        return context.get().twins.get(name, loop)(*arguments)

    name = call.__name__ = loop.__name__
    call.__doc__, call.__module__ = loop.__doc__, loop.__module__
    call.__dict__["__wrapped__"] = loop
    return call  # type: ignore[return-value]


def watched(items: Sequence[Item], share: float = 0.8, typical: int = 0) -> Iterable[Item]:
    """The items, whose loop is about `share` of the work that remains.

    A loop that mostly ends early says how many turns are `typical`.
    """
    return context.get().watch(items, share, typical)


@kernel
def side_by_side(
    task: Callable[[Item], Answer], items: Sequence[Item], cost: float
) -> list[Answer]:
    """The task's result for each item. Threads may share them, at `cost` nanoseconds an item."""
    return list(map(task, items))
