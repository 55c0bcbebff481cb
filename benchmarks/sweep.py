"""Fit every model to hundreds of published tables, audit the fits, and list what is slow or fails.

The target is a table's last numeric column, and the features are its other numeric columns and its
categories of up to 20 values, as 0/1 columns. The classifier learns whether the target is above its
mean, or in which third it lies, and Poisson regression its size. LOWESS has the first feature
alone. With --hard, the tables are those of tests/hard_tables.py.
"""

from __future__ import annotations

import argparse
import itertools
import re
import statistics
import sys
import time
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

import purefit

from . import tables
from .timing import shown
from .worker import Worker

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from hard_tables import FAMILIES, classes_for, counts_for, hard_table

MODELS: dict[str, dict[str, Any]] = {
    "LinearRegression": {},
    "LinearRegression, positive": {"positive": True},
    "Ridge": {},
    "Ridge, auto": {"alpha": "auto"},
    "Lasso": {},
    "Lasso, auto": {"alpha": "auto"},
    "ElasticNet": {},
    "ElasticNet, auto": {"alpha": "auto"},
    "GradientDescentRegressor": {},
    "LogisticRegression": {},
    "LogisticRegression, auto": {"gamma": "auto"},
    "LogisticRegression, L1": {"penalty": "l1", "gamma": 1},
    "LogisticRegression, softmax": {},
    "LogisticRegression, softmax, L1": {"penalty": "l1", "gamma": 1},
    "PoissonRegression": {},
    "PoissonRegression, L1": {"penalty": "l1", "gamma": 1},
    "PoissonRegression, auto": {"gamma": "auto"},
    "NegativeBinomialRegression": {},
    "NegativeBinomialRegression, L1": {"penalty": "l1", "gamma": 1},
    "GammaRegression": {},
    "GammaRegression, auto": {"gamma": "auto"},
    "RobustRegression": {},
    "RobustRegression, bisquare": {"loss": "bisquare"},
    "QuantileRegression": {},
    "QuantileRegression, 0.99": {"quantile": 0.99},
    "LocallyWeightedRegression": {},
    "Lowess": {},
}
#: On both sides of 100, 1,000 and 4,000 rows, where the fits change their route.
HARD_SIZES = [30, 90, 120, 900, 1100, 3900, 4100]
#: The audit is pure Python, and larger tables are only timed.
AUDIT_SECONDS, MOST_AUDITED_CELLS = 120, 300_000
#: In the worker: the last model that was fitted, with its X and y.
latest: list[Any] = []


@lru_cache(maxsize=1)
def table(name: str) -> tuple[Any, Any]:
    if name.startswith("hard/"):
        _, family, size, seed = name.split("/")
        X, y = hard_table(family, int(size), int(seed))
        return np.array(X), np.array(y)
    return tables.table(name)


def shape(name: str) -> tuple[int, int]:
    return table(name)[0].shape


def target(name: str, label: str, y: Any) -> Any:
    hard = name.startswith("hard/")
    if "softmax" in label:
        return classes_for(y, 3) if hard else np.searchsorted(np.quantile(y, [1 / 3, 2 / 3]), y)
    if label.startswith("Logistic"):
        return classes_for(y) if hard else y > y.mean()
    if label.startswith("Gamma"):
        return np.add(counts_for(y), 0.5) if hard else abs(y) + (abs(y).mean() or 1) / 100
    if label.startswith(("Poisson", "Negative")):
        return counts_for(y) if hard else abs(y)
    return y


def fit(name: str, label: str) -> tuple[float, str | None]:
    """The seconds for a fit and a prediction of up to 1,000 rows, and the kind of any error."""
    (X, y), model = table(name), label.split(",")[0]
    X = X[:, :1] if model == "Lowess" else X
    y = target(name, label, y)
    start, kind = time.perf_counter(), None
    try:
        latest[:] = getattr(purefit, model)(**MODELS[label]).fit(X, y), X, y
        if not np.isfinite(latest[0].predict(X[:1000])).all():
            kind = "A prediction is not finite"
    except Exception as error:
        # Its first words, without the numbers and names that differ from table to table.
        words = re.sub(r"\S*\d\S*", "…", str(error)).split()[:6]
        kind = f"{type(error).__name__}: {' '.join(words)}"
    return time.perf_counter() - start, kind


def audit() -> tuple[bool, float]:
    if latest[1].size > MOST_AUDITED_CELLS:
        return True, 0.0
    result = purefit.audit(*latest)
    return result.passed, result.worst


def audited_fit(worker: Worker, name: str, label: str, limit: float) -> tuple[float, str | None]:
    """The seconds for the fit, and the kind of any error, of which a failed audit is one."""
    seconds, kind = limit, None
    try:
        seconds, kind = worker.call(limit, fit, name, label)
        passed, worst = (True, 0.0) if kind else worker.call(AUDIT_SECONDS, audit)
    except TimeoutError as error:
        step = "the fit" if seconds == limit else "the audit"
        print(f"- {label} on {name}, {step}: {error}", flush=True)
        return seconds, kind
    if not passed:
        print(f"- {label} on {name} fails its audit by {worst:.0e}", flush=True)
    return seconds, kind if passed else "The audit fails"


def hard_sample(count: int, seed: int) -> list[str]:
    cases = itertools.cycle(itertools.product(HARD_SIZES, FAMILIES))
    return [f"hard/{f}/{n}/{1000 * seed + i}" for i, (n, f) in zip(range(count), cases)]


def sample(count: int, seed: int) -> list[str]:
    return tables.shuffled_names("Rows >= 10", seed)[:count]


def report(results: list[tuple[str, str, float, str | None]], limit: float) -> None:
    print(
        f"\n| Model | Fits | Median | Slowest | On | Over {limit:g} s | Errors |\n"
        + "|---" * 7
        + "|"
    )
    errors = defaultdict(list)
    for label in dict.fromkeys(result[0] for result in results):
        _, where, times, kinds = zip(*(result for result in results if result[0] == label))
        slowest = max(times)
        cells = [len(times), shown(statistics.median(times)), shown(slowest)]
        cells += [where[times.index(slowest)], times.count(limit), sum(map(bool, kinds))]
        print("|", " | ".join(map(str, [label, *cells])), "|")
        for name, kind in zip(where, kinds):
            if kind:
                errors[kind, label].append(name)
    print("\n| Error | Model | Tables | Such as |\n" + "|---" * 4 + "|")
    for (kind, label), names in sorted(errors.items()):
        print(f"| {kind} | {label} | {len(names)} | {'; '.join(names[:3])} |")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("words", nargs="*", help="fit the models whose names hold any of these")
    parser.add_argument("--count", type=int, default=300, help="tables to draw (default: 300)")
    parser.add_argument("--quick", action="store_const", const=20, dest="count", help="draw 20")
    parser.add_argument("--seed", type=int, default=0, help="draws other tables")
    parser.add_argument("--tables", nargs="+", metavar="PACKAGE/ITEM", help="these, and no draw")
    parser.add_argument("--hard", action="store_true", help="draw tables that are hard by nature")
    parser.add_argument("--limit", type=float, default=10, help="seconds for a fit (default: 10)")
    options = parser.parse_args()
    labels = [x for x in MODELS if any(word.lower() in x.lower() for word in options.words or [""])]
    worker, results, draw = Worker({}), [], hard_sample if options.hard else sample
    for name in options.tables or draw(options.count, options.seed):
        for label in labels:
            try:  # Loading is not part of the fit's time.
                n, m = worker.call(60, shape, name)
            except Exception:
                n = m = 0
            if n < 10 or not m:
                print(f"- {name} is passed over: it has too few numbers", flush=True)
                break
            described = f"{name}, {n:,} x {m:,}"
            results.append((label, described, *audited_fit(worker, name, label, options.limit)))
    report(results, options.limit)


if __name__ == "__main__":
    main()
