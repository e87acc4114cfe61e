"""`Store` methods give the same results for a table in memory as for a file."""

import math
import shutil
from importlib.resources import files

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from simstore import InputError, SimstoreError, Store, UnknownWordError

DATA_DIRECTORY = files("simstore") / "data"
WORDS = ["猫", "犬", "虎", "地震", "津波"]
VECTORS = np.array([[1, 0, 0], [3, 4, 0], [0, 1, 2.5]])
VECTOR_WORDS = ["cat", "dog", "car"]
each_library = pytest.mark.parametrize("create_frame", [pd.DataFrame, pl.DataFrame, pa.table])


@each_library
def test_similarities_scores_the_rows_of_a_two_row_frame(demo_store, create_frame):
    scores = demo_store.similarities(create_frame({"w1": ["猫", "地震"], "w2": ["犬", "津波"]}))
    assert scores["word1"].to_pylist() == ["猫", "地震"]
    expected = [demo_store.similarity("猫", "犬"), demo_store.similarity("地震", "津波")]
    assert scores["score"].to_pylist() == pytest.approx(expected, rel=1e-4)


def test_similarities_keeps_a_null_row_for_a_missing_or_unknown_word(demo_store):
    frame = pd.DataFrame({"w1": ["猫", math.nan, "xqzzwv", "猫"], "w2": [math.nan, math.nan, "犬", "犬"]})
    scores = demo_store.similarities(frame)
    assert scores["word1"].to_pylist() == ["猫", None, "xqzzwv", "猫"]
    assert scores["score"].is_valid().to_pylist() == [False, False, False, True]
    assert len(demo_store.similarities(frame[:0])) == 0


@each_library
def test_match_reads_the_rows_of_a_frame(demo_store, create_frame):
    frame = create_frame({"訳": ["quake", None, "dog"], "text": ["地震が起きた", None, "犬が走る"]})
    best = demo_store.match("猫が走る", frame).to_pylist()[0]
    assert (best["line"], best["example"], best["translation"]) == (3, "犬が走る", "dog")


@pytest.mark.parametrize("create_list", [list, pd.Series, pl.Series, pa.array])
def test_neighbors_of_a_batch_has_a_null_row_for_a_missing_or_unknown_word(demo_store, create_list):
    rows = demo_store.neighbors(create_list(["猫", None, "xqzzwv", "犬"]), k=1).to_pylist()
    assert [rows[0], rows[3]] == demo_store.neighbors("猫", "犬", k=1).to_pylist()
    assert [list(row.values()) for row in rows[1:3]] == [[None] * 4, ["xqzzwv", None, None, None]]
    assert demo_store.neighbors(create_list(["xqzzwv"]))["rank"].to_pylist() == [None]


def test_neighbors_raises_for_a_single_unknown_word_or_several_columns(demo_store):
    with pytest.raises(UnknownWordError):
        demo_store.neighbors("xqzzwv")
    with pytest.raises(InputError, match="Select a column"):
        demo_store.neighbors(pd.DataFrame({"a": ["猫"], "b": ["犬"]}))


@each_library
def test_word_list_arguments_accept_a_frame(demo_store, create_frame):
    frame = create_frame({"label": ["a", "a", "a", "b", "b"], "word": WORDS})
    assert demo_store.neighbors("猫", among=frame) == demo_store.neighbors("猫", among=WORDS)
    assert demo_store.cluster(frame, save=False) == demo_store.cluster(WORDS, save=False)
    assert demo_store.classify(frame, frame)["label"].to_pylist() == list("aaabb")


@pytest.mark.parametrize("kind", ["dictionary", "thesaurus", "gold"])
def test_ingesting_a_frame_equals_ingesting_its_file(store, kind):
    path = DATA_DIRECTORY / f"{kind}.tsv"
    ingest = getattr(store, f"ingest_{kind}")
    ingest(path, name="file")
    ingest(pd.read_csv(path, sep="\t"))
    ingest(pl.read_csv(str(path), separator="\t").to_dicts())
    words = [
        store.sql("select * exclude (source_id) from _words where source_id = ?", [source.id])
        for source in store.sources()
    ]
    assert [source.name for source in store.sources()] == ["file", "dataframe", "records"]
    assert len(words[0]) > 50
    assert words[0] == words[1] == words[2]


def test_corpus_from_texts_counts_every_text_and_appends(store):
    options = {"tokenizer": "whitespace", "stopwords": ["the"], "workers": 1}
    source = store.ingest_corpus(texts=["text", "the cat dog 3", None], **options)
    assert (source.name, source.summary["rows stored"], source.summary["rows skipped"]) == ("texts", 2, 1)
    store.ingest_corpus(texts=pd.Series(["cat bird"]), append=True, workers=1)
    store.ingest_corpus(texts=["cat bird"], append=True, workers=1)  # Already counted.
    counts = dict(zip(*store.sql("select word, count from _words").to_pydict().values(), strict=True))
    assert {word: counts.get(word) for word in ("text", "cat", "the")} == {"text": 1, "cat": 2, "the": None}


@pytest.mark.parametrize("arguments", [{}, {"paths": "corpus.txt", "texts": ["cat"]}])
def test_corpus_needs_either_paths_or_texts(store, arguments):
    with pytest.raises(SimstoreError, match="`paths` or `texts`"):
        store.ingest_corpus(**arguments)


def test_tokenize_text_or_frame(store):
    assert store.tokenize(text="猫が走った", workers=1)["word"].to_pylist() == ["猫", "走る"]
    assert store.tokenize(text=["猫", None, "犬"], workers=1)["id"].to_pylist() == ["1", "3"]
    frame = pl.DataFrame({"id": [10], "text": ["緊急地震速報の猫"]})
    tokens = store.tokenize(
        frame, lexicon=pd.Series(["緊急地震速報"]), stopwords=pl.Series(["猫"]), workers=1
    )
    assert tokens.select(["id", "word"]).to_pylist() == [{"id": "10", "word": "緊急地震速報"}]


def test_every_form_of_vectors_equals_the_file(store, tmp_path):
    (path := tmp_path / "file.txt").write_text("cat 1 0 0\ndog 3 4 0\ncar 0 1 2.5\n")
    checksum = store.ingest_vectors(path).checksum  # It covers the stored words and components.
    forms = [
        (VECTORS, VECTOR_WORDS),
        (VECTORS.tolist(), pd.Series(VECTOR_WORDS)),
        (pl.DataFrame(VECTORS), VECTOR_WORDS),
        (dict(zip(VECTOR_WORDS, VECTORS, strict=True)), None),
        (pd.DataFrame(VECTORS, index=VECTOR_WORDS), None),
        (pd.DataFrame(VECTORS).assign(id=[4, 5, 6], token=VECTOR_WORDS), None),
        (pl.DataFrame({"count": [9, 8, 7], "word": VECTOR_WORDS, "embedding": VECTORS}), None),
    ]
    for index, (data, words) in enumerate(forms):
        assert store.ingest_vectors(data, words=words, replace=True).checksum == checksum, index
    summary = store.ingest_vectors(VECTORS, words=["cat", None, "Cat"], replace=True).summary
    assert (summary["rows read"], summary["rows stored"], summary["rows skipped"]) == (3, 1, 2)


@pytest.mark.parametrize(
    ("data", "words", "message"),
    [
        (VECTORS, None, "Set `words`"),
        (VECTORS, ["cat"], r"shape \(3, 3\)"),
        (VECTORS[0], VECTOR_WORDS, r"shape \(3,\)"),
        ([[1, 2], [3]], ["a", "b"], "equal length"),
        ([[1, 2], [3, math.nan]], ["a", "b"], "line 2: invalid vector for 'b'"),
        ({"word": ["a", "b"], "vector": [[1.0], None]}, None, "line 2: has 0 components"),
        (pd.DataFrame(VECTORS), None, "no column of words"),
        ("vectors.txt", ["cat"], "Invalid `words`"),
    ],
)
def test_invalid_vectors_are_refused(store, data, words, message):
    with pytest.raises(SimstoreError, match=message):
        store.ingest_vectors(data, words=words)


@each_library
def test_sql_reads_a_table_for_one_query_only(demo_store, create_frame):
    tables = {"my df": create_frame({"a": ["猫"], "b": ["虎"]})}
    with demo_store.reading():
        result = demo_store.sql('select similarity(a, b) as score from "my df"', tables=tables)
        assert result["score"].to_pylist() == [demo_store.similarity("猫", "虎")]
        with pytest.raises(SimstoreError, match="does not exist"):
            demo_store.sql('from "my df"')


def test_sql_cannot_shadow_a_view_of_the_store(demo_store):
    with pytest.raises(SimstoreError, match="Invalid name 'Models'"):
        demo_store.sql("from models", tables={"Models": [{"a": 1}]})


def test_writing_methods_accept_a_frame(demo_store, tmp_path):
    store = Store(shutil.copytree(demo_store.path, tmp_path / "copy"))
    store.sql("create table mine as from df", tables={"df": pd.DataFrame({"x": [1.5, math.nan]})}, write=True)
    assert store.sql("from mine")["x"].to_pylist() == [1.5, None]
    ratings = pd.read_csv(DATA_DIRECTORY / "gold.tsv", sep="\t").set_axis(["w1", "w2", "score"], axis=1)
    results = store.evaluate("gold", model="corpus_cosine", scores=ratings, workers=1).to_pylist()
    values = {(row["model"], row["metric"]): row["value"] for row in results}
    assert values["dataframe", "spearman"] == pytest.approx(1)
