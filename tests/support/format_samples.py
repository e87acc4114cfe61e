"""Writes a sample store in the current format, with query results: `python -m tests.support.format_samples`.

It contains every kind of source and a model of every family. The data is model-written.
"""

import json
import tarfile
import tempfile
from pathlib import Path

from simstore import Store
from simstore.storage import migrations
from tests.support.database import fetch_rows
from tests.support.paths import TEST_DATA

SAMPLE_DIRECTORY = TEST_DATA / "formats"
WORDS = ["猫", "犬", "虎", "鳥", "米", "パン"]
SOURCE_TEXTS = {
    "dictionary": "headword\tdefinition\n猫\t鳥 虎 獣\n"
    "犬\t獣 猫\n虎\t猫 獣 獣\n鳥\t米 空\n米\tパン\nパン\t米 麦\n",
    "corpus": "猫 犬 走る\n虎 猫 走る\n鳥 米 食べる\n犬 パン 食べる\n米 パン 買う\n猫 鳥 見る\n",
    "thesaurus": "word\tpath\n猫\t動物/獣/猫科\n虎\t動物/獣/猫科\n"
    "犬\t動物/獣\n鳥\t動物\n米\t食物\nパン\t食物\n",
    "documents": "id\ttext\nd1\t猫 犬 走る\nd2\t鳥 米 食べる\n",
    "vectors": "猫 1 0.5\n犬 1 0.25\n虎 2 1.5\n鳥 0.5 1\n米 0 1\nパン -0.5 1\n",
    "gold": "word1\tword2\trating\n猫\t虎\t9\n猫\t犬\t7\n米\tパン\t6\n猫\t鳥\t4\n犬\t米\t1\n",
}
MEASURES_BY_SOURCE = {
    "dictionary": ["recall", "kasahara", "edit", "lcs"],
    "corpus": ["cosine", "skew", "kendall", "pmi"],
    "thesaurus": ["wu_palmer", "lin_ic", "network", "walk", "edr", "link"],
    "vectors": ["cosine"],
}


def build_sample_store(directory):
    store = Store(directory / "store")
    options = {
        "dictionary": {"tokenizer": "whitespace"},
        "documents": {"tokenizer": "whitespace"},
        "corpus": {"tokenizer": "whitespace", "min_count": 1},
    }
    for kind, text in SOURCE_TEXTS.items():
        (directory / f"{kind}.txt").write_text(text, "utf-8")
        getattr(store, f"ingest_{kind}")(directory / f"{kind}.txt", **options.get(kind, {}))
    for source, measures in MEASURES_BY_SOURCE.items():
        store.solve(source, measures, top=2)
    store.solve("corpus", name="reduced", parameters={"dim": 2}, top=2)
    store.blend("dictionary_recall", "corpus_cosine", "thesaurus_wu_palmer", name="combined", top=2)
    store.evaluate("gold")
    store.cluster(clusters=2)
    store.sql(
        "create table mine as select '猫' as word; create macro like_cats(w) as similarity('猫', w)",
        write=True,
    )
    store.check(compact=True)
    return store


def list_queries(store):
    """Return queries on each public view and model. They name their columns, since a view may gain more."""
    views = fetch_rows(
        store,
        """select view_name, string_agg('"' || column_name || '"', ', ' order by column_index)
        from duckdb_views() as views join duckdb_columns() on table_name = view_name
        where not views.internal and view_name[1] != '_' and view_name != 'measures'
        group by all order by all""",
    )
    words = f"unnest({WORDS}) as words(w)"
    queries = [f"select {columns} from {view}" for view, columns in views]
    queries += [
        "select like_cats(word) from mine",
        f"select w, model, score, rank from {words}, compare('猫', w)",
        f"select w, hypernym, distance from {words}, hypernyms(w)",
    ]
    for model in store.models():
        queries += [
            f"select w, neighbor, score from {words}, nearest(w, k := 2, model := '{model.name}')",
            f"select context, weight from contexts('猫', model := '{model.name}')",
            f"select context, contribution from shared_contexts('猫', '虎', model := '{model.name}')",
        ]
    return [f"from ({query}) order by all" for query in queries]


def compute_results(store, queries):
    """Return the rows of each query, by query, and all pair scores from each model's scorer, by name."""
    pairs = [(a, b) for a in WORDS for b in WORDS]
    with store.reading():
        results = {query: fetch_rows(store, query) for query in queries}
        for model in store.models():
            results[model.name] = [store.similarities(pairs, model=model.name)["score"].to_pylist()]
    return json.loads(json.dumps(results, default=str))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        store = build_sample_store(directory)
        queries = list_queries(store)
        (directory / "answers.json").write_text(
            json.dumps([queries, compute_results(store, queries)]), "utf-8"
        )
        SAMPLE_DIRECTORY.mkdir(exist_ok=True)
        format_name = list(migrations.read_migrations())[-1]
        with tarfile.open(SAMPLE_DIRECTORY / f"{format_name}.tar.xz", "x:xz") as archive:
            for member in ("store", "answers.json"):
                archive.add(directory / member, member)
