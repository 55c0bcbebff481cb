"""`tau="auto"` where it scores only a sample of the rows."""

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
