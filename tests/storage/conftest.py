import shutil

import pytest

from simstore import Store
from tests.support.recall_oracle import ingest_entries


@pytest.fixture(scope="package")
def solved_template(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("solved") / "store")
    ingest_entries(store)
    store.solve("toy", top=3)
    return store


@pytest.fixture
def solved_store(solved_template, store):
    """The `store` fixture, with the source `toy` and the model `toy_recall`."""
    shutil.copytree(solved_template.path, store.path)
    return store
