"""Times the construction of a model's spelling variants, including the first read of UniDic."""

import pyarrow as pa

from simstore.storage import model_variants
from simstore.text import unidic


def run_benchmarks(bench):
    store = bench.open_store("variants")
    for dataset, path in [
        ("wnja-all", bench.data_directory / "dictionaries" / "wnja-all.tsv.gz"),
        ("WordNet", bench.wordnet_directory),
    ]:
        store.ingest_dictionary(path, name="timed", replace=True)
        words = store.sql("select word from words")["word"]
        model_words = pa.table({"word": words, "word_id": range(len(words)), "known": [True] * len(words)})

        def build_table(model_words=model_words):
            for function in (unidic._load_index, unidic._parse_lexemes, unidic.list_lexeme_spellings):
                function.cache_clear()
            model_variants._build_table.cache_clear()
            return model_variants.build_variant_table(model_words)

        seconds = bench.measure_median(build_table, runs=3)
        bench.report_result(f"Variants of {dataset}, {len(words):,} words", seconds, under=5)
