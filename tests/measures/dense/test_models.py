"""Encoder and retrofit models, through Python, the CLI and SQL."""

from itertools import product

import numpy as np
import pytest

from simstore import SimstoreError, Store
from simstore.sources.encoder import encoder
from tests.support.dask_cluster import start_local_cluster
from tests.support.encoders import encode_text, normalize_vector, write_static_model

WORDS = ["cat", "dog", "kitten", "puppy", "car", "truck", "bus"]
SYNSETS = {"feline": ["cat", "kitten"], "canine": ["dog", "puppy"], "pet": ["cat", "dog", "hamster"]}
LINKS = [("feline", "pet", "hypernym"), ("canine", "pet", "hypernym"), ("feline", "canine", "antonym")]
DEFINITIONS = [("cat", "a small pet"), ("cat", "jazz fan"), ("van", "a small truck")]


def write_lines(file, lines):
    file.write_text("".join((line if isinstance(line, str) else "\t".join(line)) + "\n" for line in lines))
    return file


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("encoder")
    write_static_model(directory / "letters")
    write_lines(directory / "words.txt", [*WORDS, "猫", "CAT"])
    return directory


@pytest.fixture(scope="module")
def encoder_store(directory):
    store = Store(directory / "store")
    store.ingest_encoder(directory / "letters", vocabulary=directory / "words.txt")
    senses = [(word, node) for node, words in SYNSETS.items() for word in words]
    store.ingest_thesaurus(
        [
            write_lines(directory / "senses.tsv", [("word", "synset"), *senses]),
            write_lines(directory / "links.tsv", [("node", "target", "relation"), *LINKS]),
        ],
        name="synsets",
    )
    store.ingest_dictionary(
        write_lines(directory / "glosses.tsv", [("headword", "definition"), *DEFINITIONS])
    )
    store.solve(
        "synsets", "retrofit", name="fitted", parameters={"encoder": "letters", "definitions": "glosses"}
    )
    return store


def compute_cosine(a, b):
    return pytest.approx(encode_text(a) @ encode_text(b), abs=1e-6)


def test_source_names_its_encoder_and_counts_words_without_tokens(encoder_store, directory):
    source = encoder_store.source("letters")
    assert (source.kind, source.settings["encoder"]) == ("vectors", str(directory / "letters"))
    assert (source.summary["words"], source.summary["skipped"]) == (len(WORDS), 1)


def test_any_string_has_scores_and_neighbors(encoder_store, cli):
    pairs = [
        ("cat", "dog"),
        ("cat", "zebra"),
        ("zebra", "cat"),
        ("red fox", "zebra"),
        ("cat", "猫"),
        ("", "cat"),
    ]
    expected = [*(compute_cosine(*pair) for pair in pairs[:4]), None, None]
    assert encoder_store.similarities(pairs, model="letters")["score"].to_pylist() == expected
    assert encoder_store.similarity("Zebra", "cat", model="letters") == expected[1]
    ranked_words = sorted(WORDS, key=lambda word: -encode_text(word) @ encode_text("tractor"))
    result = cli("neighbors", "tractor", "-k", 3, "--model", "letters", "--store", encoder_store.path)
    assert [line.split()[2] for line in result.stdout.splitlines()[-3:]] == ranked_words[:3]


def test_sql_scores_the_vocabulary_in_both_versions(encoder_store, both_versions):
    words = [*WORDS, "zebra"]
    encoder_store.solve("letters", name="unstored", top=0)
    scores, contexts, shared_contexts = both_versions(
        encoder_store,
        [
            f"""select a, b, similarity(a, b, model := 'unstored')
            from unnest({words}) as l(a), unnest({words}) as r(b) order by all""",
            "from contexts('cat', k := 99, model := 'letters')",
            f"""select word, sum(contribution) from unnest({WORDS}) as l(word),
            shared_contexts(word, 'dog', k := 99, model := 'letters') group by all order by all""",
        ],
    )
    assert scores == [
        (a, b, None if "zebra" in (a, b) else compute_cosine(a, b)) for a, b in sorted(product(words, words))
    ]
    expected = {f"dim{index + 1:02}": weight for index, weight in enumerate(encode_text("cat"))}
    assert dict(contexts) == pytest.approx(expected, abs=1e-6)
    assert dict(shared_contexts) == {word: compute_cosine(word, "dog") for word in WORDS}


def test_sql_matches_python_for_reduced_vectors(encoder_store, both_versions):
    encoder_store.solve("letters", name="reduced", top=0, parameters={"dim": 3})
    [rows] = both_versions(
        encoder_store,
        [
            f"""select a, b, similarity(a, b, model := 'reduced')
            from unnest({WORDS}) as l(a), unnest({WORDS}) as r(b) order by all"""
        ],
    )
    expected = encoder_store.similarities([row[:2] for row in rows], model="reduced")["score"].to_pylist()
    assert [score for *_, score in rows] == pytest.approx(expected, abs=1e-11)


def test_retrofit_matches_its_formula(encoder_store):
    def add_vectors(vectors):
        return normalize_vector(sum(vectors, np.zeros(12)))

    words = [*WORDS, "hamster", "van"]
    center = np.mean([encode_text(word) for word in words], axis=0)
    text_center = np.mean([encode_text(text) for _, text in DEFINITIONS], axis=0)
    nodes = {node: add_vectors(encode_text(word) - center for word in SYNSETS[node]) for node in SYNSETS}
    linked_nodes = {"feline": ["pet"], "canine": ["pet"], "pet": ["feline", "canine"]}
    smoothed = {
        node: normalize_vector(nodes[node] + 0.7 * add_vectors(map(nodes.get, linked_nodes[node])))
        for node in nodes
    }
    vectors = {
        word: normalize_vector(
            normalize_vector(encode_text(word) - center)
            + add_vectors(smoothed[node] for node in SYNSETS if word in SYNSETS[node])
            + 0.7
            * add_vectors(
                normalize_vector(encode_text(text) - text_center)
                for head, text in DEFINITIONS
                if head == word
            )
        )
        for word in [*words, "zebra"]
    }
    pairs = list(product(vectors, vectors))
    scores = encoder_store.similarities(pairs, model="fitted")["score"].to_pylist()
    assert scores == pytest.approx([vectors[a] @ vectors[b] for a, b in pairs], abs=1e-5)
    assert [file.name for file in (encoder_store.path / "models/fitted").glob("*.parquet")] == ["S.parquet"]


def test_retrofit_requires_an_encoder_source(encoder_store, directory):
    with pytest.raises(SimstoreError, match="requires an encoder source"):
        encoder_store.solve("synsets", "retrofit")
    encoder_store.ingest_vectors(write_lines(directory / "plain.txt", ["cat 1 0", "dog 1 1"]))
    with pytest.raises(SimstoreError, match="read from a file"):
        encoder_store.solve("synsets", "retrofit", parameters={"encoder": "plain"})


def test_vocabulary_needs_no_encoder_after_the_ingest(store, directory, tmp_path, monkeypatch):
    store.ingest_encoder(write_static_model(tmp_path / "moved"), vocabulary=directory / "words.txt")
    (tmp_path / "moved").rename(tmp_path / "elsewhere")
    monkeypatch.setattr(encoder, "_encoders", {})
    assert store.similarities([("cat", "dog")])["score"].to_pylist() == [compute_cosine("cat", "dog")]
    with pytest.raises(SimstoreError, match="does not exist"):
        store.similarity("cat", "zebra")


def test_command_combines_sources_and_files_and_validates_before_writing(cli, store, directory):
    command = ["ingest", "encoder", directory / "letters", "--vocabulary"]
    assert "neither a file nor a source" in cli(*command, "absent").stderr
    assert "Invalid model name" in cli(*command, directory / "words.txt", "--name", "a/b").stderr
    assert not store.path.exists()
    store.ingest_dictionary(write_lines(directory / "terms.tsv", [("headword", "definition"), *DEFINITIONS]))
    assert "words: 2\n" in cli(*command, "terms").stdout
    assert "--replace" in cli(*command, "terms").stderr
    assert "words: 8\n" in cli(*command, "terms", "--vocabulary", directory / "words.txt", "--replace").stdout
    assert [(model.name, model.family, model.stale) for model in store.models()] == [
        ("letters", "dense", False)
    ]


@pytest.mark.dask
def test_dask_gives_the_same_neighbors(store, directory, tmp_path):
    vocabulary = write_lines(tmp_path / "words.txt", map("".join, product("abcdefghijklm", repeat=3)))
    store.ingest_encoder(directory / "letters", vocabulary=vocabulary, name="local")
    with start_local_cluster(tmp_path, 1) as (address, _):
        store.ingest_encoder(directory / "letters", vocabulary=vocabulary, name="remote", scheduler=address)
    local, remote = store.matrix("local").matrix, store.matrix("remote").matrix
    assert local.nnz > 200_000
    assert (local != remote).nnz == 0
