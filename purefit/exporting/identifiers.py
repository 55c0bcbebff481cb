"""The user's names, as names in Python and in C."""

from __future__ import annotations

import keyword
import re
import unicodedata

from .compensated import VARIABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

#: MicroPython allows 255 characters.
LONGEST_NAME = 80


def identifiers(names: Iterable[str]) -> list[str]:
    """A distinct identifier for each name: in ASCII, and as like it as can be.

    >>> identifiers(["area", "Größe (m²)", "class", "a b", "a_b", "2024", "面积"])
    ['area', 'Groe_m2', 'class_', 'a_b_4', 'a_b', 'x_2024', 'x_']
    """
    names = list(names)
    taken, chosen = {*keyword.kwlist, "math"}, []
    own = set(names)
    for j, name in enumerate(names):
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        word = re.sub(r"\W+", "_", letters)[:LONGEST_NAME].strip("_")
        word = word if word[:1].isalpha() else f"x_{word}"
        word += "_" * bool(keyword.iskeyword(word) or re.fullmatch(VARIABLE, word))
        while word in taken or (word != name and word in own):
            word += f"_{j + 1}"
        taken.add(word)
        chosen.append(word)
    return chosen
