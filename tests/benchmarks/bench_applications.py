"""Expansion, matching, clustering, classification and exports, on the demo store and on a large one."""

import gzip
from itertools import islice

from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from simstore.apps.clustering.tree import Tree
from simstore.query.weights import load_neighbor_graph
from tests.support.database import fetch_rows, get_database

QUERY = "過去10年でもっとも被害のあった地震は?"
SENTENCE = "猫に餌をやる"
SAMPLE_SIZE = 10_000


def write_lines(bench, name, lines):
    path = bench.work_directory / name
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def sample_words(store, model, word_count):
    sql = "select distinct word from neighbors where model = ? and rank = 1 order by md5(word) limit ?"
    return [word for (word,) in fetch_rows(store, sql, [model, word_count])]


def describe_model(store, model):
    [(word_count,)] = fetch_rows(store, "select words from models where model = ?", [model])
    return f"{model}, {word_count:,} words"


def benchmark_full_clustering(bench, store, model, *options):
    files = "--svg", bench.work_directory / "tree.svg", "--newick", bench.work_directory / "tree.nwk"
    result = bench.run_command(store, "cluster", "--model", model, *files, *options)
    label = f"`{' '.join(['cluster', *options])}` with SVG and Newick output, {describe_model(store, model)}"
    bench.report_result(label, result.seconds, gigabytes=result.gigabytes, under=60, memory=2)


def benchmark_linkage_against_scipy(bench, store, model):
    """Cluster a sample: SciPy needs all pairwise distances, over 17 GB for the full vocabulary."""
    graph = load_neighbor_graph(get_database(store), store.model(model), 50)[-SAMPLE_SIZE:, -SAMPLE_SIZE:]
    graph = ((graph + graph.T) / 2).tocsr()
    dense = graph.toarray()
    distances = 1 - squareform(dense, checks=False)
    actual, reference = Tree.from_graph(graph, "average"), hierarchy.linkage(distances, "average")
    # Tied clusters may merge in a different order, so compare the total height.
    assert abs(sum(actual.heights) / reference[:, 2].sum() - 1) < 0.01
    seconds, peer_seconds = bench.measure_medians(
        lambda: Tree.from_graph(graph, "average"),
        lambda: hierarchy.linkage(distances, "average"),
        warm_up=False,
    )
    bench.report_result(
        f"average linkage, a sample of {SAMPLE_SIZE:,} words",
        seconds,
        peer="SciPy",
        peer_seconds=peer_seconds,
    )


def benchmark_sql_macros(bench, store, model):
    words = sample_words(store, model, 1000)
    queries = {
        "`expand_words`, 2 words": f"from expand_words(['地震', '災害'], model := '{model}')",
        "`expand_words`, a column of 1,000 words": f"""select e.*
            from (select [unnest($words)] as words), expand_words(words, model := '{model}') as e""",
        "`rank_candidates`, 2 words and 2 candidates": f"""from rank_candidates(
            ['地震', '災害'], ['津波', '電車'], model := '{model}')""",
    }
    with store.reading():
        for label, query in queries.items():
            values = {"words": words} if "$words" in query else ()
            seconds = bench.measure_median(
                lambda query=query, values=values: fetch_rows(store, query, values), runs=3
            )
            bench.report_result(f"SQL: {label}, {model}", seconds)


def list_jobs(bench, store, model, examples, word_count):
    """Return `(label, command, arguments, options)` for each job. Word lists have `word_count` words."""
    words = sample_words(store, model, word_count)
    word_list_option = {"words": write_lines(bench, "words.txt", ["word", *words])}
    labels = write_lines(
        bench,
        "labels.tsv",
        ["word\tlabel", *(f"{word}\t{index % 10}" for index, word in enumerate(words[:100]))],
    )
    examples_option = {"examples": write_lines(bench, "examples.txt", examples)}
    output_option = {"to": bench.work_directory / "export"}
    return [
        ("`expand`", "expand", [QUERY], {}),
        (f"`match`, {len(examples):,} examples", "match", [SENTENCE], examples_option),
        (f"`cluster`, a list of {word_count:,}", "cluster", [], word_list_option),
        ("`classify` every word from 100 labelled words", "classify", [], {"labels": labels}),
        *(
            (f"`export` {name}", "export", [], {"format": name, **output_option})
            for name in ("solr", "csv", "mtx", "word2vec")
        ),
        (
            f"`export` matrix, {word_count:,} words",
            "export",
            [],
            {"format": "matrix", **word_list_option, **output_option},
        ),
        (
            f"`export` solr, a new review of {word_count:,} words",
            "export",
            [],
            {
                "format": "solr",
                "review": bench.work_directory / "review.csv",
                **word_list_option,
                **output_option,
            },
        ),
    ]


def benchmark_commands(bench, store, model, examples, word_count, under=None):
    """Time each job as a `Store` method call and as a CLI subprocess."""
    for label, name, arguments, options in list_jobs(bench, store, model, examples, word_count):
        flags = [argument for key, value in options.items() for argument in (f"--{key}", value)]
        flags += [model] if name == "export" else ["--model", model]
        label = f"{label}, {describe_model(store, model)}"

        def call_method(name=name, arguments=arguments, options=options):
            (bench.work_directory / "review.csv").unlink(missing_ok=True)
            getattr(store, name)(*arguments, model=model, **options)

        bench.report_result(
            f"Python: {label}", bench.measure_median(call_method, runs=1, warm_up=under is not None)
        )
        (bench.work_directory / "review.csv").unlink(missing_ok=True)
        result = bench.run_command(store, name, *arguments, *flags)
        bench.report_result(f"CLI: {label}", result.seconds, gigabytes=result.gigabytes, under=under)


def read_sentences(bench, sentence_count):
    with gzip.open(bench.data_directory / "corpora/kyoto-ja.txt.gz", "rt", encoding="utf-8") as lines:
        return list(
            islice(
                (text.strip() for line in lines for text in line.split("。") if text.strip()), sentence_count
            )
        )


def run_benchmarks(bench):
    demo = bench.open_store("applications_demo")
    if not get_database(demo).exists():
        demo.demo()
    benchmark_commands(bench, demo, "dictionary_recall", read_sentences(bench, 100), 100, under=1)
    store = bench.open_store("applications")
    wnja = bench.ensure_source(
        store, "dictionary", "wnja", bench.data_directory / "dictionaries/wnja-nouns.tsv.gz"
    )
    kyoto = bench.ensure_source(store, "corpus", "kyoto", bench.data_directory / "corpora/kyoto-ja.txt.gz")
    recall, cosine = bench.ensure_model(store, wnja, "recall"), bench.ensure_model(store, kyoto, "cosine")
    benchmark_full_clustering(bench, store, recall)
    benchmark_full_clustering(bench, store, recall, "--linkage", "average")
    benchmark_full_clustering(bench, store, cosine)
    benchmark_linkage_against_scipy(bench, store, recall)
    benchmark_sql_macros(bench, store, recall)
    benchmark_sql_macros(bench, store, cosine)
    benchmark_commands(bench, store, recall, read_sentences(bench, 50_000), 2000)
