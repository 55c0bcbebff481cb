import pytest

import purefit


def pytest_addoption(parser):
    parser.addoption(
        "--pure", action="store_true", help="leave out the tests that need the C kernel"
    )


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
