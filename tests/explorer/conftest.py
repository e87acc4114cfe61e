import pytest
from playwright.sync_api import expect

from tests.support.explorer import launch_browser, open_monitored_page

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture
def page(browser, demo_store):
    with open_monitored_page(browser, demo_store) as page:
        yield page
