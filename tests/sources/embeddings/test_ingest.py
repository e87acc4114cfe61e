"""`ingest_vectors`, and cosine similarity on the stored vectors."""

import gzip
import itertools
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstore.errors import SimstoreError
from simstore.io.files import open_input_file
from simstore.parallel import WorkerPool
from simstore.sources.embeddings import reader, tables
from tests.support.database import fetch_rows
from tests.support.file_variants import build_zip
from tests.support.mutations import apply_mutations, fuzz_settings, mutation_lists

VECTORS = {"猫": [3, 4, 0], "犬": [4, 3, 0], "null": [-3, -4, 0], "007": [0.5, 0, 1.25], "a,b": [0, 0, 2]}
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in VECTORS.items())
WORD2VEC = f"5 3\n{GLOVE}"


def encode_binary(terminator=b"\n", encoding="utf-8"):
    rows = (word.encode(encoding) + b" " + np.array(row, "<f4").tobytes() for word, row in VECTORS.items())
    return b"5 3\n" + b"".join(row + terminator for row in rows)


def write_file(directory, content, name="vectors.txt"):
    (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory / name


def read_vectors(path):
    vector_file = reader.VectorFile.from_file(open_input_file(path))
    return {
        word.strip(): vector
        for batch in vector_file.iter_batches(None, WorkerPool.from_options(1))
        for word, vector in zip(batch.words, batch.vectors.tolist(), strict=True)
    }


def fetch_vectors(store):
    return dict(
        fetch_rows(
            store,
            "select word, vector from _embeddings join _words using (source_id, word_id) order by position",
        )
    )


FILE_VARIANTS = {
    "word2vec": WORD2VEC,
    "GloVe": GLOVE,
    "trailing spaces": WORD2VEC.replace("\n", " \n"),
    "CRLF and a BOM": "\ufeff" + WORD2VEC.replace("\n", "\r\n"),
    "no last line feed": GLOVE[:-1],
    "empty lines": "\n" + WORD2VEC.replace("\n", "\n \n"),
    "tabs": GLOVE.replace(" ", "\t"),
    "aligned": "".join(f"  {line.replace(' ', '   ')}\n" for line in WORD2VEC.splitlines()),
    "decimal commas": GLOVE.replace(".", ","),
    "exponents": GLOVE.replace("1.25", "+125E-2"),
    "UTF-16": WORD2VEC.encode("utf-16"),
    "cp932": WORD2VEC.encode("cp932"),
    "gzip": gzip.compress(WORD2VEC.encode()),
    "zip": build_zip({"vectors.txt": GLOVE}),
    "binary": encode_binary(),
    "binary without line feeds": gzip.compress(encode_binary(terminator=b"")),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_file_variants_give_the_same_vectors(variant, tmp_path):
    assert read_vectors(write_file(tmp_path, FILE_VARIANTS[variant])) == VECTORS


def test_words_may_contain_spaces(tmp_path):
    text = "at home 1 2\n. . . 3 4\nwindows 7\t5 6\nnew\xa0york 7 8\n1990 9 0\n"
    assert read_vectors(write_file(tmp_path, text)) == {
        "at home": [1, 2],
        ". . .": [3, 4],
        "windows 7": [5, 6],
        "new\xa0york": [7, 8],
        "1990": [9, 0],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: contains no vectors"),
        ("0 3\n", "contains no vectors"),
        ("word,x,y\ncat,1,2\n", "line 1: contains no vectors"),
        ("a 1 2\nb 1\n", "line 2: expected a word and 2 numbers, found 1"),
        ("a 1 2\nb 1  \n", "line 2: expected a word and 2 numbers, found 1"),
        ("a 1 2 3\nb 1  2\n", "line 2: expected a word and 3 numbers, found 2"),
        ("a 1 2\nb 1 2 3\n", "line 2: expected a word and 2 numbers, found 3"),
        ("a 1 2\nb\t1\t2\t3\n", "line 2: expected a word and 2 numbers, found 3"),
        ("a 1 x 2\nb 1 2 3\n", "line 2: expected a word and 1 numbers"),
        ("a 1 2\n\nb 1 x\n", "line 3: invalid vector component 'x': expected a float"),
        ("a 1 2\nb nan 1\n", "line 2: invalid vector for 'b': a component is NaN"),
        ("a 1e39 2\n", "line 1: invalid vector for 'a'"),
        ("3 2\na 1 2\nb 3 4\n", "ends after 2 of the 3 vectors .* limit=2"),
        ("1 100001\n", "limit of 100,000"),
        (f"{10**17} 300\n", "MB of disk"),
        (encode_binary()[:-5], "is truncated"),
        (encode_binary(encoding="cp932"), "not in utf-8, set `encoding`"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_invalid_input_raises_an_error_and_creates_no_store(content, message, store, tmp_path):
    with pytest.raises(SimstoreError, match=message):
        store.ingest_vectors(write_file(tmp_path, content))
    assert not store.path.exists()


def test_format_and_encoding_options_override_detection(store, tmp_path):
    store.ingest_vectors(write_file(tmp_path, "2 1\n3 4\n"), format="glove")
    assert fetch_vectors(store) == {"2": [1], "3": [4]}
    store.ingest_vectors(
        write_file(tmp_path, encode_binary(encoding="cp932")), encoding="cp932", replace=True
    )
    assert fetch_vectors(store) == VECTORS
    with pytest.raises(SimstoreError, match="has no word2vec header"):
        store.ingest_vectors(write_file(tmp_path, GLOVE), format="word2vec", replace=True)


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize(
    ("truncated_word", "other_word"),
    [
        (("あ" * 33).encode()[:-1], "猫"),
        (("あ" * 33).encode()[:-2], "猫"),
        ("𠮷".encode()[:-1], "cat"),
        (("a" * 97 + "é").encode()[:-1], "cat"),
    ],
    ids=["2 of 3 bytes", "1 of 3 bytes", "3 of 4 bytes", "only non-ASCII byte"],
)
def test_word_cut_inside_a_character_is_skipped(store, tmp_path, is_binary, truncated_word, other_word):
    vector = np.array([1, 2], "<f4").tobytes() if is_binary else b"1 2"
    rows = (word + b" " + vector + b"\n" for word in (truncated_word, other_word.encode()))
    summary = store.ingest_vectors(write_file(tmp_path, b"2 2\n" + b"".join(rows))).summary
    assert fetch_vectors(store) == {other_word: [1, 2]}
    assert summary["skipped, word cut inside a character"].startswith("1")
    assert [summary[key] for key in ("encoding", "rows read", "rows stored", "header rows")] == [
        "utf-8",
        3,
        1,
        1,
    ]


def test_western_encoding_is_not_mistaken_for_a_cut_word(tmp_path):
    content = "café 1 2\nthé 3 4\n".encode("cp1252")
    assert set(read_vectors(write_file(tmp_path, content))) == {"café", "thé"}


def test_duplicate_normalized_words_are_skipped_and_counted(cli, store, tmp_path):
    result = cli(
        "ingest", "vectors", write_file(tmp_path, "ﾊﾟﾝ 1 0\nThe 2 0\nパン 3 0\nthe 4 0\n\u3000 5 0\n  6 0\n")
    )
    assert fetch_vectors(store) == {"パン": [1, 0], "the": [2, 0]}
    assert "collides with an earlier word: 2 (パン; the)" in result.stdout
    assert "word of only white space: 2" in result.stdout


def test_limit_applies_across_files_and_stops_reading(cli, store, tmp_path):
    paths = (
        write_file(tmp_path, "b 1 2\nB 3 4\n", "1.txt"),
        write_file(tmp_path, "9 2\na 5 6\nbroken\n", "2.txt"),
    )
    assert cli("ingest", "vectors", *paths, "--limit", 3).exit_code == 0
    assert list(fetch_vectors(store).items()) == [("b", [1, 2]), ("a", [5, 6])]
    assert "Invalid --limit 0" in cli("ingest", "vectors", *paths, "--limit", 0, "--name", "x").stderr
    assert (
        "has 3 dimensions"
        in cli("ingest", "vectors", *paths, write_file(tmp_path, GLOVE), "--name", "x").stderr
    )


def test_words_and_vectors_stay_aligned_across_batches(store, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_COMPONENTS_PER_BATCH", 700)
    monkeypatch.setattr(tables, "_COMPONENTS_PER_BATCH", 1100)
    rows = np.random.default_rng(0).normal(size=(900, 100)).astype("<f4")
    words = [f"w{index * 7 % 900}" for index in range(900)]
    text = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, rows, strict=True))
    binary_content = b"900 100\n" + b"".join(
        f"{word} ".encode() + row.tobytes() for word, row in zip(words, rows, strict=True)
    )
    checksums = set()
    for content in (text, binary_content):
        checksums.add(store.ingest_vectors(write_file(tmp_path, content), replace=True).checksum)
        assert list(fetch_vectors(store).items()) == list(zip(words, rows.tolist(), strict=True))
    assert len(checksums) == 1


def test_cosine_matches_in_python_sql_and_cli(cli, store, tmp_path, both_versions):
    store.ingest_vectors(write_file(tmp_path, f"{GLOVE}zero 0 0 0\n"))
    store.solve("vectors", top=2)
    unit_vectors = {word: np.divide(row, np.linalg.norm(row)) for word, row in VECTORS.items()}
    pairs = list(itertools.product(sorted(VECTORS), repeat=2))
    expected = pytest.approx([unit_vectors[a] @ unit_vectors[b] for a, b in pairs], abs=1e-6)
    assert store.similarities(pairs)["score"].to_pylist() == expected
    scores, nearest, zero = both_versions(
        store,
        [
            "select similarity(a.word, b.word) from words a, words b where 'zero' not in (a.word, b.word) "
            "order by a.word, b.word",
            "select neighbor from nearest('猫', k := 2)",
            "select similarity('猫', 'zero')",
        ],
    )
    assert [score for (score,) in scores] == expected
    assert (nearest, zero) == ([("犬",), ("007",)], [(None,)])
    assert float(cli("similarity", "猫", "NULL").stdout.split()[-1]) == pytest.approx(-1)
    assert store.explain("猫", "犬")["contribution"].to_pylist() == pytest.approx([12 / 25, 12 / 25])


def test_frequency_order_is_file_order(store, tmp_path):
    store.ingest_vectors(write_file(tmp_path, GLOVE))
    store.solve("vectors", words=2)
    assert set(fetch_rows(store, "select word from neighbors")) == {("猫",), ("犬",)}


@fuzz_settings
@given(
    st.sampled_from([WORD2VEC, GLOVE, encode_binary(), FILE_VARIANTS["gzip"], FILE_VARIANTS["tabs"]]),
    mutation_lists,
)
def test_mutated_input_gives_finite_vectors_or_an_error(tmp_path_factory, content, mutations):
    with suppress(SimstoreError):
        rows = list(
            read_vectors(
                write_file(tmp_path_factory.getbasetemp(), apply_mutations(content, mutations))
            ).values()
        )
        assert np.isfinite(np.array(rows)).all()
