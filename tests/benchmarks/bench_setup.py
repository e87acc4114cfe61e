"""Runs `setup` offline for both languages, and prints its cost, its accuracy and sample neighbour lists."""

import shutil

import numpy as np

from simstore.measures.context import load_scorer
from simstore.parallel import WorkerPool
from simstore.query.brute_force import compute_score_matrix
from simstore.sources.gold.dataset import GoldSet
from tests.benchmarks.harness import TABLE_HEADER
from tests.support.database import fetch_rows, get_database

EVERYDAY_WORDS = {
    "japanese": """
        お金 先生 被害 みかん スマホ 暑い 寒い 猫 犬 家 学校 仕事 会社 友達 子供 母 病気
        病院 薬 電車 車 道 雨 海 山 花 水 ご飯 パン 料理 本 映画 音楽 写真 時間 朝
        旅行 地震 食べる 歩く 話す 買う 考える 作る 寝る 嬉しい 大きい 美しい 難しい 早い
    """,
    "english": """
        money teacher damage orange phone hot cold cat dog house school job company friend child
        mother illness hospital medicine train car road rain sea mountain flower water rice bread
        bank book movie music photo time morning travel earthquake eat walk talk buy think make
        sleep happy big beautiful difficult fast
    """,
}
GOLD_FILES = {
    "japanese": {"jwsan": "jwsan-1400.csv", "nouns": "score_noun.csv", "verbs": "score_verb.csv"},
    "english": {"simlex": "EN-SIMLEX-999.txt", "wordsim": "EN-WS-353-ALL.txt", "rg": "EN-RG-65.txt"},
}
# The gold set that each model's shipped weights were fitted to, and those that no weights were fitted to.
FITTED_GOLD = {
    "japanese": {"similar": "jwsan_similarity", "related": "jwsan_association"},
    "english": {"similar": "simlex", "related": "wordsim"},
}
UNSEEN_GOLD = {"japanese": ["nouns", "verbs"], "english": ["rg"]}
RUNS = [("japanese", ()), ("english", ()), ("japanese", ("--non-commercial", "--corpus", "kyoto"))]


def ingest_sources(bench, store, language, options):
    data = bench.data_directory
    for name, file_name in GOLD_FILES[language].items():
        bench.run_command(store, "ingest", "gold", data / "gold" / file_name, "--name", name)
    if language == "english":
        bench.ensure_source(store, "dictionary", "oewn", bench.wordnet_directory)
        bench.ensure_source(store, "thesaurus", "oewn_thesaurus", bench.wordnet_directory)
        return
    wordnet = [data / f"thesauri/{stem}.tsv.gz" for stem in ("wnja-word-synset", "wordnet30-hypernyms")]
    bench.ensure_source(store, "dictionary", "wnja", data / "dictionaries/wnja-all.tsv.gz")
    bench.ensure_source(store, "thesaurus", "wnja_thesaurus", *wordnet)
    bench.ensure_source(store, "thesaurus", "sudachi", data / "thesauri/sudachi-synonyms.txt.gz")
    if options:
        bench.ensure_source(store, "thesaurus", "wlsp", data / "thesauri/wlsp-unidic.tsv.gz")
        bench.ensure_source(store, "corpus", "kyoto", data / "corpora/kyoto-ja.txt.gz", "--lexicon", "wnja")


def report_sql_timings(bench, store):
    sample = "(select distinct word from neighbors where model = 'similar' and rank = 1 order by hash(word))"
    words = [word for (word,) in fetch_rows(store, f"from {sample} limit 20000")]
    pairs_sql = "select count(similarity(a, b)) from (select unnest($1) as a, unnest($2) as b)"
    with get_database(store).open_connection() as connection:
        single = bench.measure_median(
            lambda: connection.execute("select similarity(?, ?)", words[:2]).fetchall()
        )
        bulk = bench.measure_median(
            lambda: connection.execute(pairs_sql, [words[::2], words[1::2]]).fetchall(), runs=1
        )
    bench.report_result("one unstored pair of `similar` in SQL", single, under=0.05)
    bench.report_result("10,000 pairs of `similar` in SQL", bulk, under=5)


def format_spearman(store, gold, model):
    [row] = [row for row in store.evaluate(gold, model=model).to_pylist() if row["metric"] == "spearman"]
    return f"{row['value']:.3f}, on {row['coverage']:.1%} of pairs"


def load_top_lists(store, model):
    query = f"select word, list(neighbor order by rank) from neighbors where model = '{model}' and rank <= 10"
    return dict(fetch_rows(store, f"{query} group by word"))


def format_synonym_rate(store, gold_name, lists):
    """Of the pairs of different words rated 8 or more: in how many is one word in the other's top 10?"""
    database = get_database(store)
    gold = GoldSet.from_source(database.fetch_table, database.get_source(gold_name))
    pairs = gold.resolve_pairs(lambda words: np.array([0 if word in lists else -1 for word in words]))
    pairs = [(a, b) for (a, b), rating in zip(pairs, gold.ratings, strict=True) if rating >= 8 and a != b]
    hits = [b in lists.get(a, ()) or a in lists.get(b, ()) for a, b in pairs]
    listed_count = sum(a in lists and b in lists for a, b in pairs)
    return f"{sum(hits)} of {len(pairs)} pairs ({np.mean(hits):.1%}); {listed_count} have both lists stored"


def compute_recall(store, model, words, lists):
    """Return the recall@10 of the stored lists of `words`, against every word of the vocabulary."""
    _, scorer = load_scorer(get_database(store), model)
    words, vocabulary = [word for word in words if word in lists], scorer.words.to_pylist()
    scores = compute_score_matrix(scorer, words, vocabulary, WorkerPool.from_options())
    scores[np.arange(len(words)), scorer.lookup_ids(words)] = 0
    thresholds = np.sort(np.nan_to_num(scores), axis=1)[:, -10] - 1e-6
    rows = zip(scores, words, thresholds, strict=True)
    return np.mean(
        [(row[scorer.lookup_ids(lists[word])] >= threshold).sum() / 10 for row, word, threshold in rows]
    )


def report_accuracy(store, language):
    words = EVERYDAY_WORDS[language].split()
    lists = {model: load_top_lists(store, model) for model in FITTED_GOLD[language]}
    print("\n| model | measurement | result |\n|---|---|---|")
    for model in store.models():
        if gold := FITTED_GOLD[language].get(model.name):
            store.blend(*model.parameters["parts"], name="refitted", fit=gold, top=0)
            print(
                f"| `{model.name}` | {gold}, cross-validated | {format_spearman(store, gold, 'refitted')} |"
            )
            store.drop("refitted")
            recall = compute_recall(store, model.name, words, lists[model.name])
            print(f"| `{model.name}` | recall@10 of everyday words | {recall:.3f} |", flush=True)
    for gold in UNSEEN_GOLD[language]:
        print(f"| `similar` | {gold}, never fitted on | {format_spearman(store, gold, 'similar')} |")
        if language == "japanese":
            rate = format_synonym_rate(store, gold, lists["similar"])
            print(f"| `similar` | {gold}, synonyms in the top 10 | {rate} |")
    print("\n| word | similar | related |\n|---|---|---|")
    for word in words:
        cells = [
            ", ".join(
                lists[model][word][:5]
                if word in lists[model]
                else store.neighbors(word, model=model, k=5)["neighbor"].to_pylist()
            )
            for model in lists
        ]
        print(f"| {word} | {' | '.join(cells)} |", flush=True)


def run_benchmarks(bench):
    for language, options in RUNS:
        store = bench.open_store(f"setup_{language}_{len(options)}")
        shutil.rmtree(store.path, ignore_errors=True)
        ingest_sources(bench, store, language, options)
        result = bench.run_command(store, "setup", language, *options)
        size = sum(path.stat().st_size for path in store.path.rglob("*")) / 1e9
        label = f"`{' '.join(['setup', language, *options])}`, to a store of {size:.2f} GB"
        bench.report_result(label, result.seconds, gigabytes=result.gigabytes, under=240, memory=4)
        report_sql_timings(bench, store)
        report_accuracy(store, language)
        print(f"\n{TABLE_HEADER}")
