"""Evaluating, sweeping, comparing and blending on Japanese WordNet, 分類語彙表 and the Kyoto corpus."""

import numpy as np
from scipy import stats

from simstore.numeric.statistics import RESAMPLE_COUNT, bootstrap_correlations
from tests.support.database import fetch_rows, get_database

NO_NEIGHBORS = ("--top", "0")
MODELS = {
    "glosses_recall": ("glosses", "recall"),
    "glosses_tfidf": ("glosses", "cosine", "--set", "weight=tfidf", *NO_NEIGHBORS),
    "glosses_expanded": ("glosses", "cosine", "--set", "expand=true", *NO_NEIGHBORS),
    "glosses_kasahara": ("glosses", "kasahara", *NO_NEIGHBORS),
    "wnja_wu_palmer": ("wnja", "wu_palmer"),
    "wnja_walk": ("wnja", "walk", *NO_NEIGHBORS),
    "bunrui_leaf": ("bunrui", "leaf"),
    "kyoto_cosine": ("kyoto", "cosine", *NO_NEIGHBORS),
    "kyoto_lin": ("kyoto", "lin", *NO_NEIGHBORS),
    "kyoto_skew": ("kyoto", "skew", *NO_NEIGHBORS),
}
SWEEP_GRID = (
    *("--measure", "cosine,weighted_jaccard,lin,hindle,jensen_shannon"),
    *("--set", "weight=count,log,tfidf,ppmi,binary", "--set", "min_count=5,20"),
)


def run_benchmarks(bench):
    store, data = bench.open_store("evaluation"), bench.data_directory
    bench.ensure_source(store, "dictionary", "glosses", data / "dictionaries/wnja-all.tsv.gz")
    tables = [data / f"thesauri/{name}.tsv.gz" for name in ("wnja-word-synset", "wordnet30-hypernyms")]
    bench.ensure_source(store, "thesaurus", "wnja", *tables)
    bench.ensure_source(store, "thesaurus", "bunrui", data / "thesauri/wlsp-unidic.tsv.gz")
    relations = "--relation", "window:5", "--relation", "case"
    bench.ensure_source(store, "corpus", "kyoto", data / "corpora/kyoto-ja.txt.gz", *relations)
    for name, arguments in MODELS.items():
        bench.ensure_model(store, *arguments, name=name)
    all_model_flags = [argument for name in MODELS for argument in ("--model", name)]

    def benchmark_command(label, *arguments, **thresholds):
        result = bench.run_command(store, *arguments)
        bench.report_result(f"{label}, CLI", result.seconds, gigabytes=result.gigabytes, **thresholds)
        return result

    def clear_pair_scores():
        store.ingest_gold(data / "gold/jwsan-1400.csv", name="jwsan", replace=True)

    clear_pair_scores()
    benchmark_command(
        "Evaluate ten models on JWSAN's two ratings", "evaluate", "jwsan", *all_model_flags, under=15
    )
    benchmark_command(
        "Evaluate ten models from the stored pair scores", "evaluate", "jwsan", *all_model_flags
    )
    benchmark_command(
        "Evaluate ten models from the stored pair scores, with `--report`",
        "evaluate",
        "jwsan",
        *all_model_flags,
        "--report",
        bench.work_directory / "report.html",
    )
    clear_pair_scores()
    seconds = bench.measure_median(lambda: store.evaluate("jwsan", model=[*MODELS]), runs=1, warm_up=False)
    bench.report_result("Evaluate ten models on JWSAN's two ratings, Python", seconds, under=15)
    benchmark_bootstrap(bench, store)

    sweep_arguments = "sweep", "kyoto", "--gold", "jwsan_similarity", *SWEEP_GRID, "--output", "tsv"
    assert (
        benchmark_command("Sweep 50 settings on Kyoto", *sweep_arguments, under=60).stdout.count("\n")
        == 1 + 50
    )
    kyoto_model_flags = [
        argument for name in MODELS if name.startswith("kyoto") for argument in ("--model", name)
    ]
    benchmark_command(
        "Pseudo-words, three models of Kyoto", "evaluate", "--pseudo-words", "kyoto", *kyoto_model_flags
    )

    fit_flags = "--fit", "jwsan_similarity", "--replace"
    benchmark_command(
        "Fit a blend of ten models, `--top 0`",
        "blend",
        *MODELS,
        "--name",
        "fitted",
        *fit_flags,
        *NO_NEIGHBORS,
    )
    parts = "wnja_wu_palmer", "bunrui_leaf", "glosses_tfidf"
    benchmark_command(
        "Blend three models, equal weights, with neighbours", "blend", *parts, "--name", "equal", "--replace"
    )
    benchmark_lookups(bench, store)


def benchmark_bootstrap(bench, store):
    scores, ratings = (
        column.to_numpy()
        for column in get_database(store).fetch_table(
            """select score, rating from pair_scores
            where (model, gold) = ('glosses_recall', 'jwsan_similarity') and score is not null"""
        )
    )

    def compute_spearman(x, y, axis):
        return stats.pearsonr(stats.rankdata(x, axis=axis), stats.rankdata(y, axis=axis), axis=axis)[0]

    seconds, peer_seconds = bench.measure_medians(
        lambda: bootstrap_correlations(scores[np.newaxis], ratings, 0),
        lambda: stats.bootstrap(
            (scores, ratings), compute_spearman, paired=True, method="percentile", n_resamples=RESAMPLE_COUNT
        ),
    )
    bench.report_result(
        "One bootstrap interval of Spearman", seconds, peer="scipy.stats.bootstrap", peer_seconds=peer_seconds
    )


def benchmark_lookups(bench, store):
    for words in (("猫", "犬"), ("猫",)):
        seconds = bench.measure_median(
            lambda words=words: bench.run_command(store, "compare", *words), runs=3
        )
        bench.report_result(f"`compare {' '.join(words)}`, 12 models, CLI", seconds)
    with store.reading():
        bench.report_result(
            "`compare` of a pair, Python", bench.measure_median(lambda: store.compare("猫", "犬"))
        )
        for query in (
            "from compare('猫', '犬')",
            "from compare_neighbors('猫')",
            "select avg(overlap) from agreement('glosses_recall', 'wnja_wu_palmer')",
            "select similarity('猫', '机', model := 'equal')",
            "select similarity('猫', '机', model := 'fitted')",
            "select sum(similarity(word1, word2, model := 'equal')) from gold_pairs",
        ):
            bench.report_result(
                f"`{query}`, SQL", bench.measure_median(lambda query=query: fetch_rows(store, query), runs=3)
            )
