"""Document search: its speed beside bm25s, and nDCG@10 of each model on five collections.

The collections are DATA/retrieval/NAME/{corpus.jsonl.gz, queries.jsonl, qrels.tsv}. The models are those of
`setup`, and `recall` on the same dictionary.
"""

import gzip
import json
import statistics
from collections import defaultdict
from itertools import cycle, islice

import bm25s
import numpy as np

from simstore.apps.search.expand import ALTERNATIVE_BOOST
from simstore.evaluation.retrieval.fitting import TrainingQuery, fit_weights
from simstore.evaluation.retrieval.metrics import compute_query_metrics, resolve_judgments
from simstore.retrieval.collection import Collection
from simstore.retrieval.loading import RankerFactory
from simstore.retrieval.ranker import CANDIDATE_COUNT, select_top_scores
from simstore.sources.documents.index import iter_indexed_words
from simstore.sources.gold.judgments import JudgedQueries
from simstore.sources.tokenizers import load_tokenizer
from tests.benchmarks.harness import time_call
from tests.support.database import get_database

COLLECTIONS = {"japanese": ["amagasaki", "jsquad", "jsts"], "english": ["cranfield", "nfcorpus"]}
QUERY_COUNT = 1000


def prepare_store(bench, language):
    """Return a store with the models `similar`, `related` and `recall`."""
    from tests.benchmarks.bench_setup import ingest_sources

    store = bench.open_store(f"setup_{language}_0")
    if not get_database(store).exists():
        ingest_sources(bench, store, language, ())
    bench.run_command(store, "setup", language)
    bench.ensure_model(store, "wnja" if language == "japanese" else "oewn", "recall", name="recall")
    return store


def measure_speed(bench, store, document_count):
    """A document is two consecutive lines of a corpus, and a query is the start of a line."""
    with gzip.open(bench.data_directory / "corpora/kyoto-ja.txt.gz", "rt") as stream:
        lines = [line for line in map(str.strip, stream) if line]
    line_cycle = cycle(lines)
    texts = ["".join(islice(line_cycle, 2)) for _ in range(document_count)]
    queries = [
        lines[index][:25] for index in np.random.default_rng(0).permutation(len(lines))[: 3 * QUERY_COUNT]
    ]
    path, label = bench.work_directory / "large.jsonl", f"{document_count:,} documents"
    with path.open("w") as stream:
        stream.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
    scale = document_count / 100_000
    ingest = bench.run_command(store, "ingest", "documents", path, "--replace")
    database = get_database(store)
    tokenizer, peer = load_tokenizer(database, database.get_source("large")), bm25s.BM25(k1=1.2, b=0.75)

    def split_texts(texts):
        return [
            words
            for start in range(0, len(texts), 2000)
            for words in iter_indexed_words(tokenizer, texts[start : start + 2000])
        ]

    def search_with_peer(texts):
        return peer.retrieve(split_texts(texts), k=10, show_progress=False)

    peer_seconds = time_call(lambda: peer.index(split_texts(texts), show_progress=False))[1]
    bench.report_result(
        f"`ingest documents`, {label}",
        ingest.seconds,
        gigabytes=ingest.gigabytes,
        peer="bm25s, index only",
        peer_seconds=peer_seconds,
        under=60 * scale,
        memory=2 * scale,
    )
    command = bench.run_command(store, "search", "large", queries[0])
    bench.report_result(f"`simstore search`, {label}", command.seconds, gigabytes=command.gigabytes)
    bench.report_result(
        f"first query in Python, {label}", time_call(lambda: store.search("large", queries[0]))[1]
    )
    seconds, peer_seconds = (
        statistics.median(
            time_call(lambda query=query, search=search: search(query))[1] for query in queries[1:200]
        )
        for search in (lambda query: store.search("large", query), lambda query: search_with_peer([query]))
    )
    bench.report_result(
        f"a new query, warm, {label}", seconds, peer="bm25s", peer_seconds=peer_seconds, under=0.02 * scale
    )
    store.search("large", queries[0], baseline=True)
    for name, is_baseline, batch in [
        ("", False, queries[-QUERY_COUNT:]),
        (" with `baseline`", True, queries[:QUERY_COUNT]),
    ]:
        seconds, peer_seconds = bench.measure_medians(
            lambda batch=batch, is_baseline=is_baseline: store.search(
                "large", queries=batch, baseline=is_baseline
            ),
            lambda batch=batch: search_with_peer(batch),
            runs=1,  # A second run would find its words' matches in the cache.
            warm_up=False,
        )
        bench.report_result(
            f"{QUERY_COUNT:,} new queries{name}, {label}",
            seconds,
            peer="bm25s",
            peer_seconds=peer_seconds,
            times=1 / 3,
        )
    store.drop("large")


def rank_expanded_queries(store, collection, texts, model):
    """Yield the ranking of the Lucene query of `expand`: the weighted sum of each alternative's BM25."""
    word_lists = list(iter_indexed_words(collection.tokenizer, texts))
    alternatives = defaultdict(list)
    for word, alternative, weight in get_database(store).fetch_rows(
        """select item, alternative, weight
        from unnest(?::varchar[]) as words(item), expand_words([item], model := ?) where rank > 0""",
        [sorted({word for words in word_lists for word in words if not word.isdigit()}), model],
    ):
        alternatives[word].append((alternative, ALTERNATIVE_BOOST * weight))
    for words in word_lists:
        query = np.zeros(len(collection.words))
        for word in words:
            for alternative, weight in [(word, 1), *alternatives[word]]:
                if alternative in collection.word_ids:
                    query[collection.word_ids[alternative]] += weight
        yield select_top_scores(collection.term_weights @ query, 100)[0]


def evaluate_collection(bench, store, name, models):
    """Return nDCG@10 by row label, and the default model's features with their names."""
    directory, database = bench.data_directory / "retrieval" / name, get_database(store)
    source = store.ingest_documents(directory / "corpus.jsonl.gz", name=name, replace=True)
    paths = [directory / "queries.jsonl", directory / "qrels.tsv"]
    [gold] = store.ingest_gold(paths, format="qrels", name=f"{name}_queries", replace=True)
    rows = store.evaluate(gold.name, documents=name, model=models).to_pylist()
    rows += store.tune(name, gold=gold.name).to_pylist()
    values = {f"`{row['model']}`": row["value"] for row in rows if row["metric"] == "ndcg"}

    factory, queries = (
        RankerFactory(Collection.from_source(database, source)),
        JudgedQueries.from_source(database, gold),
    )
    judgments = resolve_judgments(queries, factory.collection, name)
    rankings = {
        "no model": (
            hits.document_ids
            for hits in factory.create_ranker(database, []).rank_documents(queries.texts, 100)
        ),
        **{
            f"BM25 with `expand`, `{model}`": rank_expanded_queries(
                store, factory.collection, queries.texts, model
            )
            for model in models
        },
    }
    values |= {label: compute_query_metrics(judgments, ids)[:, 0].mean() for label, ids in rankings.items()}
    ranker = factory.create_ranker(database, [database.get_model()])
    candidates = ranker.score_candidates(queries.texts, CANDIDATE_COUNT)
    training_queries = list(map(TrainingQuery.from_hits, candidates, judgments, strict=True))
    return values, ([feature.name for feature in ranker.features], training_queries, judgments)


def evaluate_transferred_weights(data_by_collection):
    """Return each collection's nDCG@10 under weights that are fitted on the other collections."""
    all_names = sorted({name for names, _, _ in data_by_collection.values() for name in names})
    queries_by_collection = {
        collection: [
            query._replace(
                features=query.features @ np.equal.outer(names, all_names),
                gains=query.gains * 300 / len(queries),
            )
            for query in queries
        ]
        for collection, (names, queries, _) in data_by_collection.items()
    }
    values = {}
    for collection, queries in queries_by_collection.items():
        others = [
            query for name, rows in queries_by_collection.items() if name != collection for query in rows
        ]
        weights = fit_weights(others, np.full(len(all_names), 1 / len(all_names)))
        rankings = (query.document_ids[query.sort_rows(weights)] for query in queries)
        values[collection] = compute_query_metrics(data_by_collection[collection][2], rankings)[:, 0].mean()
    return values


def print_quality_table(bench, stores, models):
    table, data = defaultdict(dict), {}
    for language, store in stores.items():
        for name in COLLECTIONS[language]:
            values, data[name] = evaluate_collection(bench, store, name, models)
            for label, value in values.items():
                table[label][name] = value
    table["weights fitted on the other collections"] = evaluate_transferred_weights(data)
    print(f"\n| nDCG@10 | {' | '.join(data)} |\n|---{'|---' * len(data)}|")
    for label, values in table.items():
        print(f"| {label} | {' | '.join(f'{value:.3f}' for value in values.values())} |")
    for model in models:
        values = table[f"BM25 with `expand`, `{model}`"]
        names = [name for name in data if round(values[name], 3) < round(table["`bm25`"][name], 3)]
        print(f"\n`expand` with `{model}` lowers nDCG@10 on: {', '.join(names) or 'none'}.")


def run_benchmarks(bench):
    stores = {language: prepare_store(bench, language) for language in COLLECTIONS}
    for document_count in (100_000, 1_000_000):
        measure_speed(bench, stores["japanese"], document_count)
    print_quality_table(bench, stores, ["similar", "related", "recall"])
