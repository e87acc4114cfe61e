"""The lazy references of the source registry."""

import pytest

from simstore.sources.registry import SOURCE_KINDS, load_entry_words
from tests.support.database import get_database
from tests.support.file_variants import write_file


@pytest.mark.parametrize("kind", SOURCE_KINDS)
def test_ingest_reference_resolves(kind):
    assert SOURCE_KINDS[kind].import_ingest_function().__name__ == f"ingest_{kind}"


def test_dictionary_entry_words_are_distinct_headwords(store, tmp_path):
    path = write_file(tmp_path, "d.csv", "headword,definition\ndog,loyal pet\ncat,small pet\ncat,tractor\n")
    assert load_entry_words(get_database(store), store.ingest_dictionary(path)) == ["cat", "dog"]


def test_thesaurus_entry_words_are_its_vocabulary(store, tmp_path):
    path = write_file(tmp_path, "t.csv", "child,parent\ndog,pet\ncat,pet\n")
    assert load_entry_words(get_database(store), store.ingest_thesaurus(path)) == ["cat", "dog", "pet"]
