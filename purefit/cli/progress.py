"""A progress bar on standard error, for long work on a terminal."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

PATIENCE = 1.0  # seconds of work before a bar is worth showing
_REDRAW = 0.1  # seconds
_CELLS = 20


@contextlib.contextmanager
def progress_bar(label: str, *, wanted: bool = True) -> Iterator[Callable[[float], None]]:
    """Give a function to call with the fraction done. The bar is wiped when the work ends."""
    is_seen = wanted and sys.stderr.isatty()
    due = time.monotonic() + PATIENCE
    shown = ""

    def update(fraction: float) -> None:
        nonlocal due, shown
        if is_seen and time.monotonic() >= due:
            due = time.monotonic() + _REDRAW
            shown = f"{label} [{'#' * int(fraction * _CELLS):.<{_CELLS}}] {fraction:4.0%}"
            print("\r" + shown, end="", file=sys.stderr, flush=True)

    try:
        yield update
    finally:
        if shown:
            # Two more spaces cover the ^C that the terminal echoes.
            print("\r" + " " * (len(shown) + 2), end="\r", file=sys.stderr, flush=True)
