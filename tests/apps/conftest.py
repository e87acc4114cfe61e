import pytest

from tests.support.applications import get_topic_store


@pytest.fixture(scope="session")
def topic_store(tmp_path_factory):
    """Shared between tests, so copy it before modifying it."""
    return get_topic_store(tmp_path_factory.getbasetemp())


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "out"
