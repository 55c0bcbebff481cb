"""Correct digits on NIST's certified regressions, beside the peers.

Run `python -m benchmarks.accuracy nist-strd.json`. The file maps the name of each set to its `X`,
`y`, `degree`, `fit_intercept`, and the certified `estimates` and `standard_errors`.
"""

from __future__ import annotations

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

import purefit


def digits(found: Any, certified: Any) -> str:
    """The fewest in any entry, at most the 15 that are certified; for a 0, decimal places."""
    certified = np.array(certified)
    error = (abs(found - certified) / np.where(certified, abs(certified), 1)).max()
    return f"{-np.log10(np.clip(error, 1e-15, 1)) + 0.0:.1f}"


def row(case: dict[str, Any]) -> list[str]:
    X, y, intercept = np.array(case["X"]), np.array(case["y"]), case["fit_intercept"]
    cells = []
    for backend in ("python", "c"):
        with purefit.use_backend(backend):
            summary = purefit.LinearRegression(intercept, degree=case["degree"]).fit(X, y).summary()
        cells.append(digits(summary.coefficients, case["estimates"]))
    cells.append(digits(summary.std_errors, case["standard_errors"]))
    Z = np.column_stack([x**k for x in X.T for k in range(1, case["degree"] + 1)])
    peer, full = (
        LinearRegression(fit_intercept=intercept).fit(Z, y),
        sm.add_constant(Z) if intercept else Z,
    )
    peers = [
        sm.OLS(y, full).fit(method="qr").params,
        np.r_[[peer.intercept_] * intercept, peer.coef_],
        np.linalg.inv(full.T @ full) @ full.T @ y,
    ]
    return cells + [digits(found, case["estimates"]) for found in peers]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Set | purefit, Python | purefit, C | its standard errors | statsmodels, QR ", end="")
    print("| scikit-learn | plain inverse |\n" + "|---" * 7 + "|")
    for name, case in json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")).items():
        print(f"| {name} | {' | '.join(row(case))} |")
