"""What works from a sample of the rows: `tau="auto"`, and the start of a classifier."""

import numpy as np
import pytest
from test_local import leave_one_out

import purefit


@pytest.mark.kernel
@pytest.mark.parametrize("seed", [5, 7])
def test_the_remote_rows_count(seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 1, 4000)
    y = np.sin(2 * x) + 0.1 * rng.normal(size=4000)
    with purefit.use_backend("c"):
        (tau,) = purefit.LocallyWeightedRegression().fit(x, y).tau_
        rows = x[:, None].tolist(), y.tolist()
        errors = {k: leave_one_out(*rows, [tau * 2 ** (k / 4)], 1) for k in range(-12, 13)}
    assert errors[0] <= 1.01 * min(errors.values())


@pytest.mark.kernel
@pytest.mark.parametrize("kind", ["ordinary", "l1", "a rare feature", "separated by it"])
def test_a_classifier_that_starts_from_a_sample(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 3))
    y = rng.random(30_000) < 1 / (1 + np.exp(-X[:, 0]))
    if kind not in ("ordinary", "l1"):
        X[:, 2] = np.arange(30_000) < 40
        y[:40] = (np.arange(40) % 16 == 0) | (kind == "separated by it")
    model = purefit.LogisticRegression("l1", gamma=5 * (kind == "l1"))
    with purefit.use_backend("c"):
        if kind == "separated by it":
            with pytest.raises(purefit.SeparationError):
                model.fit(X, y)
            return
        pull = (y - model.fit(X, y).predict_proba(X)[:, 1]) @ X
    assert abs(pull - model.gamma * np.sign(model.coef_[0]))[model.coef_[0] != 0].max() < 1e-8
