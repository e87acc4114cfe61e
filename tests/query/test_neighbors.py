"""Neighbour lookups, against the dense recall matrix."""

import subprocess
import sys

import pytest

from simstore import SimstoreError, Store
from tests.support.applications import TOY_SCORES, TOY_WORDS, get_lookup_store, to_tuples
from tests.support.database import fetch_rows
from tests.support.recall_oracle import ingest_entries


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return get_lookup_store(tmp_path_factory.getbasetemp())


def rank_candidates(word, candidates):
    scores = dict(zip(TOY_WORDS, TOY_SCORES[:, TOY_WORDS.index(word)].round(9), strict=True))
    return sorted(filter(scores.get, candidates), key=lambda candidate: (-scores[candidate], candidate))


@pytest.mark.parametrize("include_self", [False, True])
@pytest.mark.parametrize("candidates", ["abcdefghij", "bd", "ehij", "aj", "c"])
def test_among_returns_exact_top_k_of_candidates(store, candidates, include_self):
    rows = store.neighbors(*"aceh", k=2, among=[*candidates, "zzz"], include_self=include_self).to_pylist()
    for word in "aceh":
        expected = rank_candidates(word, candidates if include_self else candidates.replace(word, ""))[:2]
        assert [row["neighbor"] for row in rows if row["word"] == word] == expected


def test_among_accepts_file_or_source(store, cli, tmp_path):
    (path := tmp_path / "words.txt").write_text("Ｅ\nj\n")
    assert cli("neighbors", "a", "--among", path, "--output", "tsv").stdout.count("\te\t") == 1
    expected = rank_candidates("a", "bcdefghij")[:5]
    assert store.neighbors("a", among="toy", k=5)["neighbor"].to_pylist() == expected
    error = cli("neighbors", "a", "--among", "missing").stderr
    assert "--among missing: it is neither a file nor a source" in error


def test_string_model_scores_out_of_vocabulary_candidates(tmp_path):
    store = Store(tmp_path / "store")
    ingest_entries(store, [("abcd", "x"), ("abxy", "x")])
    store.solve("toy", "edit")
    candidates = ["abxy", "abce"]
    expected = [("abcd", 1, "abce", 0.75), ("abcd", 2, "abxy", 0.5)]
    assert to_tuples(store.neighbors("abcd", among=candidates)) == expected
    assert (
        to_tuples(store.export(format="csv", to=tmp_path / "out", words=["abcd"], among=candidates))
        == expected
    )


def test_min_score_truncates_list(store):
    first_score, second_score = store.neighbors("a")["score"].to_pylist()
    assert store.neighbors("a", min_score=(first_score + second_score) / 2).num_rows == 1


def test_k_above_top_raises_error_in_callers_terms(store, cli):
    assert "--top 2" in cli("neighbors", "a", "-k", 3).stderr
    with pytest.raises(SimstoreError, match="solved with top=2"):
        store.neighbors("a", k=3)
    for word in ("a", "zzz"):
        with pytest.raises(SimstoreError, match="solved with top 2"):
            store.sql("from nearest(?, k := 3)", [word])


def test_word_without_stored_list_is_scored_exactly(store):
    indexed_words = fetch_rows(store, "select distinct word from neighbors where model = 'subset' order by 1")
    assert indexed_words == [("a",), ("h",)]
    expected = rank_candidates("c", "abdefghij")[:3]
    assert store.neighbors("c", model="subset", k=3)["neighbor"].to_pylist() == expected
    assert store.similarity("c", "d", model="subset") == pytest.approx(TOY_SCORES[3, 2], abs=1e-6)
    with pytest.raises(SimstoreError, match="stores no neighbours for c"):
        store.sql("from nearest('c', model := 'subset')")


@pytest.mark.parametrize(
    ("arguments", "libraries"),
    [
        (["neighbors", "a"], {"numpy", "pyarrow", "scipy", "numba"}),
        (["neighbors", "c", "--model", "subset"], {"numba"}),
    ],
    ids=["stored", "brute force"],
)
def test_lookup_does_not_import_heavy_libraries(store, arguments, libraries):
    script = f"""if True:
        import sys
        from simstore.cli import app
        app({[*arguments, "--store", str(store.path)]!r}, standalone_mode=False)
        assert not {libraries!r} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", script], check=True)
