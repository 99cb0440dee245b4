import pytest

from tests.explorer.browser import Browser


@pytest.fixture(
    scope="session",
    # The tests of one browser share a worker, and so one process.
    params=[pytest.param(x, marks=pytest.mark.xdist_group(x)) for x in ("chromium", "firefox")],
)
def browser_session(request, tmp_path_factory):
    browser = Browser(request.param, tmp_path_factory.mktemp(request.param))
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(browser_session):
    """The test fails if a page raises or logs anything."""
    browser_session.errors.clear()
    yield browser_session
    browser_session.driver.switch_to.default_content()
    assert browser_session.errors == []
