"""The command line's time and peak memory, each measured on a whole fresh process."""

from __future__ import annotations

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PUREFIT = ["-m", "purefit"]
ROWS, FEATURES = 1_000_000, 10
SMALL_FILE_LIMIT = 0.15  # seconds
GROWTH_LIMIT = 1.1  # of predict's memory, when its input grows tenfold

WRITE_TABLES = """
import sys, numpy
rows, features = int(sys.argv[1]), int(sys.argv[2])
rng = numpy.random.default_rng(0)
X = rng.normal(size=(rows, features))
table = numpy.column_stack([X, X @ rng.normal(size=features) + rng.normal(size=rows)])
header = ",".join([f"x{i + 1}" for i in range(features)] + ["y"])
for path, part in ((sys.argv[3], table), (sys.argv[4], table[: rows // 10])):
    numpy.savetxt(path, part, fmt="%.10g", delimiter=",", header=header, comments="")
"""
PEER_FIT = """
import json, sys, pandas
from sklearn.linear_model import LinearRegression
table = pandas.read_csv(sys.argv[1])
model = LinearRegression().fit(table.iloc[:, :-1], table.iloc[:, -1])
print(json.dumps([model.intercept_, *model.coef_]))
"""
# A child's peak memory starts from that of its parent, so a small process stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
seconds = time.perf_counter() - start
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""
RSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(arguments: list[str | Path], output: Path, repeats: int) -> Cost:
    """The best of a few runs of Python with these arguments."""
    costs = []
    for _ in range(repeats):
        with open(output, "w") as file:
            command = [sys.executable, "-c", MEASURE, sys.executable, *arguments]
            done = subprocess.run(
                command, cwd=ROOT, stdout=file, stderr=subprocess.PIPE, text=True, check=True
            )
        seconds, peak = done.stderr.split()[-2:]
        costs.append(Cost(float(seconds), int(peak) * RSS_BYTES / 1e6))
    return min(costs)


def coefficients(output: Path) -> list[float]:
    result = json.loads(output.read_text())
    return [result["intercept"], *result["coefficients"].values()]


def check_agreement(case: str, ours: list[float], theirs: list[float]) -> None:
    close = (math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-11) for a, b in zip(ours, theirs))
    if len(ours) != len(theirs) or not all(close):
        raise AssertionError(f"{case}: {ours} differs from {theirs}")


def compare_fit(table: Path, output: Path, repeats: int, *flags: str | Path) -> tuple[Cost, Cost]:
    theirs = measure(["-c", PEER_FIT, table], output, repeats)
    expected = json.loads(output.read_text())
    ours = measure([*PUREFIT, "fit", table, "--json", *flags], output, repeats)
    check_agreement(table.name, coefficients(output), expected)
    return ours, theirs


def check_predictions(output: Path, weights: list[float]) -> None:
    with open(output) as file:
        *_, (count, last) = ((n, line) for n, line in enumerate(file) if n >= ROWS)
    *cells, prediction = map(float, last.split(","))
    expected = math.fsum(w * x for w, x in zip(weights, [1.0, *cells]))
    check_agreement("predict", [count, prediction], [ROWS, expected])


def cases() -> Iterator[tuple[str, str, float, float, str]]:
    """Yield (case, peer, purefit's figure, the peer's figure or the limit, unit)."""
    with tempfile.TemporaryDirectory() as folder:
        names = ("large.csv", "tenth.csv", "model.json", "output")
        large, tenth, model, output = (Path(folder, name) for name in names)

        engel = ROOT / "examples" / "engel.csv"
        compare_fit(engel, output, 1)
        small = measure([*PUREFIT, "fit", engel], output, 5)
        yield "purefit fit, 235 x 1", "limit", small.seconds, SMALL_FILE_LIMIT, "s"

        sizes = [str(ROWS), str(FEATURES)]
        subprocess.run([sys.executable, "-c", WRITE_TABLES, *sizes, large, tenth], check=True)
        ours, theirs = compare_fit(large, output, 2, "--save", model)
        case, peer = f"purefit fit, {ROWS:,} x {FEATURES}", "pandas + scikit-learn"
        yield case, peer, ours.seconds, theirs.seconds, "s"
        yield f"{case}, peak memory", peer, ours.megabytes, theirs.megabytes, "MB"

        weights = coefficients(output)
        few = measure([*PUREFIT, "predict", model, tenth], output, 1)
        many = measure([*PUREFIT, "predict", model, large], output, 1)
        check_predictions(output, weights)
        case = f"purefit predict, {ROWS:,} x {FEATURES}, peak memory"
        peer = f"{GROWTH_LIMIT} x that for a tenth of the rows"
        yield case, peer, many.megabytes, GROWTH_LIMIT * few.megabytes, "MB"


if __name__ == "__main__":
    for case, peer, ours, theirs, unit in cases():
        print(f"{case}: {ours:.3g} {unit}; {peer}: {theirs:.3g} {unit}")
