import compileall
import signal

import pytest

import purefit

#: These install for a minute or more, or need database servers, so they run only when named.
collect_ignore = ["install", "servers"]


def pytest_addoption(parser):
    parser.addoption(
        "--pure", action="store_true", help="leave out the tests that need the C kernel"
    )


def pytest_sessionstart():
    # A shell starts a background job with Ctrl-C ignored, and some tests wait for one.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Many tests start a process, and each would compile the package anew if no bytecode is kept.
    compileall.compile_dir(purefit.__path__[0], quiet=2)


def pytest_collection_modifyitems(config, items):
    """Without --pure, a missing kernel fails its tests: it never skips them."""
    if config.getoption("--pure"):
        items[:] = [item for item in items if not item.get_closest_marker("kernel")]


@pytest.fixture(params=["python", pytest.param("c", marks=pytest.mark.kernel)])
def backend(request, monkeypatch):
    """Run the test, and any process that it starts, on each backend."""
    monkeypatch.setenv("PUREFIT_BACKEND", request.param)
    assert purefit.backend() == request.param
    return request.param
