"""Text for people: users' own words made safe to show, numbers, and tables in aligned columns.

>>> print("\\n".join(aligned([["term", "coef"], ["area", figure(1 / 3, 3)]])))
term   coef
area  0.333
"""

from __future__ import annotations

import unicodedata

#: Of a line in a report.
WIDTH = 80
#: The first and the last of each run of characters that steer a terminal, reorder the text around
#: them, or are illegal in XML.
UNPRINTABLE = (
    (0x00, 0x1F),
    (0x7F, 0x9F),
    (0x2028, 0x202E),
    (0x2066, 0x2069),
    (0xD800, 0xDFFF),
    (0xFFFE, 0xFFFF),
)


def printable(text: str) -> str:
    r"""The text with its control characters spelled out: ESC shows as \x1b, and does nothing."""
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if any(first <= ord(c) <= last for first, last in UNPRINTABLE) else c
        for c in text
    )


def figure(x: float | None, digits: int) -> str:
    """A number as text, to so many digits. One that is not known is a dash."""
    if x is None or x != x:
        return "-"
    return str(x) if isinstance(x, int) else f"{x + 0.0:.{digits}g}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def label_text(label: object) -> str:
    """A class as a table would write it: 1, and not the 1.0 that it was read as."""
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def width_of(text: str) -> int:
    """The width of a text in a terminal: a Chinese character takes two cells, an accent none."""
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 0 if unicodedata.combining(c) else 1
        for c in text
    )


def wrapped(text: str, width: int) -> list[str]:
    """The text as lines of at most this width."""
    lines, used = [""], 0
    for c in text:
        if used + width_of(c) > width:
            lines.append("")
            used = 0
        lines[-1] += c
        used += width_of(c)
    return lines


def aligned(rows: list[list[str]]) -> list[str]:
    """The rows as lines. A first cell that is too long for its column gets lines of its own."""
    widths = [max(map(width_of, column)) for column in zip(*rows)]
    gap = 2 if sum(widths[1:]) + 2 * (len(widths) - 1) + min(widths[0], 12) <= WIDTH else 1
    first, lines = min(widths[0], WIDTH - sum(width + gap for width in widths[1:])), []
    for name, *cells in rows:
        if width_of(name) > first:
            lines += wrapped(name, WIDTH)
            name = ""
        rest = "".join(
            " " * (w + gap - width_of(cell)) + cell for cell, w in zip(cells, widths[1:])
        )
        lines.append(name + " " * (first - width_of(name)) + rest)
    return lines


def as_html(rows: list[list[str]], caption: str = "", has_heading: bool = True) -> str:
    """The rows as a table for a notebook."""
    from html import escape

    tags = ["th" if has_heading else "td", *["td"] * len(rows)]
    body = "".join(
        f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>"
        for row, tag in zip(rows, tags)
    )
    return f"<table><caption>{escape(printable(caption))}</caption>{body}</table>"
