"""A small store, built from the bundled files, on which every command returns results."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import as_file, files

import pyarrow as pa

from simstore.errors import SimstoreError, format_command, format_option
from simstore.evaluation.evaluate import evaluate_models
from simstore.measures.blend.command import blend_models
from simstore.measures.solve import solve_source
from simstore.progress import log
from simstore.sources.corpus.ingest import ingest_corpus
from simstore.sources.dictionary.ingest import ingest_dictionary
from simstore.sources.documents.ingest import ingest_documents
from simstore.sources.gold.ingest import ingest_gold
from simstore.sources.thesaurus.ingest import ingest_thesaurus
from simstore.storage.database import Database

SOURCES = ("dictionary", "corpus", "thesaurus", "gold", "faq", "faq_queries")
_BLEND_PARTS = ("dictionary_recall", "corpus_cosine", "thesaurus_wu_palmer")
MODELS = (*_BLEND_PARTS, "combined")

_EXAMPLE_QUERIES = (
    "from nearest('猫', k := 5, model := 'dictionary_recall')",
    "from shared_contexts('猫', '犬', k := 3, model := 'corpus_cosine')",
    "from compare('地震', '津波')",
    "select model, gold, value, coverage from evaluations where metric = 'spearman' order by value desc",
)


def build_demo(database: Database, *, replace: bool = False) -> dict[str, pa.Table]:
    """Build `SOURCES` and `MODELS` from the bundled, model-written data, creating the store if necessary.

    Return the result of each example SQL query, keyed by the query.
    """
    if not replace:
        _check_names_are_unused(database)
    with as_file(files("simstore") / "data") as data_directory, _suppress_step_messages():
        ingest_dictionary(database, data_directory / "dictionary.tsv", replace=replace, workers=1)
        ingest_corpus(
            database,
            data_directory / "corpus.txt",
            relation=["window:5", "case"],
            min_count=1,
            lexicon=["dictionary"],
            replace=replace,
            workers=1,
        )
        ingest_thesaurus(database, data_directory / "thesaurus.tsv", replace=replace)
        ingest_gold(database, data_directory / "gold.tsv", replace=replace)
        ingest_documents(
            database,
            data_directory / "faq.tsv",
            min_count=1,
            lexicon=["dictionary"],
            replace=replace,
            workers=1,
        )
        judgment_files = [data_directory / "faq_queries.tsv", data_directory / "faq_qrels.tsv"]
        ingest_gold(database, judgment_files, format="qrels", replace=replace)
        solve_source(database, "dictionary", replace=replace, workers=1)
        # In a corpus this small, window contexts mostly relate the words of a single sentence.
        solve_source(database, "corpus", parameters={"relation": "case"}, replace=replace, workers=1)
        solve_source(database, "thesaurus", replace=replace, workers=1)
        blend_models(database, *_BLEND_PARTS, name="combined", replace=replace, workers=1)
        evaluate_models(database, "gold", model=MODELS, workers=1)
    with database.open_connection():
        if stale_names := [model.name for model in database.list_models() if model.stale]:
            log.warning("Stale: %s. Rebuild with %s.", ", ".join(stale_names), format_command("refresh"))
        return {query: database.fetch_table(query) for query in _EXAMPLE_QUERIES}


def _check_names_are_unused(database: Database) -> None:
    if not database.exists():
        return
    used_names = [source.name for source in database.list_sources() if source.name in SOURCES]
    used_names += [model.name for model in database.list_models() if model.name.casefold() in MODELS]
    if used_names:
        raise SimstoreError(
            f"{database.path} already has {', '.join(used_names)}. Choose another directory with "
            f"{format_option('path')}, or overwrite them with {format_option('replace', True)}."
        )


@contextmanager
def _suppress_step_messages() -> Iterator[None]:
    """Drop the steps' warnings about stale models and evaluations, and their notes about the demo's models.

    A replaced source makes its models stale only until a later step solves them again. Other messages, such
    as a wait for the database lock, are still logged.
    """

    def is_relevant(record: logging.LogRecord) -> bool:
        is_about_demo_model = any(argument in MODELS for argument in record.args or ())
        return not is_about_demo_model and not re.search(
            "(?i)stale|outdated_evaluations", record.getMessage()
        )

    log.addFilter(is_relevant)
    try:
        yield
    finally:
        log.removeFilter(is_relevant)
