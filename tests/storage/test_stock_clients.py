"""Every public view and macro returns the expected rows in the current DuckDB and in 1.4.

The expected values come from the Parquet files, the NumPy scorers and the demo's thesaurus file.
"""

import shutil
from collections import defaultdict

import pyarrow.parquet as pq
import pytest

from simstore import Store
from tests.support.database import fetch_rows, get_database

# A call template for each public macro. {a} and {b} are words, and {model} is a model name.
MODEL_MACROS = {
    "similarity": "(select similarity({a}, {b}, model := {model}))",
    "nearest": "nearest({a}, k := 3, model := {model}, include_self := true)",
    "contexts": "contexts({a}, k := 1000, model := {model})",
    "shared_contexts": "shared_contexts({a}, {b}, k := 1000, model := {model})",
    "expand_words": "expand_words([{a}, {b}], model := {model})",
    "senses": "senses({a}, model := {model})",
    "rank_candidates": "rank_candidates([{a}], [{b}, '犬'], model := {model})",
}
STORE_MACROS = {
    "compare": "compare({a}, {b})",
    "compare_neighbors": "compare_neighbors({a}, k := 3)",
    "agreement": "agreement('dictionary_recall', 'corpus_cosine', k := 5)",
    "hypernyms": "hypernyms({a})",
    "hyponyms": "hyponyms({b})",
    "search": "search([{a}, {b}], 'faq', k := 3)",
}
MODELS = ["dictionary_recall", "corpus_cosine", "thesaurus_wu_palmer", "combined", "dictionary_edit"]
PAIRS = [("猫", "犬"), ("地震", "猫"), ("ｚｚ", "動物")]
# The macros that a model's family does not implement. They must return no rows, and all others some.
EMPTY_MACROS = {"dictionary_edit": {"contexts", "shared_contexts"}, "combined": {"contexts"}}
EMPTY_MACROS["corpus_cosine"] = {"senses"}


@pytest.fixture(scope="module")
def store(demo_store, tmp_path_factory):
    directory = tmp_path_factory.mktemp("clients")
    store = Store(shutil.copytree(demo_store.path, directory / "moved"))
    (directory / "one_way.txt").write_text("tv => television\n")
    store.ingest_thesaurus(directory / "one_way.txt")
    store.solve("dictionary", "edit", top=5)
    store.evaluate(model="dictionary_edit", thesaurus="thesaurus")  # The next line outdates these results.
    store.solve("dictionary", "edit", top=10, replace=True)
    store.cluster(clusters=5)
    store.evaluate()
    (directory / "rules.txt").write_text("火事, 火災\n")
    store.evaluate(documents="faq", rules=directory / "rules.txt")
    (directory / "notes.txt").write_text("ice cream\n" * 3 + "the colour and the color\n")
    store.ingest_corpus(directory / "notes.txt", phrases=True)
    store.synonyms("notes")
    return store


def read_neighbor_lists(store, model):
    """Return each word's `(neighbor, score)` list from S.parquet. The list index is the rank."""
    neighbor_lists = defaultdict(list)
    for row in pq.read_table(store.path / "models" / model / "S.parquet").to_pylist():
        neighbor_lists[row["word"]].append((row["neighbor"], row["score"]))
    return neighbor_lists


def score_pair(store, model, a, b):
    return store.similarities([(a, b)], model=model)["score"][0].as_py()


def approximate_rows(rows):
    assert rows
    return [pytest.approx(row, abs=1e-6) for row in rows]


def test_templates_cover_every_public_macro(store):
    rows = fetch_rows(store, "select function_name from duckdb_functions() where database_name = 'simstore'")
    assert {name for (name,) in rows if not name.startswith("_")} == {*MODEL_MACROS, *STORE_MACROS}


def test_every_view_has_matching_rows_in_both_versions(store, both_versions):
    rows = fetch_rows(
        store, "select view_name from duckdb_views() where not internal and view_name[1] != '_'"
    )
    views = [view for (view,) in rows]
    assert len(views) > 10
    results = dict(
        zip(
            views,
            both_versions(store, [f"from {view} order by all limit 500" for view in views]),
            strict=True,
        )
    )
    assert [view for view in views if not results[view]] == []
    assert [row[0] for row in results["models"]] == sorted(MODELS)
    assert results["thesaurus_forbidden"] == [("one_way", "television", "tv")]


@pytest.mark.parametrize("model", MODELS)
def test_scoring_macros_match_the_scorer_and_parquet(store, both_versions, model):
    neighbors = read_neighbor_lists(store, model)["地震"]
    (first_word, first_score), (second_word, second_score) = neighbors[1:3]
    max_score = max(score for _, score in neighbors)
    similarity, nearest, expansions, candidates = both_versions(
        store,
        [
            f"select similarity('猫', '子猫', model := '{model}'), "
            f"similarity('猫', '犬', model := '{model}')",
            f"from nearest('地震', k := 2, model := '{model}')",
            f"from expand_words(['地震'], k := 1, model := '{model}')",
            f"from rank_candidates(['地震'], ['{second_word}'], model := '{model}')",
        ],
    )
    assert similarity == approximate_rows([tuple(score_pair(store, model, "猫", b) for b in ("子猫", "犬"))])
    assert any(similarity[0])
    assert nearest == approximate_rows([(1, first_word, first_score), (2, second_word, second_score)])
    # These measures have a floor of 0, so a weight is the score over the word's highest score.
    # An alternative that shares no sense with the word gets 0.2 of that.
    assert expansions == approximate_rows(
        [("地震", 0, "地震", 1), ("地震", 1, first_word, 0.2 * first_score / max_score)]
    )
    assert candidates == approximate_rows([(1, second_word, second_score / max_score)])


@pytest.mark.parametrize(("model", "matrix_name"), [("dictionary_recall", "C"), ("corpus_cosine", "A")])
def test_context_macros_match_the_published_vectors(store, both_versions, model, matrix_name):
    rows = pq.read_table(store.path / "models" / model / f"{matrix_name}.parquet").to_pylist()
    weights = {row["context"]: row["weight"] for row in rows if row["word"] == "猫"}
    contexts, [(contribution_sum,)] = both_versions(
        store,
        [
            f"from contexts('猫', k := 3, model := '{model}')",
            f"select sum(contribution) from shared_contexts('猫', '犬', k := 1000, model := '{model}')",
        ],
    )
    assert contexts == approximate_rows([(context, weights[context]) for context, _ in contexts])
    assert [weight for _, weight in contexts] == pytest.approx(sorted(weights.values())[:-4:-1], abs=1e-6)
    assert 0 < contribution_sum == pytest.approx(score_pair(store, model, "猫", "犬"), abs=1e-6)


def test_comparison_macros_match_the_scorer_and_parquet(store, both_versions):
    lists_by_model = {model: read_neighbor_lists(store, model) for model in MODELS}
    scores, neighbors, agreement = both_versions(
        store,
        [
            "select model, score from compare('猫', '犬')",
            "from compare_neighbors('地震', k := 1)",
            f"select word, shared from {STORE_MACROS['agreement']} where shared > 0",
        ],
    )
    assert scores == approximate_rows([(model, score_pair(store, model, "猫", "犬")) for model in MODELS])
    assert neighbors == approximate_rows([(model, 1, *lists_by_model[model]["地震"][1]) for model in MODELS])
    recall_lists, cosine_lists = lists_by_model["dictionary_recall"], lists_by_model["corpus_cosine"]
    shared_counts = [
        (word, len(dict(recall_lists[word][1:6]).keys() & dict(cosine_lists[word][1:6]).keys()))
        for word in sorted(recall_lists)
    ]
    assert agreement == approximate_rows([row for row in shared_counts if row[1]])


def test_hierarchy_macros_match_the_thesaurus_file(store, both_versions):
    hypernyms, hyponyms = both_versions(
        store,
        [
            "select hypernym, distance from hypernyms('猫')",
            "select hyponym from hyponyms('ペット', levels := 1) order by all",
        ],
    )
    assert hypernyms == [("ペット", 1), ("獣", 2), ("動物", 3), ("生物", 4), ("具体物", 5)]
    assert [word for (word,) in hyponyms] == sorted(["犬", "猫", "子犬", "子猫", "兎"])


def assert_columns_match_constants(store, both_versions, templates, model=None):
    # The caller's columns have the same names as the macros' parameters, which must not capture them.
    table = f"(values {', '.join(map(repr, PAIRS))}) as pairs(word, a)"
    queries = []
    for template in templates.values():
        column_call = template.format(a="word", b="a", model=repr(model))
        queries.append(f"select pairs.word, result.* from {table}, {column_call} as result order by all")
        constant_queries = [
            f"select {a!r}, * from {template.format(a=repr(a), b=repr(b), model=repr(model))}"
            for a, b in PAIRS
        ]
        queries.append(f"from ({' union all '.join(constant_queries)}) order by all")
    results = both_versions(store, queries)
    for name, column_rows, constant_rows in zip(templates, results[::2], results[1::2], strict=True):
        assert column_rows == [pytest.approx(row) for row in constant_rows], name
        assert bool(constant_rows) == (name not in EMPTY_MACROS.get(model, ())), name


@pytest.mark.parametrize("model", MODELS)
def test_model_macros_match_on_columns_and_constants(store, both_versions, model):
    assert_columns_match_constants(store, both_versions, MODEL_MACROS, model)


def test_store_macros_match_on_columns_and_constants(store, both_versions):
    assert_columns_match_constants(store, both_versions, STORE_MACROS)


@pytest.mark.parametrize("setting", ["use attached", "set search_path = 'memory.main,attached.main'"])
def test_macros_work_in_an_attached_store(store, both_versions, setting):
    queries = [
        f"from {template.format(a="'猫'", b="'動物'", model='null')} order by all"
        for template in (MODEL_MACROS | STORE_MACROS).values()
    ]
    attach_sql = f"attach '{get_database(store).file}' as attached (read_only); {setting}"
    results = both_versions(store, queries, attach=attach_sql)
    assert [query for query, rows in zip(queries, results, strict=True) if not rows] == []
    assert results[0] == approximate_rows([(score_pair(store, None, "猫", "動物"),)])
