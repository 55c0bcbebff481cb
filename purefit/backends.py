"""Which form of the kernels runs, and who hears of the progress."""

from __future__ import annotations

import os
from contextvars import ContextVar

from .numerics.core.backend import Backend as Backend
from .numerics.core.kernels import Context, context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Literal

    from .numerics.core.kernels import Item

    Progress = Callable[[float], object]


class Watcher(Context):
    """Reports progress. A loop within a loop shares out the span of one outer turn."""

    def __init__(self, backend: Backend, progress: Progress) -> None:
        super().__init__(backend.twins)
        self.progress, self.done, self.end, self.reported = progress, 0.0, 1.0, 0.0

    def watch(self, items: Sequence[Item], share: float, typical: int) -> Iterable[Item]:
        # Splitting spans finer than they are reported would only cost time.
        return self.turns(items, share, typical) if self.end - self.done > 1e-4 else items

    def turns(self, items: Sequence[Item], share: float, typical: int) -> Iterator[Item]:
        start, end = self.done, self.end
        try:
            for turn, item in enumerate(items, 1):
                whole = turn + typical if typical else len(items)
                self.end = reached = start + (end - start) * share * turn / whole
                yield item
                self.done = reached
                if self.reported + 1e-3 <= reached < 1:
                    self.reported = reached
                    self.progress(reached)
        finally:
            self.end = end


PYTHON = Backend({})
chosen: ContextVar[str | None] = ContextVar("backend", default=None)
loaded: list[Backend | str] = []  # After the first try: the C backend, or why there is none.


def compiled() -> Backend | str:
    if not loaded:
        try:
            from .fast.backend import COMPILED
        except ImportError as error:
            absent = (error.name or "").startswith(f"{__package__}.fast")
            loaded.append("this copy has no purefit/fast folder" if absent else str(error))
        else:
            loaded.append(COMPILED)
    return loaded[0]


def named(name: str | None) -> Backend:
    """The backend of that name; without one, the fastest there is."""
    if name == "python":
        return PYTHON
    if name and name != "c":
        raise ValueError(f'the backend (PUREFIT_BACKEND) must be "c" or "python", not {name!r}')
    found = compiled()
    if not isinstance(found, str):
        return found
    if name:
        raise ImportError(f"the C backend is missing: {found}")
    return PYTHON


def current() -> Backend:
    return named(chosen.get() or os.environ.get("PUREFIT_BACKEND"))


def backend() -> str:
    """The backend that a fit here and now would use: "c" or "python"."""
    return current().name


class use_backend:
    """`with use_backend("python"):` chooses the backend for this thread or task alone."""

    def __init__(self, name: Literal["c", "python"]) -> None:
        self.name = named(name or repr(name)).name

    def __enter__(self) -> None:
        self.token = chosen.set(self.name)

    def __exit__(self, *error: object) -> None:
        chosen.reset(self.token)


def run(work: Callable[..., Item], progress: Progress | None, *arguments: object) -> Item:
    """`work(backend, *arguments)`, with that backend's kernels in place."""
    active = current()
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a function of the fraction done, not {progress!r}")
    token = context.set(active if progress is None else Watcher(active, progress))
    try:
        result = work(active, *arguments)
    finally:
        context.reset(token)
    if progress is not None:
        progress(1.0)
    return result


def describe() -> dict[str, str]:
    """What `purefit info` shows."""
    found = compiled()
    if isinstance(found, str):
        return {"backend": backend(), "C kernel": f"missing: {found}"}
    from .fast import library, threads

    return {
        "backend": backend(),
        "C kernel": "loaded",
        "instruction set": library.variant(),
        "threads": str(threads.allowed()),
    }
