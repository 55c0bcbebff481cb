"""What the command says to its user, and how the user's own text is made safe to show."""

from __future__ import annotations

import re
import sys

# Characters that steer a terminal, reorder the text around them, or are illegal in XML.
UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
)


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the way out."""


def printable(text: str) -> str:
    r"""Spell out control characters, so that ESC shows as \x1b and does nothing."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def quoted(text: str) -> str:
    return f"'{shortened(text, 60)}'"


def listed(texts: list[str], limit: int = 12) -> str:
    """Quote the first few texts and count the rest."""
    rest = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(map(quoted, texts[:limit])) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def as_argument(text: str) -> str:
    """Write text as it would be typed after a flag."""
    import shlex

    return shlex.quote(shortened(text, 60))


def tell(message: str) -> None:
    """Print one line on standard error, which keeps standard output for the result."""
    print(f"purefit: {printable(message)}", file=sys.stderr, flush=True)
