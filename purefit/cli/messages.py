"""What the command says to its user, and how the user's own text is made safe to show."""

from __future__ import annotations

import contextlib
import re
import sys
import time
from collections.abc import Callable, Iterator

from ..reference.errors import DataError

# Characters that steer a terminal, reorder the text around them, or are illegal in XML.
UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
)
PATIENCE = 1.0  # seconds of work before a progress bar is worth showing
_REDRAW = 0.1  # seconds
_CELLS = 20


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the way out."""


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


def printable(text: str) -> str:
    r"""Spell out control characters, so that ESC shows as \x1b and does nothing."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def quoted(text: str) -> str:
    return f"'{text if len(text) <= 60 else text[:57] + '...'}'"


def listed(texts: list[str], limit: int = 12) -> str:
    """Quote the first few texts and count the rest."""
    rest = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(map(quoted, texts[:limit])) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def flag(name: str, value: str) -> str:
    """A flag with its value, as it must be typed."""
    import shlex

    return name + ("=" if value.startswith("-") else " ") + shlex.quote(value)


def skip(first: int, last: int) -> str:
    return f"--skip {first}" + (f"-{last}" if last > first else "")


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
