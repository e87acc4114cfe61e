"""`Store.tokenize`, which returns one row for each word of a file."""

import json

import pytest

from simstore.errors import SimstoreError
from simstore.sources.corpus import tokenize
from tests.support.corpora import SAMPLE_DIRECTORY, write_text_file
from tests.support.database import get_database

SURVEY_CSV = 'code,answer\n007,水準儀を買った。\n8,\n,"猫\nと犬"\n'


def select_rows(table, *columns):
    return list(zip(*(table[column].to_pylist() for column in columns), strict=True))


def test_like_uses_the_tokenizer_of_the_source(cli, store, tmp_path):
    store.ingest_dictionary(write_text_file(tmp_path / "tools.csv", "水準儀,水平を測る器具\n"), pos="noun")
    survey_path = write_text_file(tmp_path / "survey.csv", SURVEY_CSV)
    result = cli(
        "tokenize", survey_path, "--column", "answer", "--id", "code", "--like", "tools", "--output", "json"
    )
    assert json.loads(result.stdout) == [
        {"id": row_id, "position": position, "surface": word, "word": word, "pos": "noun"}
        for row_id, position, word in [("007", 1, "水準儀"), ("", 1, "猫"), ("", 2, "犬")]
    ]
    assert "no text: 1 (survey.csv:3 8)" in result.stderr


def test_id_defaults_to_the_line_number(store, tmp_path, monkeypatch):
    monkeypatch.setattr(tokenize, "_BATCH_LENGTH", 1)
    table = store.tokenize(write_text_file(tmp_path / "a.txt", "Cats ran.\n\nThe dog\n"), all=True, workers=1)
    assert select_rows(table, "id", "position", "surface", "word", "kept") == [
        ("1", 1, "Cats", "cat", True),
        ("1", 2, "ran", "run", True),
        ("1", 3, ".", ".", False),
        ("3", 1, "The", "the", False),
        ("3", 2, "dog", "dog", True),
    ]
    assert not get_database(store).exists()


def test_aozora_markup_is_removed(store):
    expected_words = store.tokenize(SAMPLE_DIRECTORY / "cats.txt")["word"]
    assert store.tokenize(SAMPLE_DIRECTORY / "cats.aozora.txt")["word"] == expected_words


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        (SAMPLE_DIRECTORY / "cats.mecab", {}, "already tokenized, in the mecab format"),
        (None, {"id": "no"}, "has no column 'no'. Its columns are: code, answer"),
        (None, {"like": "news", "pos": "noun"}, "`like` already sets `tokenizer`, `pos`"),
    ],
)
def test_invalid_arguments_raise_an_error(store, tmp_path, path, options, message):
    with pytest.raises(SimstoreError, match=message):
        store.tokenize(path or write_text_file(tmp_path / "survey.csv", SURVEY_CSV), **options)
