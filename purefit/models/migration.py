"""Open what an earlier release saved, by rewriting its fields as today's."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .fields import Document


def from_format_1(fit: Document) -> Document:
    """The field `fit` of format 1, in format 2."""
    return fit
