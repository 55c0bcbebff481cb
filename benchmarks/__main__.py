"""Print each case beside its peers, as a Markdown table. Arguments pick cases by their words."""

from __future__ import annotations

import compileall
import sys
import warnings

import purefit

from . import command_line, limits
from .cases import cases
from .timing import compare


def shown(figure: float, unit: str = "s") -> str:
    return f"{figure:.3g} {unit}" if figure >= 1 or unit != "s" else f"{1000 * figure:.3g} ms"


def row(name: str, ours: float, peers: dict[str, float], target: float | None, unit: str) -> None:
    ratio = min(peers.values()) / ours
    goal = "" if target is None else f"{target:g}x" + " (missed)" * (ratio < target)
    others = "; ".join(f"{peer} {shown(figure, unit)}" for peer, figure in peers.items())
    print(f"| {name} | {shown(ours, unit)} | {others} | {ratio:.1f}x | {goal} |", flush=True)


def wanted(name: str) -> bool:
    return any(words in name for words in sys.argv[1:] or [""])


compileall.compile_dir(purefit.__path__[0], quiet=1)  # As an install does.
warnings.simplefilter("ignore")
with purefit.use_backend("c"):
    print("| Case | purefit | Peers | Ratio | Target |\n|---|---|---|---|---|")
    for name, build in cases():
        if wanted(name):
            case = build()
            row(name, *compare(case), case.target, "s")
    for group, module in (("limits", limits), ("command line", command_line)):
        for name, peer, ours, theirs, unit in module.cases() if wanted(group) else ():
            row(name, ours, {peer: theirs}, 1, unit)
