"""`ingest_gold`, on the path layouts of the public gold sets."""

import pytest

from simstore import SimstoreError
from tests.support.database import fetch_rows, get_database

EXPECTED_PAIRS = [("猫", "犬", 3.5), ("cat", "dog", 10.0)]


def ingest_text(store, text, **options):
    """Ingest `text` as a gold set, and return all stored pairs."""
    path = store.path.parent / "gold.txt"
    path.write_bytes(text.encode())
    store.ingest_gold(path, **options)
    return fetch_rows(store, "select word1, word2, rating from gold_pairs order by gold, pair")


@pytest.mark.parametrize(
    "text",
    [
        "猫\t犬\t3.5\r\nCat\tｄｏｇ\t10.00\r\n",
        "猫 犬 3.5\ncat dog 10\n",
        "word1,word2,mean(remove_extreme_annotator),ano1,mean\n猫,犬,3.5,1,2\ncat,dog,10,1,2\n",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\n猫\t犬\tN\t3.5\t1\ncat\tdog\tN\t10\t2\n",
        "score,word2,word1\n3.5,犬,猫\n10,dog,cat\n",
    ],
)
def test_rated_pair_layouts_give_the_same_pairs(store, text):
    assert ingest_text(store, text) == EXPECTED_PAIRS


def test_two_rating_columns_create_two_sources(store):
    text = (
        "pairID,word1,word2,POS,similarity,association,n_sim\np1,猫,犬,1,3.5,4,140\np2,cat,dog,1,10,5,150\n"
    )
    assert ingest_text(store, text) == [("猫", "犬", 4), ("cat", "dog", 5), *EXPECTED_PAIRS]
    assert [source.name for source in store.sources()] == ["gold_similarity", "gold_association"]


@pytest.mark.parametrize(
    ("text", "columns"), [("猫,犬,1,3.5\ncat,dog,2,10\n", "1,2,4"), ("3.5,猫,犬\n10,cat,dog\n", "2,3,1")]
)
def test_ambiguous_layout_requires_the_columns_option(store, text, columns):
    with pytest.raises(SimstoreError, match=r"as in columns='\d,\d,\d'"):
        ingest_text(store, text)
    assert ingest_text(store, text, columns=columns) == EXPECTED_PAIRS


@pytest.mark.parametrize(
    "text",
    [
        "word\tsynonyms\n車\t自動車、乗用車\n千\t1,000\n",
        "車\t自動車\t乗用車\n千\t1,000\n",
        "車\t自動車\n車\t乗用車\n車\t自動車\n千\t1,000\n",
    ],
)
def test_word_list_layouts_give_the_same_pairs(store, text):
    assert ingest_text(store, text) == [("車", "自動車", None), ("車", "乗用車", None), ("千", "1,000", None)]


def test_sudachi_group_expands_to_ordered_pairs(store):
    text = "000001,1,0,1,0,0,0,(),曖昧,,\n000001,1,0,2,0,0,0,(),不明確,,\n000001,1,2,3,0,0,0,(),不確か,,\n"
    assert ingest_text(store, text) == [("曖昧", "不明確", None), ("不明確", "曖昧", None)]


def test_html_is_rejected(store):
    with pytest.raises(SimstoreError, match="web page"):
        ingest_text(store, "<!DOCTYPE html>\n<html lang=en>\n<p class=x>\n")


def test_non_numeric_rating_error_names_the_line(store):
    with pytest.raises(SimstoreError, match=r"gold\.txt.*3.*high"):
        ingest_text(store, "word1,word2,score\na,b,1\nc,d,high\ne,f,2\n")
    assert not get_database(store).exists()
