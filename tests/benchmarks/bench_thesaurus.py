"""Times the thesaurus, spelling and word-vector measures against NLTK, wn, RapidFuzz and NumPy."""

import csv
import io
import itertools
import math
import time

import numpy as np
import wn.similarity
from rapidfuzz import process
from rapidfuzz.distance import Indel, Levenshtein

from tests.benchmarks.harness import time_call
from tests.benchmarks.wordnet_peers import get_nltk_synsets, open_nltk, open_wn
from tests.support.database import fetch_rows

TREE_MEASURES = ("wu_palmer", "leaf", "path", "leacock_chodorow", "resnik", "lin_ic", "jiang_conrath")
PAIR_COUNT = 100_000
SAMPLE_SIZE = 500


def list_words(store, source, condition="true"):
    rows = fetch_rows(
        store, f"select word from words where source = ? and {condition} order by word", [source]
    )
    return [word for (word,) in rows]


def sample_pairs(words, count):
    return [(words[a], words[b]) for a, b in np.random.default_rng(0).integers(len(words), size=(count, 2))]


def benchmark_ingest(bench, store, label, kind, name, *arguments, **peer):
    result = bench.run_command(store, "ingest", kind, *arguments, "--name", name, "--replace")
    label = f"`ingest {kind}`, {label} ({store.source(name).summary['words']:,} words)"
    bench.report_result(label, result.seconds, gigabytes=result.gigabytes, **peer)


def benchmark_solve(bench, store, source, measure, label, *arguments, **thresholds):
    result = bench.run_command(store, "solve", source, "--measure", measure, "--replace", *arguments)
    bench.report_result(
        f"`solve`, {measure}, {label}", result.seconds, gigabytes=result.gigabytes, **thresholds
    )


def assert_peers_agree(bench, store, nltk, lexicon):
    """Check scores against NLTK and wn, and return the number of pairs checked.

    Only nouns with one sense and one path to the root are used. Half of the pairs are random, and half are
    adjacent in the WordNet file.
    """
    senses = {word: get_nltk_synsets(nltk, word) for word in list_words(store, "wordnet", "pos = 'noun'")}
    nouns = {
        word: synsets[0]
        for word, synsets in senses.items()
        if len(synsets) == len(synsets[0].hypernym_paths()) == 1
    }
    sorted_nouns = sorted(nouns, key=lambda word: nouns[word].offset())
    pairs = (
        sample_pairs(sorted_nouns, SAMPLE_SIZE)
        + list(itertools.pairwise(sorted_nouns))[:: len(nouns) // SAMPLE_SIZE]
    )
    depth = store.source("wordnet").summary["depth"]
    peers = {
        "path": (lambda x, y: x.path_similarity(y), wn.similarity.path),
        "wu_palmer": (lambda x, y: x.wup_similarity(y), wn.similarity.wup),
        "leacock_chodorow": (
            lambda x, y: x.lch_similarity(y) + math.log(depth / (depth - 1)),  # NLTK counts depth in links.
            lambda x, y: wn.similarity.lch(x, y, depth),
        ),
    }
    for measure, (nltk_similarity, wn_similarity) in peers.items():
        actual = store.similarities(pairs, model=bench.ensure_model(store, "wordnet", measure, "--top", 0))[
            "score"
        ]
        np.testing.assert_allclose(actual, [nltk_similarity(nouns[a], nouns[b]) for a, b in pairs], atol=1e-9)
        wn_scores = [wn_similarity(*lexicon.synsets(a), *lexicon.synsets(b)) for a, b in pairs]
        np.testing.assert_allclose(actual, wn_scores, atol=1e-9)
    return len(pairs)


def score_best_sense_pairs(pairs, get_synsets, score_senses):
    """Return each word pair's maximum score over the sense pairs that have the same part of speech."""
    synsets_by_word = {word: get_synsets(word) for word in set(itertools.chain(*pairs))}
    return [
        max(
            (score_senses(x, y) for (p, x) in synsets_by_word[a] for (q, y) in synsets_by_word[b] if p == q),
            default=0,
        )
        for a, b in pairs
    ]


def score_with_nltk(nltk, pairs):
    return score_best_sense_pairs(
        pairs,
        lambda word: [(synset.pos(), synset) for synset in get_nltk_synsets(nltk, word)],
        lambda x, y: x.wup_similarity(y, simulate_root=False) or 0,
    )


def score_with_wn(lexicon, pairs):
    def score_senses(x, y):
        try:
            return wn.similarity.wup(x, y)
        except wn.Error:  # No common root.
            return 0

    return score_best_sense_pairs(
        pairs, lambda word: [(synset.pos, synset) for synset in lexicon.synsets(word)], score_senses
    )


def time_pairs_command(bench, store, pairs, model):
    file = bench.work_directory / "pairs.tsv"
    file.write_text("word1\tword2\n" + "".join(f"{a}\t{b}\n" for a, b in pairs), "utf-8")
    arguments = ["similarity", "--pairs", file, "--model", model, "--output", "csv"]
    rows = list(csv.DictReader(io.StringIO(bench.run_command(store, *arguments).stdout)))
    assert sum(bool(row["score"]) for row in rows) == len(pairs)
    return bench.measure_median(lambda: bench.run_command(store, *arguments), runs=3, warm_up=False)


def benchmark_against_peers(bench, store):
    """NLTK caches parsed synsets: the full run starts with a cold cache, and the sample with a warm one."""
    all_word_pairs = sample_pairs(list_words(store, "wordnet"), PAIR_COUNT)
    common_word_pairs = sample_pairs(list_words(store, "wordnet", "count >= 5"), PAIR_COUNT)
    nltk, nltk_load_seconds = time_call(lambda: open_nltk(bench.wordnet_directory, bench.work_directory))
    _, nltk_cold_seconds = time_call(lambda: score_with_nltk(nltk, all_word_pairs))
    lexicon = open_wn(nltk, bench.work_directory)
    checked_pair_count = assert_peers_agree(bench, store, nltk, lexicon)
    _, nltk_sample_seconds = time_call(lambda: score_with_nltk(nltk, common_word_pairs[: 4 * SAMPLE_SIZE]))
    for label, pairs, peer, seconds in [
        ("any WordNet words", all_word_pairs, "NLTK", nltk_load_seconds + nltk_cold_seconds),
        (
            "common WordNet words",
            common_word_pairs,
            f"NLTK, from {4 * SAMPLE_SIZE:,} pairs",
            nltk_sample_seconds * PAIR_COUNT / (4 * SAMPLE_SIZE),
        ),
    ]:
        wn_seconds = time_call(lambda pairs=pairs: score_with_wn(lexicon, pairs[:100]))[1] * PAIR_COUNT / 100
        peers = sorted([(seconds, peer), (wn_seconds, "wn, from 100 pairs")])
        bench.report_result(
            f"CLI: `--pairs`, wu_palmer, {PAIR_COUNT:,} of {label} ({peers[1][1]}: {peers[1][0]:,.0f} s)",
            time_pairs_command(bench, store, pairs, "wordnet_wu_palmer"),
            peer=peers[0][1],
            peer_seconds=peers[0][0],
            times=20,
        )
    seconds = bench.measure_median(
        lambda: store.similarities(all_word_pairs, model="wordnet_wu_palmer"), runs=3
    )
    label = (
        f"Python: wu_palmer, {PAIR_COUNT:,} of any WordNet words;"
        f" on {checked_pair_count:,} pairs of single-path nouns both peers agree"
    )
    bench.report_result(label, seconds, peer="NLTK", peer_seconds=nltk_load_seconds + nltk_cold_seconds)


def benchmark_lookups(bench, store):
    pairs = sample_pairs(list_words(store, "wnja"), PAIR_COUNT)
    pair_cycle = itertools.cycle(pairs)
    with store.reading():

        def time_pair_query(measure):
            query = f"select similarity(?, ?, model := 'wnja_{measure}')"
            return bench.measure_median(lambda: fetch_rows(store, query, next(pair_cycle)), runs=15)

        bench.report_result(
            "SQL: a pair, the slowest tree measure", max(map(time_pair_query, TREE_MEASURES)), under=0.05
        )
        for measure in ("network", "edr", "walk", "edit", "lcs"):
            bench.report_result(f"SQL: a pair, {measure}", time_pair_query(measure))
        for macro in ("hypernyms", "hyponyms"):
            query = f"from {macro}('地震', thesaurus := 'wnja')"
            bench.report_result(
                f"SQL: `{macro}`", bench.measure_median(lambda query=query: fetch_rows(store, query))
            )
        query = """select sum(similarity(a, b, model := 'wnja_wu_palmer'))
            from (select unnest(?) as a, unnest(?) as b)"""
        columns = list(map(list, zip(*pairs[:10_000], strict=True)))
        bench.report_result(
            "SQL: 10,000 pairs, wu_palmer",
            bench.measure_median(lambda: fetch_rows(store, query, columns), runs=3),
        )
    for command in ("similarity", "explain"):
        arguments = [command, "猫", "犬", "--model", "wnja_wu_palmer"]
        seconds = bench.measure_median(
            lambda arguments=arguments: bench.run_command(store, *arguments), runs=3
        )
        bench.report_result(f"CLI: `{command}`, wu_palmer", seconds)


def benchmark_spelling(bench, store):
    words = list_words(store, "wnja")
    sample = [word for word, _ in sample_pairs(words, SAMPLE_SIZE)]
    for measure, distance in {"edit": Levenshtein, "lcs": Indel}.items():
        start_time = time.perf_counter()
        scores = process.cdist(sample, words, scorer=distance.normalized_similarity, workers=-1)
        top_scores = np.sort(np.partition(scores, -101)[:, -101:])[:, -2::-1]
        seconds = (time.perf_counter() - start_time) * len(words) / SAMPLE_SIZE
        peer = f"RapidFuzz's cdist, from {SAMPLE_SIZE} words"
        benchmark_solve(
            bench, store, "wnja", measure, "Japanese WordNet", peer=peer, peer_seconds=seconds, times=3
        )
        for word, row in zip(sample[:20], top_scores, strict=False):
            actual = store.neighbors(word, model=f"wnja_{measure}", k=100)["score"]
            np.testing.assert_allclose(actual, row[row > 0], rtol=1e-6)


def benchmark_word_vectors(bench, count=500_000, dimensions=300, distinct_count=10_000):
    """Use random vectors that repeat after `distinct_count` words. They parse as slowly as real ones."""
    store, file = bench.open_store("word_vectors"), bench.work_directory / "vectors.txt"
    rows = np.random.default_rng(0).normal(0, 0.1, (distinct_count, dimensions)).round(6)
    lines = [" ".join(map(str, row)) for row in rows.tolist()]
    with file.open("w", encoding="utf-8") as stream:
        print(count, dimensions, file=stream)
        stream.writelines(f"語{index} {lines[index % distinct_count]}\n" for index in range(count))
    columns = range(1, dimensions + 1)
    sample = {"skiprows": 1, "usecols": columns, "max_rows": 2 * distinct_count, "encoding": "utf-8"}
    seconds = time_call(lambda: np.loadtxt(file, np.float32, **sample))[1] * count / (2 * distinct_count)
    peer = {
        "peer": f"NumPy's loadtxt, which stores nothing, from {2 * distinct_count:,} rows",
        "peer_seconds": seconds,
    }
    benchmark_ingest(bench, store, f"{dimensions} dimensions", "vectors", "all", file, **peer)
    benchmark_ingest(
        bench,
        store,
        f"{dimensions} dimensions, with `--limit`",
        "vectors",
        "some",
        file,
        "--limit",
        distinct_count,
    )
    file.unlink()
    benchmark_solve(bench, store, "some", "cosine", f"{distinct_count:,} x {dimensions} vectors")
    unit_vectors = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    actual = store.neighbors("語0", model="some_cosine", k=100)["score"]
    np.testing.assert_allclose(actual, np.sort(unit_vectors @ unit_vectors[0])[-2:-102:-1], atol=1e-6)


def warm_numba_cache(bench):
    store, file = bench.open_store("thesaurus_warm_up"), bench.work_directory / "warm_up.tsv"
    file.write_text(
        "word\tpath\n" + "".join(f"w{index}\t{index % 7}/{index % 50}\n" for index in range(2000))
    )
    source = bench.ensure_source(store, "thesaurus", "warm_up", file)
    bench.run_command(store, "solve", source, "--measure", "all", "--replace")


def run_benchmarks(bench):
    store, directory = bench.open_store("thesaurus"), bench.data_directory / "thesauri"
    warm_numba_cache(bench)
    wnja_paths = directory / "wnja-word-synset.tsv.gz", directory / "wordnet30-hypernyms.tsv.gz"
    benchmark_ingest(bench, store, "Japanese WordNet", "thesaurus", "wnja", *wnja_paths)
    benchmark_ingest(bench, store, "分類語彙表", "thesaurus", "wlsp", directory / "wlsp-unidic.tsv.gz")
    benchmark_ingest(
        bench, store, "Sudachi's synonyms", "thesaurus", "sudachi", directory / "sudachi-synonyms.txt.gz"
    )
    benchmark_ingest(bench, store, "English WordNet", "thesaurus", "wordnet", bench.wordnet_directory)
    for measure in TREE_MEASURES:
        benchmark_solve(bench, store, "wnja", measure, "Japanese WordNet", under=60, memory=2)
    benchmark_solve(bench, store, "wnja", "walk", "Japanese WordNet", under=120)
    for measure in ("network", "edr"):
        benchmark_solve(bench, store, "wnja", measure, "Japanese WordNet")
    benchmark_solve(bench, store, "wlsp", "leaf", "分類語彙表")
    benchmark_solve(bench, store, "sudachi", "wu_palmer", "Sudachi's synonyms")
    benchmark_solve(bench, store, "wordnet", "wu_palmer", "English WordNet")
    benchmark_spelling(bench, store)
    benchmark_lookups(bench, store)
    benchmark_against_peers(bench, store)
    benchmark_word_vectors(bench)
