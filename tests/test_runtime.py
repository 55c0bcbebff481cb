"""Backends, threads, processes, progress and Ctrl-C."""

import _thread
import gc
import os
import random
import signal
import subprocess
import sys
import threading
import time
import weakref
from array import array

import pytest
from oracles import coefficients, labelled, table

import purefit
from purefit import (
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LocallyWeightedRegression,
    LogisticRegression,
    Lowess,
    Ridge,
)


def large(n, m):
    rng = random.Random(0)
    X = {f"x{j}": array("d", (rng.random() for _ in range(n))) for j in range(m)}
    return X, array("d", (float(rng.random() < x) for x in X["x0"]))


def test_choosing_a_backend(backend, monkeypatch):
    with purefit.use_backend("python"):
        assert purefit.backend() == "python"
    assert purefit.backend() == backend
    with pytest.raises(ValueError, match='"c" or "python"'):
        purefit.use_backend("fortran")
    monkeypatch.setattr(purefit.backends, "loaded", ["no compiler"])
    with pytest.raises(ImportError, match="missing: no compiler"):
        purefit.use_backend("c")
    monkeypatch.delenv("PUREFIT_BACKEND")
    assert purefit.backend() == "python"


@pytest.mark.kernel
def test_each_thread_has_its_own_backend():
    X, y = table(0, 300, 4)
    together, found = threading.Barrier(2, timeout=60), {}

    def work(name):
        with purefit.use_backend(name):
            together.wait()
            fits = {tuple(coefficients(Ridge().fit(X, y))) for _ in range(30)}
            together.wait()
            found[name] = purefit.backend(), len(fits)

    threads = [threading.Thread(target=work, args=(name,)) for name in ("c", "python")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == {"c": ("c", 1), "python": ("python", 1)}


@pytest.mark.kernel
@pytest.mark.parametrize(
    "model", [LinearRegression(), Ridge(degree=2), LogisticRegression()], ids=repr
)
def test_the_number_of_threads_changes_no_bit(model, monkeypatch):
    (X, y), results = large(100_000, 6), []
    with purefit.use_backend("c"):
        for threads in ("1", "2", "7"):
            monkeypatch.setenv("PUREFIT_THREADS", threads)
            results.append(coefficients(model.fit(X, y)))
        assert results[0] == results[1] == results[2]
        monkeypatch.setenv("PUREFIT_THREADS", "many")
        with pytest.raises(ValueError, match="PUREFIT_THREADS"):
            model.fit(X, y)


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("ours", "openmp", "expected"),
    [
        ("", "", 8),
        ("", "1", 1),
        ("", " 3 ", 3),
        ("", "4,2", 4),
        ("", "64", 8),
        ("", "0", 8),
        ("", "many", 8),
        ("6", "1", 6),
        ("2", "4", 2),
    ],
)
def test_openmps_setting_caps_the_threads_unless_ours_is_given(monkeypatch, ours, openmp, expected):
    from purefit.fast import threads

    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setenv("PUREFIT_THREADS", ours)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    assert threads.allowed() == expected


@pytest.mark.kernel
def test_ctrl_c_waits_for_the_pieces_that_are_running(monkeypatch):
    from purefit.fast import threads

    monkeypatch.setattr(threads, "allowed", lambda: 2)
    main, started, finished = threading.get_ident(), threading.Event(), []

    def task(number):
        if threading.get_ident() == main:
            started.wait(60)
            return
        started.set()
        time.sleep(0.05)
        signal.pthread_kill(main, signal.SIGINT)
        time.sleep(0.05)
        finished.append(number)

    with pytest.raises(KeyboardInterrupt):
        threads.share(task, 2)
    assert finished


@pytest.mark.kernel
@pytest.mark.parametrize("linger", [0, 1e-4, 0.002])
def test_each_piece_runs_once_and_the_threads_then_end(monkeypatch, linger):
    from purefit.fast import threads

    monkeypatch.setattr(threads, "allowed", lambda: 4)
    monkeypatch.setattr(threads, "LINGER", linger)
    before = _thread._count()
    for count in list(range(1, 12)) * 20:
        done = []
        threads.share(lambda number, done=done: done.append(time.sleep(1e-5) or number), count)
        assert sorted(done) == list(range(count))
    deadline = time.monotonic() + 60
    while threads.idle or _thread._count() > before:
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fit_after_fork(backend):
    X, y = large(100_000 if backend == "c" else 100, 6)
    expected = coefficients(Ridge().fit(X, y))
    child = os.fork()
    if not child:
        try:
            os._exit(coefficients(Ridge().fit(X, y)) != expected)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_buffers_in_a_reference_cycle_are_collected(backend):
    model = Lowess().fit(array("d", [1, 2, 3]), array("d", [1, 2, 4]), array("d", [1, 2, 1]))
    cycle = [model, LocallyWeightedRegression(1).fit([1, 2, 3], [1, 2, 4])]
    assert cycle[1].predict([2])[0] > 2
    cycle.append(cycle)
    gone = weakref.ref(model)
    del model, cycle
    gc.collect()
    assert gone() is None


@pytest.mark.kernel
def test_letting_go_of_memory_runs_no_python():
    """Python ignores a Ctrl-C that lands in a finaliser."""
    from purefit.fast.buffers import borrowed

    pointer, called = borrowed(bytearray(8)), []
    sys.setprofile(lambda frame, event, _: called.append(frame.f_globals["__name__"]))
    try:
        del pointer
        gc.collect()
    finally:
        sys.setprofile(None)
    assert borrowed.__module__ not in called


LONG_WORK = [
    (Ridge("auto"), 3),
    (Lasso("auto"), 3),
    (GradientDescentRegressor(learning_rate=1e-3, scale=None, eps=1e-6), 2),
    (LogisticRegression(), 3),
    (LocallyWeightedRegression(), 1),
    (Lowess(), 1),
]


@pytest.mark.parametrize(("model", "m"), LONG_WORK, ids=repr)
def test_progress_rises_to_one(backend, model, m):
    X, y = labelled(0, 100_000 if backend == "c" and hasattr(model, "gamma") else 60, m)
    fitting, predicting = [], []
    model.fit(X, y, progress=fitting.append).predict(X, progress=predicting.append)
    assert len(fitting) > 2
    for fractions in (fitting, predicting):
        assert fractions == sorted(set(fractions))
        assert fractions[0] > 0
        assert fractions[-1] == 1


@pytest.mark.parametrize(
    "model",
    [Lowess(iterations=1000), GradientDescentRegressor(learning_rate=1e-13, max_iter=10**13)],
    ids=repr,
)
def test_ctrl_c_ends_work_that_would_take_hours(backend, model):
    X, y = large(100_000 if backend == "c" else 2000, 1)
    gc.collect()  # On PyPy, the late finaliser of a thread could swallow the interrupt.
    timer = threading.Timer(0.2, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    timer.join()
    assert not hasattr(model, "n_features_in_")


def test_the_tests_of_ctrl_c_end_in_a_background_job():
    pytest_command = [sys.executable, "-m", "pytest", "--pure", __file__, "-k", "hours and Descent"]
    done = subprocess.run(
        ["sh", "-c", 'trap "" INT; exec "$@"', "sh", *pytest_command],
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert "1 passed" in done.stdout


@pytest.mark.kernel
def test_ctrl_c_ends_a_single_long_call_of_the_active_set():
    from purefit.fast import threads

    flags, timer = [], threading.Timer(0.05, _thread.interrupt_main)

    def call(flag):
        flags.append(flag)
        timer.start()
        while not flag[0]:
            time.sleep(0.001)

    with pytest.raises(KeyboardInterrupt):
        threads.haltable(call, threads.LONGEST)
    timer.join()
    assert flags == [b"\x01"]
