"""Phrase discovery at ingest."""

import math

import pytest

from simstore import SimstoreError
from tests.support.database import fetch_rows
from tests.support.synonym_corpora import ENGLISH_TEXT, JAPANESE_TEXT, ingest_text


def get_word_counts(store, source):
    return dict(fetch_rows(store, "select word, count from words where source = ?", [source]))


def get_phrases(store):
    return {word: values for word, *values in fetch_rows(store, "select word, frequency, score from phrases")}


def test_score_is_normalized_pmi(store, tmp_path):
    text = "ice cream\n" * 4 + "ice\n" * 2 + "cream\n" + "the sky\n" * 50 + "rare pair\n" * 2
    source = ingest_text(store, tmp_path, "text", text, phrases=True)
    token_count = len(text.split()) + text.count("\n") + 1  # Each line boundary is a token.
    score = math.log(4 * token_count / (6 * 5)) / -math.log(4 / token_count)
    assert get_phrases(store) == {"ice cream": [4, pytest.approx(score)]}
    assert source.summary["phrases"] == 1
    assert get_word_counts(store, "text").items() >= {"ice cream": 4, "ice": 2, "cream": 1}.items()


def test_japanese_phrases_are_whole_compounds(store, tmp_path):
    ingest_text(store, tmp_path, "text", JAPANESE_TEXT + "15世紀後半に栄えた。\n" * 5, phrases=True)
    phrases = get_phrases(store)
    assert phrases.keys() >= {"重要文化財", "近畿日本鉄道", "天武天皇"}
    assert not phrases.keys() & {"重要文化", "近畿日本", "日本鉄道", "世紀後半"}


def test_listed_phrases_work_as_a_lexicon(store, cli, tmp_path):
    ingest_text(store, tmp_path, "discovered", ENGLISH_TEXT, phrases=True)
    lexicon = tmp_path / "terms.csv"
    lexicon.write_text(cli("sql", "select word, frequency from phrases", "--output", "csv").stdout)
    ingest_text(store, tmp_path, "listed", ENGLISH_TEXT, lexicon=lexicon)
    assert get_word_counts(store, "listed") == get_word_counts(store, "discovered")
    assert get_word_counts(store, "listed")["ice cream"] == ENGLISH_TEXT.count("ice cream")


def test_append_keeps_the_phrases_and_cannot_add_any(store, tmp_path):
    ingest_text(store, tmp_path, "text", ENGLISH_TEXT, phrases=True)
    phrases = get_phrases(store)
    ingest_text(store, tmp_path, "text", "I like ice cream.\n", append=True)
    assert get_phrases(store) == phrases
    assert get_word_counts(store, "text")["ice cream"] == ENGLISH_TEXT.count("ice cream") + 1
    ingest_text(store, tmp_path, "plain", "I like ice cream.\n")
    with pytest.raises(SimstoreError, match="an append cannot add any"):
        ingest_text(store, tmp_path, "plain", "So do I.\n", append=True, phrases=True)


def test_documents_have_phrases_and_synonyms(store, tmp_path):
    path = tmp_path / "documents.tsv"
    path.write_text(
        "id\ttext\n" + "".join(f"{id}\t{line}\n" for id, line in enumerate(ENGLISH_TEXT.splitlines()))
    )
    store.ingest_documents(path, phrases=True, workers=1)
    assert "ice cream" in get_phrases(store).keys() & get_word_counts(store, "documents").keys()
    assert "colour" in store.synonyms("documents")["word"].to_pylist()


def test_whitespace_tokenizer_is_refused(store, tmp_path):
    with pytest.raises(SimstoreError, match="japanese or english tokenizer"):
        ingest_text(store, tmp_path, "text", "a b\n", tokenizer="whitespace", phrases=True)
