"""Fit a partitioned table with Dask: `python examples/dask_fit.py`.

Each worker fits the partitions that it holds, and `merge` joins the fits in pairs. Only models
travel between processes, and a model's size does not depend on how many rows it has seen.

It needs `pip install "dask[distributed]" numpy pandas`.
"""

from __future__ import annotations

from collections.abc import Sequence

import dask
import numpy as np
import pandas as pd
from dask.delayed import Delayed
from dask.distributed import Client, LocalCluster

from purefit import LinearRegression, Ridge


def fit_partition(
    model: LinearRegression | Ridge, rows: pd.DataFrame, target: str
) -> LinearRegression | Ridge:
    fresh = type(model)(**model.get_params())
    if rows.empty:
        return fresh
    return fresh.partial_fit(rows.drop(columns=target), rows[target])


def fit(
    model: LinearRegression | Ridge, partitions: Sequence[Delayed], target: str
) -> LinearRegression | Ridge:
    """A new model like `model`, fitted to all the rows. For a Dask frame, pass `to_delayed()`."""
    fits = [dask.delayed(fit_partition)(model, rows, target) for rows in partitions]
    while len(fits) > 1:
        pairs = [a.merge(b) for a, b in zip(fits[::2], fits[1::2])]
        fits = pairs + fits[2 * len(pairs) :]
    return fits[0].compute()


def read_day(day: int, rows: int = 10_000) -> pd.DataFrame:
    """Made-up meter readings. Yours might be `pd.read_parquet(paths[day])`."""
    random = np.random.default_rng(day)
    seconds = 86_400 * (day + random.random(rows))
    temperature = random.normal(12, 6, rows)
    load = 40 + 2e-6 * seconds - 1.5 * temperature + random.normal(0, 2, rows)
    return pd.DataFrame({"time": 1.7e9 + seconds, "temperature": temperature, "load": load})


def local_cluster() -> LocalCluster:
    """Two worker processes, which only this machine can reach."""
    return LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


if __name__ == "__main__":
    with local_cluster() as cluster, Client(cluster):
        days = [dask.delayed(read_day)(day) for day in range(30)]
        print(fit(LinearRegression(), days, "load").summary())
