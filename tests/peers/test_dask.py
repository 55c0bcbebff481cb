"""examples/dask_fit.py, on real worker processes."""

import os
import subprocess
import sys
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, get_task_stream

from purefit import LinearRegression, Ridge

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(scope="module")
def example():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)  # The workers start with this path too.
        import dask_fit

        yield dask_fit


@pytest.fixture(scope="module")
def client(example):
    with example.local_cluster() as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("model", [LinearRegression(), Ridge(alpha=50.0, degree=2)], ids=repr)
def test_the_merged_fit_is_the_single_fit(example, client, model):
    sizes = [900, 0, 2500, 1, 1200, 37, 600]  # An odd count, with an empty and a tiny partition.
    frames = [example.read_day(day, rows) for day, rows in enumerate(sizes)]
    processes = client.run(os.getpid)
    assert len({os.getpid(), *processes.values()}) == 3
    assert all(address.startswith("tcp://127.0.0.1:") for address in processes)
    workers = list(processes)
    held = [
        client.scatter([rows], workers=[workers[day % 2]], hash=False)[0]
        for day, rows in enumerate(frames)
    ]

    with get_task_stream(client) as stream:
        merged = example.fit(model, list(map(dask.delayed, held)), "load")
    assert {task["worker"] for task in stream.data} == set(workers)

    table = pd.concat(frames)
    X, y = table.drop(columns="load"), table["load"]
    single = type(model)(**model.get_params()).fit(X, y)
    assert list(merged.feature_names_in_) == ["time", "temperature"]
    assert merged.summary().n_rows == sum(sizes)
    np.testing.assert_allclose(merged.coef_, single.coef_, rtol=1e-9)
    np.testing.assert_allclose(merged.intercept_, single.intercept_, rtol=1e-9)
    np.testing.assert_allclose(merged.predict(X), single.predict(X), rtol=1e-9)
    if isinstance(model, LinearRegression):
        errors = merged.summary().std_errors, single.summary().std_errors
        np.testing.assert_allclose(*errors, rtol=1e-9)


def test_the_example_prints_the_summary_of_all_its_rows(example):
    done = subprocess.run(
        [sys.executable, EXAMPLES / "dask_fit.py"], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    table = pd.concat(map(example.read_day, range(30)))
    single = LinearRegression().fit(table.drop(columns="load"), table["load"])
    assert done.stdout == f"{single.summary()}\n"
