"""The `evaluate` command: selects the evaluators, runs each model through them, and stores the results."""

from collections.abc import Iterable, Mapping, Sequence

import pyarrow as pa

from simstore.errors import InputError, SimstoreError, format_command, format_option
from simstore.evaluation import Direction
from simstore.evaluation.agreement import AgreementEvaluator, ThesaurusEvaluator
from simstore.evaluation.base import EvaluatedModel, Evaluator
from simstore.evaluation.correlation import CorrelationEvaluator, check_direction
from simstore.evaluation.pseudo_words import PseudoWordEvaluator
from simstore.evaluation.report.sections import render_report
from simstore.evaluation.results import build_results_table, drop_id_columns
from simstore.evaluation.word_lists import WordListEvaluator
from simstore.io.atomic import check_distinct_paths, open_atomic
from simstore.io.files import derive_source_name, open_input_file, split_inputs
from simstore.parallel import WorkerPool
from simstore.progress import log, track_progress
from simstore.query.compare import select_models
from simstore.retrieval import BASELINE_NAME, TUNED_NAME
from simstore.sources.documents.tables import get_document_source
from simstore.sources.gold.dataset import GoldSet
from simstore.sources.gold.judgments import JudgedQueries, has_judgments
from simstore.sources.gold.reader import read_scores
from simstore.storage.database import Database
from simstore.storage.evaluations import write_results
from simstore.storage.records import Source
from simstore.types import AnyPath, Paths, TableInput, WordPair

_MAX_K = 10_000
_MAX_NOUN_COUNT = 5000  # The pseudo-word test scores every pair of its nouns.
_DEFAULT_SAMPLE_SIZE = 1000
_DEFAULT_RANKING_K = 100  # For word lists and pseudo-words.
_DEFAULT_AGREEMENT_K = 10  # For agreement with a thesaurus or another model.


def evaluate_models(
    database: Database,
    *golds: str,
    model: str | Sequence[str] | None = None,
    scores: Paths = (),
    pseudo_words: str | None = None,
    thesaurus: str | None = None,
    agreement: bool = False,
    documents: str | None = None,
    rules: AnyPath | Iterable[AnyPath] = (),
    direction: Direction = "mean",
    k: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    report: AnyPath | None = None,
    workers: int | None = None,
) -> pa.Table:
    """Evaluate the models named by `model`, or all models, and return the rows added to `evaluations`.

    `scores` are files of `word1, word2, score` from other systems, which are evaluated beside the models.
    Without `golds`, every gold set is used, unless there are no `scores` and one of `pseudo_words` (a
    corpus), `thesaurus` and `agreement` is set. `report` is the path for a self-contained HTML page. With
    `documents`, the gold sets are relevance judgments, and `rules` are Solr synonyms files.
    """
    check_direction(direction)
    _check_limits(k, sample, has_pseudo_words=bool(pseudo_words))
    score_paths, rule_paths = split_inputs(scores), split_inputs(rules)
    check_distinct_paths([report], [*score_paths, *rule_paths, database.file])
    if documents is not None:
        word_options = {"scores": score_paths, "pseudo_words": pseudo_words, "thesaurus": thesaurus}
        for keyword, value in (word_options | {"agreement": agreement, "k": k, "sample": sample}).items():
            if value:
                raise SimstoreError(
                    f"{format_option(keyword)} does not apply with {format_option('documents')}. Omit one."
                )
        return write_report(
            database, _evaluate_documents(database, documents, golds, model, rule_paths, seed), report
        )
    if rule_paths:
        raise SimstoreError(
            f"{format_option('rules')} needs a collection. Add {format_option('documents', 'SOURCE')}."
        )
    pool = WorkerPool.from_options(workers)
    with database.open_connection():
        records = select_models(database, model)
        external_scores = _read_external_scores(database, score_paths)
        uses_all_golds = not golds and (external_scores or not (pseudo_words or thesaurus or agreement))
        gold_sources = _list_gold_sources(database) if uses_all_golds else _resolve_golds(database, golds)
        for source in filter(has_judgments, gold_sources):
            raise SimstoreError(
                f"The gold set {source.name!r} has relevance judgments. Name their collection with "
                f"{format_option('documents', 'SOURCE')}."
            )
        gold_sets = [GoldSet.from_source(database.fetch_table, source) for source in gold_sources]
        corpus = database.get_source(pseudo_words, "corpus") if pseudo_words else None
        thesaurus_source = database.get_source(thesaurus, "thesaurus") if thesaurus else None
    if not records and not external_scores:
        database.get_model()  # Raises the error for a store without models.
    if stale_names := [record.name for record in records if record.stale]:
        log.warning("Stale models are evaluated without a refresh: %s.", ", ".join(stale_names))

    correlation_evaluators = [
        CorrelationEvaluator(gold, direction, seed, pool) for gold in gold_sets if gold.is_rated
    ]
    if external_scores and not correlation_evaluators:
        raise SimstoreError(
            f"{format_option('scores')} requires rated pairs, but every selected gold set is a word list. "
            "Name a gold set of rated pairs."
        )
    ranking_k, agreement_k = k or _DEFAULT_RANKING_K, k or _DEFAULT_AGREEMENT_K
    sample_size = sample or _DEFAULT_SAMPLE_SIZE
    evaluators: list[Evaluator] = [
        *correlation_evaluators,
        *(WordListEvaluator(gold, ranking_k, sample, seed) for gold in gold_sets if not gold.is_rated),
    ]
    if thesaurus_source:
        evaluators.append(
            ThesaurusEvaluator(database, thesaurus_source, agreement_k, sample_size, seed, pool)
        )
    if agreement:
        if len(records) < 2:
            raise SimstoreError(
                f"{format_option('agreement', True)} requires two models or more, but got {len(records)}. "
                f"Solve another, or name more with {format_option('model')}."
            )
        evaluators.append(AgreementEvaluator(database, records, agreement_k, sample_size, seed))
    evaluators_by_model = {record.name: [*evaluators] for record in records}
    if corpus:
        # Models of other sources take the pseudo-word test only if `model` names them.
        tested_names = [record.name for record in records if model or record.source == corpus.name]
        if not tested_names:
            raise SimstoreError(
                f"The corpus {corpus.name!r} has no model. Build one with "
                f"{format_command('solve', corpus.name, top=0)}, or name one with {format_option('model')}."
            )
        evaluators.append(PseudoWordEvaluator(database, corpus, ranking_k, sample_size, seed, pool))
        for name in tested_names:
            evaluators_by_model[name].append(evaluators[-1])

    rated_words = sorted({word for evaluator in correlation_evaluators for word in evaluator.gold.words})
    for record in track_progress(records, "Evaluating", len(records)):
        evaluated_model = EvaluatedModel(database, record, pool, rated_words)
        with database.open_connection():
            for evaluator in evaluators_by_model[record.name]:
                evaluator.evaluate_model(evaluated_model)
    for name, scores_by_pair in external_scores.items():
        for correlation_evaluator in correlation_evaluators:
            correlation_evaluator.evaluate_external_scores(name, scores_by_pair)

    results = build_results_table([row for evaluator in evaluators for row in evaluator.compute_results()])
    pair_score_tables = [table for evaluator in evaluators for table in evaluator.pair_score_tables]
    write_results(database, results, pair_score_tables)
    return write_report(database, drop_id_columns(results), report)


def _evaluate_documents(
    database: Database,
    documents: str,
    golds: Sequence[str],
    model: str | Sequence[str] | None,
    rule_paths: Sequence[AnyPath],
    seed: int,
) -> pa.Table:
    """With `rule_paths`, only the models that `model` names are evaluated."""
    from simstore.evaluation.retrieval.evaluate import evaluate_retrieval  # Loads numba.

    with database.open_connection():
        source = get_document_source(database, documents)
        gold_sources = _resolve_golds(database, golds) or [*filter(has_judgments, database.list_sources())]
        queries = [JudgedQueries.from_source(database, gold) for gold in gold_sources]
        stored_names = {record.name for record in database.list_models()}
        names = [model] if isinstance(model, str) else [*(model or ())]
        if TUNED_NAME in {*names} - stored_names:
            raise SimstoreError(
                f"Invalid {format_option('model', TUNED_NAME)}: tuned weights are evaluated only by "
                f"cross-validation. Run {format_command('tune', documents, gold='GOLD')}."
            )
        model_names = [name for name in names if name != BASELINE_NAME or name in stored_names]
        records = (
            select_models(database, model_names or None) if model_names or not (names or rule_paths) else None
        )
    if not queries:
        command = format_command("ingest_gold", "QUERIES", "QRELS", format="qrels")
        raise SimstoreError(f"The store has no relevance judgments. Add some with {command}.")
    return evaluate_retrieval(database, source, queries, records, rule_paths, seed)


def write_report(database: Database, results: pa.Table, report: AnyPath | None) -> pa.Table:
    """Write the report on `results`, unless the path `report` is None. Return `results`."""
    if report is not None:
        gold_names, model_names = (results[column].unique().to_pylist() for column in ("gold", "model"))
        html = render_report(database, *gold_names, model=model_names)
        with open_atomic(report) as stream:
            stream.write(html)
    return results


def _check_limits(k: int | None, sample: int | None, *, has_pseudo_words: bool) -> None:
    if k is not None and not 1 <= k <= _MAX_K:
        raise SimstoreError(f"Invalid {format_option('k')} {k}: expected an integer from 1 to {_MAX_K:,}.")
    if sample is not None and (sample < 2 or (has_pseudo_words and sample > _MAX_NOUN_COUNT)):
        raise SimstoreError(
            f"Invalid {format_option('sample')} {sample}: expected 2 or more, "
            f"and at most {_MAX_NOUN_COUNT:,} with {format_option('pseudo_words')}."
        )


def _resolve_golds(database: Database, names: Iterable[str]) -> list[Source]:
    """Return the gold sets `names`. The name of a file with several ratings selects all of its gold sets."""
    all_golds = [source for source in database.list_sources() if source.kind == "gold"]
    selected: dict[str, Source] = {}
    for name in names:
        sources = [source for source in all_golds if source.settings["group"] == name]
        if not sources or any(source.name == name for source in all_golds):
            sources = [database.get_source(name, "gold")]
        selected |= {source.name: source for source in sources}
    return list(selected.values())


def _list_gold_sources(database: Database) -> list[Source]:
    """Return the gold sets of words or, if there is none, the others. Raises if there is no gold set."""
    if sources := [source for source in database.list_sources() if source.kind == "gold"]:
        return [source for source in sources if not has_judgments(source)] or sources
    raise SimstoreError(
        f"The store has no gold set. Add one with {format_command('ingest_gold', 'FILE')}, or evaluate with "
        f"{format_option('pseudo_words', 'CORPUS')}, {format_option('thesaurus', 'SOURCE')} or "
        f"{format_option('agreement', True)}."
    )


def _read_external_scores(
    database: Database, paths: Iterable[TableInput]
) -> dict[str, Mapping[WordPair, float]]:
    """Return each file's scores, keyed by the model name that is derived from its path."""
    scores_by_name: dict[str, Mapping[WordPair, float]] = {}
    for path in paths:
        name, file = derive_source_name(path), open_input_file(path)
        if name in scores_by_name or any(model.name == name for model in database.list_models()):
            raise InputError(
                file, f"the name {name!r} is already used by a model or another score file. Rename the file."
            )
        scores_by_name[name] = read_scores(file)
    return scores_by_name
