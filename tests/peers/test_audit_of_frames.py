"""`audit` reads labels and frames as `fit` does."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from purefit import LogisticRegression, Ridge, audit

DAYS = pd.Series(pd.to_datetime(["2020-01-01", "2020-01-02"] * 3))
WORDS = ["b", "a"] * 3
LABELS = {
    "dates": DAYS,
    "zoned": DAYS.dt.tz_localize("UTC"),
    "periods": DAYS.dt.to_period("D"),
    "arrow dates": pa.array(DAYS.dt.date),
    "polars dates": pl.Series(DAYS.dt.tz_localize("UTC")),
    "categorical": pd.Series(pd.Categorical(WORDS, ["b", "a"])),
    "polars text": pl.Series(WORDS),
    "booleans": np.array([True, False] * 3),
    "a column": np.array(WORDS)[:, None],
    "a frame": pd.DataFrame({"kind": WORDS}),
    "a dict": {"kind": WORDS},
}


@pytest.mark.filterwarnings("ignore:A column-vector")
@pytest.mark.parametrize("kind", LABELS)
def test_labels(kind):
    x, y = [0, 1, 2, 4, 3, 9], LABELS[kind]
    model = LogisticRegression(gamma=1).fit(x, y)
    assert audit(model, x, y).passed and not audit(model, x[::-1], y).passed


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_are_found_by_name(frame):
    X, y = {"area": [1.0, 2, 4, 8, 3, 5], "city": WORDS}, [1, 3, 2, 7, 7, 4]
    model = Ridge().fit(frame(X), y)
    assert audit(model, frame({"note": y, "city": WORDS, "area": X["area"]}), y).passed
