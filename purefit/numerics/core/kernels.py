"""How C stands in for a Python loop, and how a long loop reports its progress.

A kernel is a Python function that has a twin: a function of the same name and arguments in
`purefit.fast`, which calls C. The current `Context` says which twins there are. The default one
has none, so that the Python runs, and reports no progress.

>>> list(with_progress(range(3)))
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
        """Iterate over the items of a `with_progress` loop. A subclass reports the progress."""
        return items


#: `backends.run` sets this while a model works, for that thread or task alone.
context: ContextVar[Context] = ContextVar("context", default=Context({}))  # noqa: B039


def kernel(loop: Loop) -> Loop:
    """Decorate a function so that a call goes to its twin, if the current context has one."""

    name = loop.__name__

    def call(*arguments: object) -> object:
        return context.get().twins.get(name, loop)(*arguments)

    # As `functools.wraps` does, without the time that it takes to import.
    call.__name__ = name
    call.__doc__ = loop.__doc__
    call.__module__ = loop.__module__
    call.__dict__["__wrapped__"] = loop
    return call  # type: ignore[return-value]


def with_progress(
    items: Sequence[Item], share_of_work: float = 0.8, typical: int = 0
) -> Iterable[Item]:
    """Iterate over the items, and report the progress to the current context.

    The loop is about this share of the work that remains. One that mostly ends early says how many
    turns are `typical`.
    """
    return context.get().watch(items, share_of_work, typical)


@kernel
def side_by_side(
    task: Callable[[Item], Answer], items: Sequence[Item], cost: float
) -> list[Answer]:
    """The task's result for each item. Threads may share them, at `cost` nanoseconds an item."""
    return list(map(task, items))
