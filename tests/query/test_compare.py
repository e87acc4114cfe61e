"""Model comparison, in SQL and in the CLI."""

import duckdb
import numpy as np
import pytest

from simstore import SimstoreError, Store
from tests.support.database import fetch_rows
from tests.support.rated_stores import add_cosine_model


def make_unit_vectors(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def approx_cosine(degrees):
    return pytest.approx(np.cos(np.radians(degrees)), abs=1e-6)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("compare") / "store")
    add_cosine_model(store, "one", make_unit_vectors(0, 10, 30, 70), [*"abcd"], top=2)
    add_cosine_model(store, "rank", make_unit_vectors(0, 60, 20, 25), [*"abce"], top=2)
    add_cosine_model(store, "unstored", make_unit_vectors(0, 45), [*"ad"])
    return store


def test_comparison_macros_match_in_duckdb_1_4(store, both_versions):
    pair_rows, neighbor_rows, agreement_rows, lateral_rows = both_versions(
        store,
        [
            "from compare('A', 'b')",
            "from compare_neighbors('Ａ', k := 2)",
            "from agreement('one', 'rank', k := 2)",
            "select word, model, score from (values ('d'), ('e')) t(word), compare('a', word) order by all",
        ],
    )
    assert pair_rows == [
        ("one", "cosine", approx_cosine(10), 1),
        ("rank", "cosine", approx_cosine(60), None),
        ("unstored", "cosine", None, None),
    ]
    assert neighbor_rows == [
        ("one", 1, "b", approx_cosine(10)),
        ("rank", 1, "c", approx_cosine(20)),
        ("one", 2, "c", approx_cosine(30)),
        ("rank", 2, "e", approx_cosine(25)),
    ]
    # The top 2 of a, b and c are "bc", "ac" and "ba" in the model `one`, and "ce", "ec" and "ea" in `rank`.
    assert agreement_rows == [("a", 1, 0.5), ("b", 1, 0.5), ("c", 1, 0.5)]
    assert [score for *_, score in lateral_rows] == [
        approx_cosine(70),
        None,
        approx_cosine(45),
        None,
        approx_cosine(25),
        None,
    ]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("from compare_neighbors('a', k := 3)", "solved with top 2"),
        ("from agreement('one', 'unstored', k := 1)", "solved with top 0"),
        ("from agreement('one', 'other', k := 1)", "other"),
    ],
)
def test_macros_reject_k_above_top_and_unknown_model(store, query, message):
    with pytest.raises((SimstoreError, duckdb.Error), match=message):
        fetch_rows(store, query)


def test_cli_prints_one_column_or_row_for_each_model(cli):
    lines = [line.split() for line in cli("compare", "a").stdout.splitlines()]
    assert [lines[0], *lines[2:]] == [["rank", "one", "rank"], ["1", "b", "c"], ["2", "c", "e"]]
    output = cli("compare", "a", "d", "-m", "unstored", "-m", "rank", "--output", "csv").stdout
    assert [line[:21] for line in output.splitlines()[1:]] == ["unstored,cosine,0.707", "rank,cosine,,"]
    assert cli("compare", "unseen").exit_code == 1
