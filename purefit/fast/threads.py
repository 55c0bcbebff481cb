"""Share pieces of work among threads. cffi releases the GIL while a piece runs.

The pieces depend on the work alone, never on the number of threads, and so do the results.
No call waits for a thread that has not taken a piece, so a thread that is late, or that a `fork`
has left behind, costs only time. None holds up an exit.
"""

from __future__ import annotations

import _thread
import os
from contextvars import ContextVar

from ..numerics.core.kernels import with_progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

#: Costs are rough nanoseconds with the widest vectors. Less than twice this is not worth a thread.
SHORTEST = 100_000
#: Ctrl-C and progress wait for one piece, which in plain C may take twenty times this.
LONGEST = 8_000_000
#: Seconds that a thread waits for another job before it ends. Waking one takes a quarter of the
#: time of starting one, and most fits make several passes in a row.
LINGER = 0.002
#: Seconds for which a wait may go on without a look for Ctrl-C, which does not end it everywhere.
PATIENCE = 0.05

#: For each waiting thread, the lock that wakes it and the list in which it looks for a job.
idle: list[tuple[_thread.LockType, list[Callable[[], None]]]] = []


#: A byte that is set once the shared work at hand has failed, or has met Ctrl-C.
halt: ContextVar[bytearray | None] = ContextVar("halt", default=None)


class Halted(Exception):
    """A task was cut short, since another has failed or has met Ctrl-C."""


def allowed() -> int:
    """The cores that this process may use, capped by PUREFIT_THREADS or else OMP_NUM_THREADS."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    ours = os.environ.get("PUREFIT_THREADS")
    # OpenMP's is a list, of which the first number is for the outermost threads.
    cap = (ours or os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]).strip()
    if cap.isdecimal() and int(cap) > 0:
        return min(cores, int(cap))
    if ours:  # A mistake in another library's context is no reason to refuse a fit.
        raise ValueError(f"PUREFIT_THREADS must be a whole number above 0, not {ours!r}")
    return cores


def pieces(n: int, cost: float, multiple: int = 256, enough: int = 16) -> list[tuple[int, int]]:
    """Cut range(n), at `cost` an item, into (start, stop) pairs: up to `enough`, unless long."""
    whole = n * cost
    if whole < 2 * SHORTEST:
        return [(0, n)]
    pairs = max(min(enough // 2, int(whole // (2 * SHORTEST))), int(whole // (2 * LONGEST)))
    size = -(-n // (2 * pairs * multiple)) * multiple
    return [(start, min(start + size, n)) for start in range(0, n, size)]


def serve(jobs: list[Callable[[], None]]) -> None:
    """The life of a thread."""
    while jobs:
        jobs.pop()()
        alarm = _thread.allocate_lock()
        alarm.acquire()
        idle.append((alarm, jobs))
        alarm.acquire(timeout=LINGER)
    try:
        idle.remove((alarm, jobs))
    except ValueError:  # It was offered a job just too late.
        return


def offer(job: Callable[[], None]) -> None:
    """Have another thread run the job, most likely."""
    try:
        alarm, jobs = idle.pop()
    except IndexError:
        _thread.start_new_thread(serve, ([job],))
    else:
        jobs.append(job)
        alarm.release()


def share(task: Callable[[int], object], count: int, portion: float = 0.8) -> None:
    """Run task(0) … task(count - 1), which are about `portion` of the work that remains."""
    if count == 1:
        task(0)
        return
    flag = halt.get() or bytearray(1)
    waiting = list(range(count))[::-1]
    failures: list[BaseException] = []
    locks: list[_thread.LockType] = []  # Each is held by a thread for as long as it assists.

    def take() -> int | None:
        try:
            return None if failures else waiting.pop()
        except IndexError:
            return None

    def assist() -> None:
        busy = _thread.allocate_lock()
        with busy:
            locks.append(busy)  # A thread that gets here too late finds nothing left to take.
            halt.set(flag)
            try:
                while (number := take()) is not None:
                    task(number)
            except BaseException as error:
                failures.append(error)
                flag[0] = 1

    token = halt.set(flag)
    try:
        for _ in range(min(allowed(), count) - 1):
            try:
                offer(assist)
            except RuntimeError:  # No more threads are to be had, and none is needed.
                break
        for turn in with_progress(range(count), portion):
            # Turns that other threads have taken only move the progress on.
            if turn >= count - len(waiting) and (number := take()) is not None:
                task(number)
    except BaseException as error:
        flag[0] = 1
        failures.append(error)
    finally:
        waiting.clear()
        halt.reset(token)
        wait_for(locks, failures, flag)
    if failures:  # Ctrl-C comes before an error, and that before the tasks that either has halted.
        raise min(
            failures, key=lambda error: (isinstance(error, Exception), isinstance(error, Halted))
        )


def wait_for(locks: list[_thread.LockType], failures: list[BaseException], flag: bytearray) -> None:
    """Not even Ctrl-C may end this while C still reads the caller's memory. It sets the flag."""
    while locks:
        try:
            with locks[0]:
                del locks[0]
        except BaseException as error:
            failures.insert(0, error)
            flag[0] = 1


def haltable(call: Callable[[bytearray], object], cost: float) -> None:
    """Run a C loop that cannot be cut into pieces, but ends early once its flag is set.

    If it may be long, another thread runs it, so that this one can answer Ctrl-C.
    """
    flag = halt.get() or bytearray(1)
    if cost < LONGEST:
        call(flag)
    else:
        on_another_thread(call, flag)
    check_not_halted()


def on_another_thread(call: Callable[[bytearray], object], flag: bytearray) -> None:
    """After Ctrl-C it does not wait for the call to end, so that must own all that C reads."""
    failures, busy = list[BaseException](), _thread.allocate_lock()

    def run() -> None:
        try:
            call(flag)
        except BaseException as error:
            failures.append(error)
        busy.release()

    busy.acquire()
    try:
        try:
            _thread.start_new_thread(run, ())
        except RuntimeError:  # No thread is to be had.
            run()
        while not busy.acquire(timeout=PATIENCE):
            pass
    except BaseException:
        flag[0] = 1
        raise
    if failures:
        raise failures[0]


def check_not_halted() -> None:
    if (flag := halt.get()) and flag[0]:
        raise Halted
