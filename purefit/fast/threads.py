"""Share pieces of work among threads. cffi releases the GIL while a piece runs.

The pieces depend on the work alone, never on the number of threads, and so do the results.
Threads live for one call: nothing is left over to break a `fork` or to hold up an exit.
"""

from __future__ import annotations

import _thread
import os

from ..numerics.kernels import watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

#: Costs are rough nanoseconds with the widest vectors. Less than twice this is not worth a thread.
SHORTEST = 100_000
#: Ctrl-C and progress wait for one piece, which in plain C may take twenty times this.
LONGEST = 8_000_000


def allowed() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    cap = os.environ.get("PUREFIT_THREADS") or str(cores)
    if not (cap.isdecimal() and int(cap) > 0):
        raise ValueError(f"PUREFIT_THREADS must be a whole number above 0, not {cap!r}")
    return min(cores, int(cap))


def pieces(n: int, cost: float, multiple: int = 256) -> list[tuple[int, int]]:
    """Cut range(n), at `cost` an item, into (start, stop) pairs."""
    whole = n * cost
    if whole < 2 * SHORTEST:
        return [(0, n)]
    pairs = max(min(8, int(whole // (2 * SHORTEST))), int(whole // (2 * LONGEST)))
    size = -(-n // (2 * pairs * multiple)) * multiple
    return [(start, min(start + size, n)) for start in range(0, n, size)]


def share(task: Callable[[int], object], count: int, portion: float = 0.8) -> None:
    """Run task(0) … task(count - 1), which are about `portion` of the work that remains."""
    if count == 1:
        task(0)
        return
    waiting = list(range(count))[::-1]
    failures: list[BaseException] = []

    def take() -> int | None:
        try:
            return None if failures else waiting.pop()
        except IndexError:
            return None

    def assist(busy: _thread.LockType) -> None:
        with busy:  # A thread that starts too late to hold it finds nothing left to take.
            try:
                while (number := take()) is not None:
                    task(number)
            except BaseException as error:
                failures.append(error)

    locks = [_thread.allocate_lock() for _ in range(min(allowed(), count) - 1)]
    try:
        for busy in locks:
            try:
                _thread.start_new_thread(assist, (busy,))
            except RuntimeError:  # No more threads are to be had, and none is needed.
                break
        for turn in watched(range(count), portion):
            # Turns that other threads have taken only move the progress on.
            if turn >= count - len(waiting) and (number := take()) is not None:
                task(number)
    finally:
        waiting.clear()
        # Not even Ctrl-C may end this while C still reads the caller's memory.
        while locks:
            try:
                with locks[-1]:
                    locks.pop()
            except BaseException as error:
                failures.append(error)
    if failures:
        raise failures[0]
