"""What the command says to its user: options as flags, rows as lines, and its progress."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from ..reading.messages import InputError
from ..reference.errors import DataError
from ..tables.text import printable
from .arguments import flag_for

PATIENCE = 1.0  # seconds of work before a progress bar is worth showing
_REDRAW = 0.1  # seconds
_CELLS = 20


@contextlib.contextmanager
def by_line(line_of: Callable[[int], int]) -> Iterator[None]:
    """Where the library names a row, name its line of the file."""
    try:
        yield
    except DataError as error:
        if error.row is None:
            raise
        raise InputError(f"line {line_of(error.row)}: {error.reason}") from None
    except TypeError as error:  # a word for a parameter that takes only numbers
        raise InputError(str(error)) from None


def as_flag(name: str, value: object) -> str:
    """An option as it must be typed here."""
    import shlex

    flag = flag_for(name)
    if value is None or isinstance(value, bool):
        return "--no-" + flag[2:] if value is False else flag
    text = ",".join(value) if isinstance(value, list) else str(value)
    return flag + ("=" if text.startswith("-") else " ") + shlex.quote(text)


def tell(message: str) -> None:
    """Print one line on standard error, which keeps standard output for the result."""
    print(f"purefit: {printable(message)}", file=sys.stderr, flush=True)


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
