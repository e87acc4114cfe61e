import json
from collections import Counter

import pytest

from simstore import SimstoreError
from simstore.sources.documents import index as index_module
from simstore.sources.documents.tables import load_index
from tests.support.database import fetch_rows, get_database

BEIR_ROWS = [
    {"_id": "a", "title": "猫の餌", "text": "猫に魚をやる。\n犬にも魚をやる。", "metadata": {}},
    {"_id": "b", "title": "エラー404", "text": "", "metadata": {}},
    {"_id": "c", "title": "", "text": "犬が公園を走る。", "metadata": {}},
]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def load_postings(store, source):
    index = load_index(get_database(store), source)
    words = index.words.take(index.word_ids).to_pylist()
    arrays = (index.document_ids, index.counts, index.title_counts)
    return list(zip(words, *(array.tolist() for array in arrays), strict=True))


def test_beir_rows_are_stored_and_indexed_with_numbers(store, tmp_path):
    source = store.ingest_documents(write_rows(tmp_path / "faq.jsonl", BEIR_ROWS))
    assert fetch_rows(store, "from documents") == [
        ("faq", row["_id"], row["title"] or None, row["text"]) for row in BEIR_ROWS
    ]
    postings = load_postings(store, source)
    assert postings == sorted(postings)
    assert {("猫", 0, 2, 1), ("魚", 0, 2, 0), ("犬", 0, 1, 0), ("犬", 2, 1, 0), ("404", 1, 1, 1)} <= {
        *postings
    }
    assert source.summary["columns"] == "id = 1 (_id), title = 2 (title), text = 3 (text)"


def test_append_equals_one_ingest_and_counts_equal_those_of_a_corpus(store, tmp_path, monkeypatch):
    monkeypatch.setattr(index_module, "_CHARACTERS_PER_TASK", 12)
    whole = store.ingest_documents(write_rows(tmp_path / "whole.jsonl", BEIR_ROWS), workers=1)
    store.ingest_documents(write_rows(tmp_path / "parts.jsonl", BEIR_ROWS[:1]), workers=1)
    rest = write_rows(tmp_path / "rest.jsonl", BEIR_ROWS[1:])
    parts = store.ingest_documents(rest, name="parts", append=True, workers=1)
    (tmp_path / "lines.txt").write_text("".join(f"{row['title']}\n{row['text']}\n" for row in BEIR_ROWS))
    store.ingest_corpus(tmp_path / "lines.txt")
    assert load_postings(store, parts) == load_postings(store, whole)
    assert set(Counter(fetch_rows(store, "select * exclude (source) from cooccurrences")).values()) == {3}
    store.solve("parts", "cosine", parameters={"min_count": 1})
    assert store.neighbors("猫").num_rows > 0


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("no,質問,回答\n7,猫とは,動物です\n", {}, [("7", "猫とは", "動物です")]),
        (
            "d1\tthe cat sat down\nd2\tthe dog ran off\n",
            {},
            [("d1", None, "the cat sat down"), ("d2", None, "the dog ran off")],
        ),
        ("the cat sat\n\nthe dog ran\n", {}, [("1", None, "the cat sat"), ("2", None, "the dog ran")]),
        (
            "key,head,pros,cons\n007,Cat,soft fur,\n008,Dog,loyal,loud\n",
            {"id": "key", "title": "head", "column": ["pros", "cons"]},
            [("007", "Cat", "soft fur"), ("008", "Dog", "loyal\nloud")],
        ),
    ],
)
def test_columns_are_detected_or_selected(store, tmp_path, content, options, expected):
    path = tmp_path / ("rows.tsv" if "\t" in content else "rows.csv" if "," in content else "rows.txt")
    path.write_text(content)
    store.ingest_documents(path, **options)
    assert fetch_rows(store, "select id, title, text from documents") == expected


def test_duplicates_are_rejected_and_nothing_is_stored(store, tmp_path):
    with pytest.raises(SimstoreError, match="line 4: duplicate id 'a', first seen on line 1"):
        store.ingest_documents(write_rows(tmp_path / "twice.jsonl", [*BEIR_ROWS, BEIR_ROWS[0]]))
    store.ingest_documents(write_rows(tmp_path / "faq.jsonl", BEIR_ROWS))
    with pytest.raises(SimstoreError, match="duplicate id 'c', first seen in the source"):
        store.ingest_documents(write_rows(tmp_path / "new.jsonl", BEIR_ROWS[2:]), name="faq", append=True)
    (tmp_path / "lines.txt").write_text("鳥が飛ぶ。\n")
    store.ingest_documents(tmp_path / "lines.txt", name="faq", append=True)
    with pytest.raises(SimstoreError, match="already in the source"):
        store.ingest_documents(tmp_path / "lines.txt", name="faq", append=True)
    assert fetch_rows(store, "select id from documents") == [("a",), ("b",), ("c",), ("4",)]


def test_appends_cannot_mix_corpora_and_documents_or_change_the_tokenizer(store, tmp_path):
    (tmp_path / "lines.txt").write_text("鳥が空を飛ぶ。\n")
    store.ingest_corpus(tmp_path / "lines.txt")
    store.ingest_documents(write_rows(tmp_path / "faq.jsonl", BEIR_ROWS))
    with pytest.raises(SimstoreError, match="keeps documents"):
        store.ingest_corpus(tmp_path / "lines.txt", name="faq", append=True)
    with pytest.raises(SimstoreError, match="without documents"):
        store.ingest_documents(tmp_path / "faq.jsonl", name="lines", append=True)
    with pytest.raises(SimstoreError, match="a different `pos`"):
        store.ingest_documents(tmp_path / "lines.txt", name="faq", append=True, pos="noun")
