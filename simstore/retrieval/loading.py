"""Creates rankers, and keeps those of stored collections in memory between queries."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from simstore.errors import SimstoreError, format_command, format_option
from simstore.parallel import WorkerPool
from simstore.retrieval import BASELINE_NAME, TUNED_NAME
from simstore.retrieval.collection import Collection
from simstore.retrieval.features import Feature
from simstore.retrieval.matching import WordMatcher
from simstore.retrieval.ngrams import NgramIndex
from simstore.retrieval.ranker import BaselineRanker, DocumentRanker, Ranker
from simstore.retrieval.tuned import JUDGMENT_FEATURES, JudgmentIndex, TunedRanker
from simstore.retrieval.vectors import EncoderSpace, TopicSpace
from simstore.sources.documents.tables import get_document_source, has_documents, load_tuned_weights
from simstore.sources.encoder.encoder import Encoder, get_encoder_settings, load_encoder
from simstore.sources.gold.judgments import JudgedQueries, has_judgments
from simstore.storage.catalog import list_model_sources
from simstore.storage.database import Database
from simstore.storage.records import Model, Source

_BASELINE_KEY = "\0"  # Selects plain BM25 even if a model is named `BASELINE_NAME`.


class RankerFactory:
    """Creates the rankers of one collection. They share what does not depend on their models."""

    def __init__(self, collection: Collection, *, uses_raw_weights: bool = False) -> None:
        """With `uses_raw_weights`, a model without an encoder matches its neighbours at their own weights."""
        self.collection, self._uses_raw_weights = collection, uses_raw_weights
        self._spaces: dict[Encoder, EncoderSpace] = {}

    def create_matcher(self, database: Database, model: Model) -> WordMatcher:
        space = self._load_space(database, model)
        return WordMatcher.from_model(
            database, model, self.collection, space, self._uses_raw_weights and not space
        )

    def create_ranker(self, database: Database, models: Sequence[Model]) -> Ranker:
        """Return a ranker with the default weights. Without `models`, words match only themselves."""
        matchers = [self.create_matcher(database, model) for model in models]
        return Ranker(matchers or [WordMatcher(self.collection)], self._topics, self._ngrams)

    def load_named_ranker(self, database: Database, source: Source, name: str | None) -> DocumentRanker:
        """Return the ranker of a model, of `BASELINE_NAME` or of `TUNED_NAME`. None is the default model."""
        with database.open_connection():
            models = {model.name: model for model in database.list_models()}
            if name == _BASELINE_KEY or (name == BASELINE_NAME and name not in models):
                return BaselineRanker(self.collection)
            if name == TUNED_NAME and name not in models:
                return self._load_tuned_ranker(database, source, models)
            return self.create_ranker(database, [database.get_model(name)] if models or name else [])

    def create_judgment_index(
        self, database: Database, gold: JudgedQueries, models: Sequence[Model]
    ) -> JudgmentIndex:
        """Index the queries of `gold`. They are compared through the first of `models`, if any."""
        queries = Collection.from_texts(self.collection.tokenizer, gold.texts, WorkerPool.from_options(1))
        query_ranker = RankerFactory(queries).create_ranker(database, models[:1])
        return JudgmentIndex(query_ranker, self.collection.resolve_grades(gold.grades))

    def _load_tuned_ranker(self, database: Database, source: Source, models: dict[str, Model]) -> TunedRanker:
        rows = load_tuned_weights(database, source).to_pylist()
        weights = {Feature(row["model"], row["feature"]): row["weight"] for row in rows}
        names = list(dict.fromkeys(feature.model for feature in weights if feature.model))
        golds = {gold.name: gold for gold in database.list_sources() if has_judgments(gold)}

        def make_error(problem: str) -> SimstoreError:
            command = format_command("tune", source.name, gold="GOLD")
            option = format_option("model", TUNED_NAME)
            return SimstoreError(f"Invalid {option}: {source.name!r} {problem}. Run {command}.")

        if not rows:
            raise make_error("has not been tuned")
        if missing_names := ({*names} - {*models}) | ({rows[0]["gold"]} - {*golds}):
            raise make_error(f"was tuned with {min(missing_names)!r}, which has been dropped")
        tuned_models = [models[name] for name in names]
        ranker = self.create_ranker(database, tuned_models)
        if [*ranker.features, *JUDGMENT_FEATURES] != [*weights]:
            raise make_error("was tuned with other features")
        gold = JudgedQueries.from_source(database, golds[rows[0]["gold"]])
        judgments = self.create_judgment_index(database, gold, tuned_models)
        return TunedRanker(ranker, judgments, np.array([*weights.values()]))

    def _load_space(self, database: Database, model: Model) -> EncoderSpace | None:
        """Return the space of the oldest encoder among the sources that `model` depends on, if any."""
        for settings in filter(None, map(get_encoder_settings, list_model_sources(database, model.id))):
            encoder = load_encoder(**settings)
            if encoder not in self._spaces:
                self._spaces[encoder] = EncoderSpace(self.collection, encoder)
            return self._spaces[encoder]
        return None

    @cached_property
    def _topics(self) -> TopicSpace:
        return TopicSpace(self.collection)

    @cached_property
    def _ngrams(self) -> NgramIndex:
        return NgramIndex(self.collection)


class _RankerCache:
    """The factories and rankers of one `Database`.

    Opening the database would take most of a query's time, so it is read only when its files have changed.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._file_state: object = None
        self._catalog_state: object = None
        self._factories: dict[tuple[int, str], RankerFactory] = {}  # By source id and checksum.
        self._rankers: dict[tuple[str, str | None], DocumentRanker] = {}  # By source name and model name.

    def load_ranker(self, database: Database, documents: str, model: str | None) -> DocumentRanker:
        file_state = _get_file_state(database)
        if file_state != self._file_state or (documents, model) not in self._rankers:
            with database.open_connection():
                self._discard_outdated(database)
                if (documents, model) not in self._rankers:
                    source = get_document_source(database, documents)
                    if (key := (source.id, source.checksum)) not in self._factories:
                        self._factories[key] = RankerFactory(Collection.from_source(database, source))
                    self._rankers[documents, model] = self._factories[key].load_named_ranker(
                        database, source, model
                    )
            self._file_state = file_state
        return self._rankers[documents, model]

    def _discard_outdated(self, database: Database) -> None:
        sources = database.list_sources()
        weights = [load_tuned_weights(database, source) for source in sources if has_documents(source)]
        if (catalog_state := (sources, database.list_models(), weights)) != self._catalog_state:
            keys = {(source.id, source.checksum) for source in sources}
            self._factories = {key: factory for key, factory in self._factories.items() if key in keys}
            self._catalog_state, self._rankers = catalog_state, {}


_caches: WeakKeyDictionary[Database, _RankerCache] = WeakKeyDictionary()


def load_cached_ranker(
    database: Database, documents: str, model: str | None, *, baseline: bool = False
) -> DocumentRanker:
    """Return `load_named_ranker` for the source `documents`. It stays in memory as long as `database`."""
    cache = _caches.setdefault(database, _RankerCache())
    with cache.lock:
        return cache.load_ranker(database, documents, _BASELINE_KEY if baseline else model)


def _get_file_state(database: Database) -> list[tuple[int, int, int]]:
    """Return what every committed write changes, in the database file or in its write-ahead log."""
    states = []
    for path in (database.file, database.file.with_suffix(".duckdb.wal")):
        with suppress(FileNotFoundError, NotADirectoryError):
            status = path.stat()
            states.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return states
