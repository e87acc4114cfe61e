"""Compares rankings with BM25 on judged queries, and stores the results."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError, format_command, format_option
from simstore.evaluation.results import Result, build_results_table, drop_id_columns
from simstore.evaluation.retrieval import EVALUATION_NAME
from simstore.evaluation.retrieval.metrics import (
    METRIC_DEPTHS,
    NDCG_DEPTH,
    RANKING_DEPTH,
    compute_query_metrics,
    resolve_judgments,
)
from simstore.evaluation.retrieval.rules import RuleSet
from simstore.io.files import derive_source_name, open_input_file
from simstore.numeric.statistics import compute_p_value, compute_percentile_interval, draw_resamples
from simstore.progress import track_progress
from simstore.retrieval import BASELINE_NAME, TUNED_NAME
from simstore.retrieval.collection import Collection
from simstore.retrieval.loading import RankerFactory
from simstore.retrieval.ranker import BaselineRanker, DocumentRanker
from simstore.sources.gold.judgments import JudgedQueries
from simstore.storage.database import Database
from simstore.storage.evaluations import write_retrieval_results
from simstore.storage.records import Model, Source
from simstore.storage.transaction import Transaction, open_transaction
from simstore.types import AnyPath, FloatArray

NO_MODEL_NAME = "no_model"  # The ranking of `search` in a store without models.


class RetrievalEvaluation:
    """The rankings of one gold set's queries in one collection. The first is the baseline's."""

    def __init__(
        self, database: Database, source: Source, collection: Collection, gold: JudgedQueries, seed: int
    ) -> None:
        self._database, self._collection, self._gold, self._seed = database, collection, gold, seed
        self.judgments = resolve_judgments(gold, collection, source.name)
        self._template = Result(
            model=BASELINE_NAME,
            gold=gold.source.name,
            covered=sum(bool(relevance.grades) for relevance in self.judgments),
            total=len(gold.ids),
            evaluation=EVALUATION_NAME,
            seed=seed,
            source_id=gold.source.id,
            documents=source.name,
            documents_id=source.id,
        )
        self._metrics: dict[Result, FloatArray] = {}  # `compute_query_metrics`, by the model's template.
        self._rule_tables: list[pa.Table] = []
        self.check_name_is_free(BASELINE_NAME)
        self.add_ranker(BASELINE_NAME, BaselineRanker(collection))

    def check_name_is_free(self, name: str) -> None:
        """Raise `SimstoreError` if results under `name` would be mistaken for those of another model."""
        if any(model.name == name for model in self._database.list_models()):
            raise SimstoreError(
                f"The results need the model name {name!r}, which a model already has. Solve it under "
                f"another {format_option('name')}, and remove it with {format_command('drop', name)}."
            )

    def add_models(self, factory: RankerFactory, models: Sequence[Model]) -> None:
        """Evaluate each of `models` or, if there is none, the ranking that needs no model."""
        for model in track_progress(models, "Evaluating", len(models)):
            self.add_ranker(model.name, factory.create_ranker(self._database, [model]), model.id)
        if not models:
            self.add_ranker(NO_MODEL_NAME, factory.create_ranker(self._database, []))

    def add_ranker(self, name: str, ranker: DocumentRanker, model_id: int | None = None) -> None:
        rankings = (hits.document_ids for hits in ranker.rank_documents(self._gold.texts, RANKING_DEPTH))
        self.add_metrics(name, compute_query_metrics(self.judgments, rankings), model_id)

    def add_rules(self, path: AnyPath) -> None:
        """Evaluate BM25 with the Solr synonyms file `path`, under the file's name."""
        name = derive_source_name(path)
        used_names = {model.name for model in self._database.list_models()} | {TUNED_NAME}
        if name in used_names or any(template.model == name for template in self._metrics):
            raise SimstoreError(
                f"Invalid {format_option('rules', os.fspath(path))}: the name {name!r} is already used by a "
                "model or another file. Rename the file."
            )
        rule_set = RuleSet(open_input_file(path), self._collection)
        metrics, rules = rule_set.evaluate_queries(self._gold.texts, self.judgments)
        self.add_metrics(name, metrics)
        self._rule_tables.append(rules.append_column("model", pa.repeat(name, len(rules))))

    def add_metrics(
        self, name: str, metrics: FloatArray, model_id: int | None = None, *, is_held_out: bool = False
    ) -> None:
        held_out = len(metrics) if is_held_out else None
        self._metrics[replace(self._template, model=name, model_id=model_id, held_out=held_out)] = metrics

    def write_results(self, transaction: Transaction) -> pa.Table:
        """Store the results, and return the rows added to `evaluations`."""
        results = build_results_table(list(self._compute_results()))
        baseline_ndcg = self._metrics[self._template][:, 0]
        query_tables = [
            pa.table(
                {"model": pa.repeat(template.model, len(metrics)), "query_id": self._gold.ids}
                | dict(zip(METRIC_DEPTHS, metrics.T, strict=True))
                | {"ndcg_change": metrics[:, 0] - baseline_ndcg}
            )
            for template, metrics in self._metrics.items()
        ]
        write_retrieval_results(transaction, results, query_tables, self._rule_tables)
        return drop_id_columns(results)

    def _compute_results(self) -> Iterator[Result]:
        for template, metrics in self._metrics.items():
            for (metric, k), values in zip(METRIC_DEPTHS.items(), metrics.T, strict=True):
                yield replace(template, k=k).derive_mean(metric, values, "no query is judged")
            if template != self._template:
                changes = metrics[:, 0] - self._metrics[self._template][:, 0]
                yield from self._compare_changes(
                    replace(template, k=NDCG_DEPTH, against=BASELINE_NAME), changes
                )

    def _compare_changes(self, template: Result, changes: FloatArray) -> Iterator[Result]:
        """Yield the mean change in nDCG@10 and its p-value, from a paired bootstrap over queries."""
        if len(changes) < 2:
            yield template.derive_metric("difference", float(changes.mean()))
            yield template.derive_undefined("p_value", "fewer than two queries are judged")
            return
        means = np.concatenate([counts @ changes for counts in draw_resamples(len(changes), self._seed)])
        interval = compute_percentile_interval(means / len(changes))
        yield template.derive_metric("difference", float(changes.mean()), interval)
        yield template.derive_metric("p_value", compute_p_value(means))


def evaluate_retrieval(
    database: Database,
    source: Source,
    golds: Iterable[JudgedQueries],
    models: Sequence[Model] | None,
    rule_paths: Sequence[AnyPath],
    seed: int,
) -> pa.Table:
    """Evaluate BM25, `models` (unless that is None) and `rule_paths` on the documents `source`.

    Return the rows added to `evaluations`.
    """
    factory, evaluations = RankerFactory(Collection.from_source(database, source)), []
    for gold in golds:
        evaluations.append(
            evaluation := RetrievalEvaluation(database, source, factory.collection, gold, seed)
        )
        for path in rule_paths:
            evaluation.add_rules(path)
        if models is not None:
            evaluation.add_models(factory, models)
    with open_transaction(database) as transaction:
        return pa.concat_tables([evaluation.write_results(transaction) for evaluation in evaluations])
