"""The reader's error, and how its messages show the user's text and the way out."""

from __future__ import annotations

from ..options import option
from ..reference.errors import DataError
from ..tables.text import printable


class InputError(DataError):
    """Input that cannot be used. The message names the cause and the way out."""


def quoted(text: str) -> str:
    return f"'{printable(text if len(text) <= 60 else text[:57] + '...')}'"


def listed(texts: list[str], limit: int = 12) -> str:
    """Quote the first few texts and count the rest."""
    rest = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(map(quoted, texts[:limit])) + rest


def skip(first: int, last: int = 0) -> str:
    """The option that leaves out these lines."""
    return option("skip", f"{first}-{last}" if last > first else str(first))
