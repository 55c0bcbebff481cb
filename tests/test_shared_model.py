"""One model, used by several threads and by forked processes."""

import copy
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from oracles import coefficients, distance, table

from purefit import LinearRegression

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def switching_often():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def test_threads_lose_no_rows(switching_often):
    (X, y), model = table(0, 1000, 2), LinearRegression()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: model.partial_fit(X[i::50], y[i::50]), range(50)))
    for again in (model, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert again.summary().n_rows == 1000
        assert distance(coefficients(again), coefficients(LinearRegression().fit(X, y))) < 1e-12


def test_a_prediction_comes_from_one_fit():
    model = LinearRegression().fit({"a": [1, 2, 3]}, [2, 4, 6])

    def column():  # As if another thread fitted the model while X is being read.
        model.fit({"b": [1, 2, 3], "a": [0, 1, 0]}, [5, 1, 7])
        yield 10

    assert distance(model.predict({"a": column()}), [20]) < 1e-14


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_another_thread_adds_rows():
    import signal

    model = LinearRegression().partial_fit([1, 2, 3], [2, 4, 7])
    inside, forked = threading.Event(), threading.Event()

    def rows():
        inside.set()
        forked.wait(20)
        yield 4

    thread = threading.Thread(target=model.partial_fit, args=(rows(), [8]))
    thread.start()
    assert inside.wait(20)
    child = os.fork()
    if not child:
        try:
            signal.alarm(20)
            os._exit(model.partial_fit([5, 6], [9, 12]).summary().n_rows)
        finally:
            os._exit(0)
    forked.set()
    thread.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5
    assert model.summary().n_rows == 4
