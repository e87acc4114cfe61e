"""The store-backed implementations of `base.BuildContext` and `base.ModelReader`."""

from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from simstore.errors import format_command
from simstore.measures import registry
from simstore.measures.base import Family, Measure, Scorer, Settings
from simstore.measures.pinned import PinnedScorer
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.storage import ObjectType
from simstore.storage.catalog import get_part, has_original_parts
from simstore.storage.database import Database
from simstore.storage.records import Model, Source
from simstore.storage.vocabulary import load_model_words
from simstore.types import BoolArray, WordPair

type DependencyIds = dict[tuple[ObjectType, str], int]  # (object type, name) to the id that was read.
type BuildCache = OrderedDict[Hashable, CacheEntry]  # Least recently used first.

_MAX_CACHE_ENTRIES = 6


class CacheEntry(NamedTuple):
    value: Any
    dependency_ids: DependencyIds  # What computing `value` read. Every build that reuses it depends on those.


def load_scorer(database: Database, name: str | None = None) -> tuple[Model, Scorer]:
    """Return the published model `name`, or the default model, and its exact scorer."""
    with database.open_connection():
        model = database.get_model(name)
        return model, StoredModel(database, model).load_scorer()


@dataclass(frozen=True)
class StoredModel:
    """The `ModelReader` of a published model, or of a retained part of one."""

    database: Database
    model: Model
    requested_words: Collection[str] | None = None

    def load_vocabulary(self) -> tuple[pa.Array, BoolArray]:
        table = load_model_words(self.database, self.model.id)
        return table["word"].combine_chunks(), table["in_vocabulary"].to_numpy()

    def load_table(self, name: str) -> pa.Table:
        return self.fetch_table(f"select * exclude (model_id) from {name} where model_id = {self.model.id:d}")

    def fetch_table(self, sql: str, values: Sequence[object] = ()) -> pa.Table:
        return self.database.fetch_table(sql, values)

    def open_model(self, name: str) -> StoredModel:
        """Return a reader of `name`: for a part of this model, of the version that it was built from."""
        is_part = name in self._family.list_parts(self.model)
        model = get_part(self.database, self.model, name) if is_part else self.database.get_model(name)
        return StoredModel(self.database, model, self.requested_words)

    def load_scorer(self) -> Scorer:
        scorer = self._family.load_scorer(self)
        if not self._family.list_parts(self.model) or has_original_parts(self.database, self.model.id):
            return scorer
        log.warning(
            "An earlier release replaced a part of %s, so only its stored pairs keep their original scores. "
            "Rebuild it with %s.",
            self.model.name,
            format_command("refresh"),
        )
        return PinnedScorer(scorer, self.database, self.model.id)

    def load_model(self, name: str) -> tuple[Model, Scorer]:
        reader = self.open_model(name)
        return reader.model, reader.load_scorer()

    def summarize_pairs(self, pairs: Sequence[WordPair]) -> list[str]:
        # Reasons come from a model's Parquet files and source, which a retained version no longer has.
        if self.model.is_retained or not pairs:
            return [""] * len(pairs)
        return self._family.summarize_pairs(self, pairs)

    @property
    def _family(self) -> Family:
        return registry.get_family(self.model.family)


@dataclass
class StoreBuildContext:
    """The `BuildContext` of one build. Contexts with the same `cache` share results of `get_or_compute`."""

    database: Database
    primary_source: Source | None  # None for a blend, which must not read `source`.
    workers: WorkerPool
    cache: BuildCache = field(default_factory=OrderedDict)
    pending_builds: Sequence[tuple[Measure, Settings]] = ()
    dependency_ids: DependencyIds = field(default_factory=dict)  # What the build has read so far.

    def __post_init__(self) -> None:
        if self.primary_source:
            self.dependency_ids["source", self.primary_source.name] = self.primary_source.id

    @property
    def source(self) -> Source:
        assert self.primary_source is not None
        return self.primary_source

    def require_source(self, name: str, kind: str) -> Source:
        source = self.database.get_source(name, kind)
        self.dependency_ids["source", name] = source.id
        return source

    def require_model(self, name: str) -> tuple[Model, Scorer]:
        model, scorer = load_scorer(self.database, name)
        self.dependency_ids["model", name] = model.id
        return model, scorer

    def fetch_table(self, sql: str, values: Sequence[object] = ()) -> pa.Table:
        return self.database.fetch_table(sql, values)

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        key = (self.primary_source and self.primary_source.id, key)
        if key not in self.cache:
            # Collect the dependencies of `compute` separately, to cache them with its result.
            outer_dependency_ids, self.dependency_ids = self.dependency_ids, {}
            try:
                self.cache[key] = CacheEntry(compute(), self.dependency_ids)
            finally:
                self.dependency_ids = outer_dependency_ids
        self.cache.move_to_end(key)
        entry = self.cache[key]
        self.dependency_ids |= entry.dependency_ids
        if len(self.cache) > _MAX_CACHE_ENTRIES:
            self.cache.popitem(last=False)
        value: T = entry.value
        return value
