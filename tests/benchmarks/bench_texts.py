"""`join`, `cluster --documents` and `concordance` on short sentences, and `evaluate --labels`."""

import csv
import gzip
import io
from itertools import islice

ROW_COUNT = 10_000


def write_sentences(bench):
    """Write two tables of `ROW_COUNT` distinct Japanese sentences of 10 to 40 characters."""
    with gzip.open(bench.data_directory / "corpora/kyoto-ja.txt.gz", "rt", encoding="utf-8") as lines:
        sentences = iter(dict.fromkeys(line.strip() for line in lines if 10 <= len(line.strip()) <= 40))
    paths = bench.work_directory / "left.csv", bench.work_directory / "right.csv"
    for path in paths:
        rows = list(enumerate(islice(sentences, ROW_COUNT), 1))
        assert len(rows) == ROW_COUNT
        with path.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([("id", "text"), *rows])
    return paths


def benchmark_texts(bench):
    store, (left, right) = bench.open_store("texts"), write_sentences(bench)
    bench.ensure_source(store, "documents", "sentences", right)
    if "encoder" not in [model.name for model in store.models()]:
        bench.run_command(store, "ingest", "encoder", "--vocabulary", "sentences", "--name", "encoder")
    bench.run_command(store, "classify", "京都の寺", "--labels", write_labels(bench))  # Compiles the kernels.
    for arguments, max_seconds in [
        (("join", left, right, "--on", "text", "--model", "encoder"), 20),
        (("cluster", "--documents", "sentences", "--model", "encoder"), None),
        (("concordance", "京都", "--documents", "sentences"), None),
    ]:
        result = bench.run_command(store, *arguments, "--output", "csv")
        label = f"`{arguments[0]}`, {ROW_COUNT:,} sentences"
        bench.report_result(label, result.seconds, gigabytes=result.gigabytes, under=max_seconds)


def write_labels(bench):
    path = bench.work_directory / "labelled-texts.csv"
    path.write_text("text,label\n京都の寺,temple\n京都の駅,station\n", "utf-8")
    return path


def benchmark_categories(bench):
    """Cluster the nouns of Almuhareb and Poesio's categories with a WordNet measure."""
    store = bench.open_store("categories")
    wordnet = bench.ensure_source(store, "thesaurus", "wordnet", bench.wordnet_directory)
    model = bench.ensure_model(store, wordnet, "wu_palmer", "--top", "0")
    labels = bench.data_directory / "gold/ap-categories.tsv"
    result = bench.run_command(store, "evaluate", "--labels", labels, "--model", model, "--output", "csv")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    metrics = ", ".join(f"{row['metric']} {float(row['value']):.3f}" for row in rows)
    label = f"`evaluate --labels`, {model}, {rows[0]['covered']}/{rows[0]['total']} nouns: {metrics}"
    bench.report_result(label, result.seconds)


def run_benchmarks(bench):
    benchmark_categories(bench)
    benchmark_texts(bench)
