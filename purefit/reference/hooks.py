"""Two marks that change nothing in what is computed. A reader may skip both.

`@kernel` marks a hot loop. A compiled twin may stand in for it. It reports numbers, such as a
pivot or a doubt, and its caller decides what follows from them.
`watched` marks a loop long enough to report progress.

>>> list(watched(range(3)))
[0, 1, 2]
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any, TypeVar

    Item = TypeVar("Item")
    Loop = TypeVar("Loop", bound=Callable[..., Any])


class Setting:
    """The surroundings of a computation. The models supply their own while they work."""

    def __init__(self, twins: Mapping[str, Callable[..., Any]]) -> None:
        self.twins = twins

    def watch(self, items: Sequence[Item], share: float) -> Iterable[Item]:
        return items


PLAIN = Setting({})
setting: Callable[[], Setting] = lambda: PLAIN  # noqa: E731


def kernel(loop: Loop) -> Loop:
    def call(*arguments: object) -> object:
        return setting().twins.get(name, loop)(*arguments)

    name = call.__name__ = loop.__name__
    call.__doc__, call.__module__ = loop.__doc__, loop.__module__
    call.__dict__["__wrapped__"] = loop
    return call  # type: ignore[return-value]


def watched(items: Sequence[Item], share: float = 0.8) -> Iterable[Item]:
    """The items, whose loop is about `share` of the work that remains."""
    return setting().watch(items, share)
