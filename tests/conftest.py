import pytest

from tests.backends import BACKENDS, ENGINE_BACKENDS, mark_backends


def pytest_generate_tests(metafunc):
    """A test that takes `backend` runs once for each engine, unless it is parametrized."""
    is_parametrized = any(
        mark.args[0] == "backend" for mark in metafunc.definition.iter_markers("parametrize")
    )
    if "backend" in metafunc.fixturenames and not is_parametrized:
        metafunc.parametrize("backend", mark_backends(ENGINE_BACKENDS), indirect=True)


@pytest.fixture(scope="session")
def backend(request):
    return BACKENDS[request.param]
