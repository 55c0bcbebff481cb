"""Print purefit's times beside its peers', as Markdown tables."""

from __future__ import annotations

import argparse
import compileall
import statistics
from collections.abc import Callable
from typing import Any

import purefit
from purefit.fast import library

from . import command_line
from .draw import drawn
from .groups import ALONE, BESIDE_PEERS, ON_A_DRAW, on
from .timing import Timing, compare, shown, time_again
from .worker import Worker

COMMAND_LINE, DRAW = "The command line", "A random draw: "
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"], "1"
)

parser = argparse.ArgumentParser(
    "python -m benchmarks",
    description=__doc__,
    epilog="groups: "
    + "; ".join([*(DRAW + work for work in ON_A_DRAW), *BESIDE_PEERS, *ALONE, COMMAND_LINE]),
)
parser.add_argument("words", nargs="*", help="run the groups whose names hold any of these")
parser.add_argument("--cases", nargs="+", metavar="WORD", help="the same for cases, such as Ames")
parser.add_argument("--quick", action="store_true", help="two cases a group, timed briefly")
parser.add_argument("--count", type=int, default=200, help="tables in the draw (default: 200)")
parser.add_argument("--seed", type=int, default=0, help="draws other tables")
parser.add_argument("--avx2", action="store_true", help="keep purefit and OpenBLAS from AVX-512")
parser.add_argument("--limit", type=float, default=60, help="seconds for a case (default: 60)")
options = parser.parse_args()
if options.avx2 and "avx2" not in library.VARIANTS:
    parser.error("this processor has no AVX2")


def wanted(name: str, words: list[str] | None) -> bool:
    return any(word.lower() in name.lower() for word in words or [""])


def times(ratio: float) -> str:
    return f"{ratio:.1f}x" if ratio >= 1 else f"{ratio:.2g}x"


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(group: str, *columns: str) -> None:
    print(f"\n### {group}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def beside_peers(build: Callable[[], Any], ratios: list[float], span: float) -> list[str]:
    """The ratio is to the fastest peer that agrees, at its better of one thread and all."""
    ours, peers = all_threads.call(options.limit, compare, build, span)
    agreeing = {name: t for name, t in peers.items() if isinstance(t, Timing) and t.gap is None}
    settings = {name: timing.setting for name, timing in agreeing.items()}
    single = one_thread.call(options.limit, time_again, build, settings, span)
    best = {name: min(timing.seconds, single[name]) for name, timing in agreeing.items()}

    def described(name: str, timing: Timing | str) -> str:
        if isinstance(timing, str):
            return f"{name} {timing}"
        if name in best:
            return f"{name} {shown(best[name])}"
        return f"{name} is off by {timing.gap:.0e} after {shown(timing.seconds)}"

    if best:
        ratios.append(min(best.values()) / ours)
    others = "; ".join(described(*peer) for peer in peers.items())
    return [shown(ours), others, times(ratios[-1]) if best else ""]


def run_group(group: str, cases: dict[str, Callable[[], Any]]) -> list[float]:
    """Print the group's table, and return its ratios."""
    names = [name for name in cases if wanted(name, options.cases)][: 2 if options.quick else None]
    if names:
        heading(group, "Case", *(["Figure"] if group in ALONE else ["purefit", "Peers", "Ratio"]))
    ratios: list[float] = []
    span = 0.02 if options.quick or group.startswith(DRAW) else 0.15
    for name in names:
        try:
            if group in ALONE:
                row(name, all_threads.call(options.limit, cases[name]))
            else:
                row(name, *beside_peers(cases[name], ratios, span))
        except Exception as error:
            row(name, f"failed: {error!r:.150}")
    if len(ratios) > 1:
        row("**Median**", "", "", f"**{times(statistics.median(ratios))}**")
    return ratios


def run_command_line() -> None:
    heading(COMMAND_LINE, "Case", "purefit", "Peer or limit", "Ratio")
    try:
        for name, peer, ours, theirs, unit in command_line.cases():
            row(name, f"{ours:.3g} {unit}", f"{peer} {theirs:.3g} {unit}", times(theirs / ours))
            if options.quick:
                break
    except Exception as error:
        row("", f"failed: {error!r:.150}")


compileall.compile_dir(purefit.__path__[0], quiet=1)  # As an install does.
environment = {"PUREFIT_BACKEND": "c", **({"OPENBLAS_CORETYPE": "Haswell"} if options.avx2 else {})}
variant = "avx2" if options.avx2 else library.variant()
all_threads, one_thread = Worker(environment, variant), Worker(environment | ONE_THREAD, variant)
print(f"purefit {purefit.__version__}, with the {variant} kernel")
groups = {
    name: cases for name, cases in (BESIDE_PEERS | ALONE).items() if wanted(name, options.words)
}
works = {
    DRAW + work: case for work, case in ON_A_DRAW.items() if wanted(DRAW + work, options.words)
}
groups = {
    name: on(drawn(options.count, options.seed), case) for name, case in works.items()
} | groups
results = {name: ratios for name, cases in groups.items() if (ratios := run_group(name, cases))}
if wanted(COMMAND_LINE, options.words) and not options.cases:
    run_command_line()
if len(results) > 1:
    heading("In short", "Work", "Median ratio", "Least ratio", "Below 1x")
    for name, ratios in results.items():
        row(
            name,
            times(statistics.median(ratios)),
            times(min(ratios)),
            f"{sum(x < 1 for x in ratios)} of {len(ratios)}",
        )
