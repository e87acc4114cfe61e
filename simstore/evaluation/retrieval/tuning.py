"""The `tune` command: fits a collection's ranking weights, and evaluates them by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError, format_option
from simstore.evaluation.retrieval.evaluate import RetrievalEvaluation
from simstore.evaluation.retrieval.fitting import TrainingQuery, fit_weights
from simstore.evaluation.retrieval.metrics import compute_query_metrics
from simstore.progress import track_progress
from simstore.retrieval import TUNED_NAME
from simstore.retrieval.collection import Collection
from simstore.retrieval.loading import RankerFactory
from simstore.retrieval.ranker import CANDIDATE_COUNT, Hits
from simstore.retrieval.tuned import JUDGMENT_FEATURES, JudgmentIndex
from simstore.sources.documents.tables import get_document_source, write_tuned_weights
from simstore.sources.gold.dataset import FOLD_COUNT
from simstore.sources.gold.judgments import JudgedQueries
from simstore.storage.database import Database
from simstore.storage.transaction import open_transaction
from simstore.text.normalization import normalize_word
from simstore.types import BoolArray, FloatArray, IntArray

_MIN_QUERY_COUNT = 10


def tune_ranking(
    database: Database, documents: str, *, gold: str, model: str | Sequence[str] | None = None, seed: int = 0
) -> pa.Table:
    """Store the weights, and return the rows added to `evaluations`. `Store.tune` has the parameters."""
    names = [model] if isinstance(model, str) else list(dict.fromkeys(model or ()))
    with database.open_connection():
        source = get_document_source(database, documents)
        queries = JudgedQueries.from_source(database, database.get_source(gold, "gold"))
        if (query_count := len(set(map(normalize_word, queries.texts)))) < _MIN_QUERY_COUNT:
            raise SimstoreError(
                f"Invalid {format_option('gold', gold)}: it has {query_count} distinct queries with a "
                f"relevant document, and tuning needs {_MIN_QUERY_COUNT}. Judge more queries."
            )
        models = [*map(database.get_model, names)] or [m for m in database.list_models() if m.is_default]
        factory = RankerFactory(Collection.from_source(database, source))
    evaluation = RetrievalEvaluation(database, source, factory.collection, queries, seed)
    evaluation.check_name_is_free(TUNED_NAME)
    evaluation.add_models(factory, models)
    ranker = factory.create_ranker(database, models)
    index = factory.create_judgment_index(database, queries, models)
    candidates = track_progress(
        ranker.score_candidates(queries.texts, CANDIDATE_COUNT), "Ranking", len(queries.ids)
    )
    data = _TrainingData(
        list(map(TrainingQuery.from_hits, candidates, evaluation.judgments, strict=True)),
        index,
        list(index.find_similar_queries(queries.texts)),
        np.unique([*map(normalize_word, queries.texts)], return_inverse=True)[1],
        ranker.weights,
    )
    metrics = compute_query_metrics(evaluation.judgments, data.cross_validate(seed))
    evaluation.add_metrics(TUNED_NAME, metrics, is_held_out=True)
    features = [*ranker.features, *JUDGMENT_FEATURES]
    weights = pa.table(
        {
            "gold": [gold] * len(features),
            "model": [feature.model for feature in features],
            "feature": [feature.name for feature in features],
            "weight": data.fit_weights(np.ones(len(queries.ids), bool)),
        }
    )
    with open_transaction(database) as transaction:
        results = evaluation.write_results(transaction)
        write_tuned_weights(transaction, source, weights)
    return results


@dataclass(frozen=True)
class _TrainingData:
    """`queries`, `similar_queries` and `text_ids` have one element for each judged query."""

    queries: list[TrainingQuery]  # Without `JUDGMENT_FEATURES`.
    index: JudgmentIndex
    similar_queries: list[Hits]
    text_ids: IntArray  # Equal for equal texts.
    default_weights: FloatArray

    def cross_validate(self, seed: int) -> list[IntArray]:
        """Rank each query's candidates with weights and judgments from the other folds only."""
        folds = np.random.default_rng(seed).permutation(self.text_ids.max() + 1)[self.text_ids] % FOLD_COUNT
        rankings = {}
        for fold in track_progress(range(FOLD_COUNT), "Fitting", FOLD_COUNT):
            weights = self.fit_weights(folds != fold)
            for row in np.flatnonzero(folds == fold).tolist():
                query = self._add_judgment_features(row, folds != fold)
                rankings[row] = query.document_ids[query.sort_rows(weights)]
        return [rankings[row] for row in sorted(rankings)]

    def fit_weights(self, is_training: BoolArray) -> FloatArray:
        """Fit on the queries in the mask `is_training`. None of them sees its own judgments as a feature."""
        queries = [
            self._add_judgment_features(row, is_training & (self.text_ids != self.text_ids[row]))
            for row in np.flatnonzero(is_training).tolist()
        ]
        return fit_weights(queries, np.append(self.default_weights, np.zeros(len(JUDGMENT_FEATURES))))

    def _add_judgment_features(self, row: int, is_usable: BoolArray) -> TrainingQuery:
        query = self.queries[row]
        columns = self.index.compute_features(self.similar_queries[row], query.document_ids, is_usable)
        return query._replace(features=np.hstack([query.features, columns]))
