"""The contract that every measure implements.

A `Measure` builds a model's tables from a source. Its `Family` answers queries from those tables: in Python
through a `Scorer`, and in SQL through one branch of the scoring macro. A query needs only the family and the
stored tables, so a model still answers after its source changes or its plug-in is uninstalled.

Code outside a family's package calls these methods. It does not test a measure's name or class.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.measures.parameters import Parameter
from simstore.parallel import WorkerPool
from simstore.storage.database import Database
from simstore.storage.records import Model, Source
from simstore.types import BoolArray, CsrArray, FloatArray, Int32Array, IntArray, WordPair

type Tables = Mapping[str, pa.Table]  # Rows by table name.
type Settings = Mapping[str, Any]  # A validated JSON value for each parameter name.


class BuildContext(Protocol):
    """A measure's access to the store during a build. Each `require_*` call records a dependency."""

    @property
    def database(self) -> Database:
        """The database to pass to the loaders of `simstore.sources` and `simstore.storage`."""

    @property
    def source(self) -> Source: ...

    @property
    def workers(self) -> WorkerPool: ...

    @property
    def pending_builds(self) -> Sequence[tuple[Measure, Settings]]:
        """The command's later builds that store neighbours for the same words of the same source."""

    def require_source(self, name: str, kind: str) -> Source:
        """Return the source `name`, which must be of the kind `kind`."""

    def require_model(self, name: str) -> tuple[Model, Scorer]:
        """Return the published model `name` and its scorer."""

    def fetch_table(self, sql: str, values: Sequence[object] = ()) -> pa.Table: ...

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, cached for the command's later builds. `key` must cover all its inputs."""


@dataclass(frozen=True)
class LabeledMatrix:
    """A sparse matrix that is published as `word, context, weight` triples."""

    matrix: CsrArray  # Shape (word_count, context_count); rows follow `Scorer.words`.
    contexts: pa.Array  # Shape (context_count,): the column labels.


@dataclass(frozen=True)
class Neighbors:
    """The top k of each query word, by descending score and then by `Scorer.compute_tie_keys`.

    A list excludes the query word and any word whose score is at the measure's floor.
    """

    ids: Int32Array  # Shape (query_count, k); a short list is padded with -1.
    scores: FloatArray  # Shape (query_count, k).
    self_scores: FloatArray  # Shape (query_count,): each query word's score with itself.


class CosineVectors(NamedTuple):
    """Vectors whose cosines are a model's scores."""

    matrix: CsrArray  # Shape (word_count, dimension_count); rows follow `Scorer.words`.
    is_dense: bool  # True for embeddings and SVD output; False where a column is a context.


class Scorer(ABC):
    """Computes one model's exact scores. A word's id is its index in `words`, sorted by code point."""

    # Whether `score_words` also scores words that are not in `words`.
    open_vocabulary: bool = False

    def __init__(self, words: pa.Array, in_vocabulary: BoolArray | None = None) -> None:
        self.words = words
        # Shape (word_count,). False for a word that is only a context: it has an id but no vector.
        self.in_vocabulary = np.ones(len(words), bool) if in_vocabulary is None else in_vocabulary

    @abstractmethod
    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        """Return the score of each pair (`query_ids[n]`, `target_ids[n]`). All ids are in the vocabulary.

        A loaded model passes one pair at a time, so the fixed cost of a call matters.
        """

    @abstractmethod
    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> Neighbors:
        """Return the exact top `k` (at least 1) of the whole vocabulary for ascending `query_ids`."""

    def compute_tie_keys(self, query_ids: IntArray, target_ids: IntArray) -> IntArray:
        """Return a non-negative key for each pair. Of a query's equal scores, the lower key ranks first.

        A measure that overrides this adds `FREQUENCY_TIES` to its `BuildResult.details`.
        """
        return target_ids

    def get_vector(self, word_id: int) -> FloatArray | None:
        """Return a copy of a vocabulary word's vector, or None if the measure does not compare vectors."""
        return None

    def build_matrices(self, workers: WorkerPool) -> Mapping[str, LabeledMatrix]:
        """Return the matrices to publish beside S.parquet, by file stem."""
        return {}

    def lookup_ids(self, words: pa.Array | Sequence[str]) -> IntArray:
        """Return the id of each normalised word, or -1 where it is null or out of the vocabulary."""
        ids = pc.index_in(pa.array(words, pa.string()), value_set=self.words).fill_null(-1).to_numpy()
        return np.where(self.in_vocabulary[ids], ids, -1)

    def score_words(
        self,
        query_words: pa.Array | Sequence[str],
        target_words: pa.Array | Sequence[str],
        workers: WorkerPool,
    ) -> FloatArray:
        """Return the score of each pair of normalised words, or NaN where either is out of the vocabulary."""
        query_ids, target_ids = self.lookup_ids(query_words), self.lookup_ids(target_words)
        mask = (query_ids >= 0) & (target_ids >= 0)
        scores = np.full(len(query_ids), np.nan)
        if mask.any():
            scores[mask] = self.score_ids(query_ids[mask], target_ids[mask], workers)
        return scores


@dataclass(frozen=True, kw_only=True)
class BuildResult:
    """A model before its neighbour search, which is the expensive step. `sweep` stops here."""

    scorer: Scorer
    # Returns rows for the family's tables in migrations/. It is called only when the model is published;
    # storage adds `model_id` and preserves the row order.
    build_tables: Callable[[], Tables] = dict
    symmetric: bool
    floor: float | None = None  # Overrides `Measure.floor` where the floor depends on the settings.
    # JSON values that the family needs at query time. They become `Model.details`.
    details: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()  # Sentences for the summary of `solve`.
    family: Family | None = None  # Overrides `Measure.family` where the family depends on the input.


class ModelReader(Protocol):
    """A family's access to one published model."""

    @property
    def database(self) -> Database: ...

    @property
    def model(self) -> Model: ...

    @property
    def requested_words(self) -> Collection[str] | None:
        """If not None, the caller only scores pairs of these words, so a family may load just their rows."""

    def load_vocabulary(self) -> tuple[pa.Array, BoolArray]:
        """Return `Scorer.words` and `Scorer.in_vocabulary`."""

    def load_table(self, name: str) -> pa.Table:
        """Return the rows of `BuildResult.build_tables()[name]`, in their original order."""

    def fetch_table(self, sql: str, values: Sequence[object] = ()) -> pa.Table: ...

    def open_model(self, name: str) -> ModelReader:
        """Return a reader of the model `name`, with the same `requested_words`."""

    def load_model(self, name: str) -> tuple[Model, Scorer]:
        """Return the model `name` and its scorer, with the same `requested_words`."""

    def summarize_pairs(self, pairs: Sequence[WordPair]) -> list[str]:
        """Call `Family.summarize_pairs` of this model's family."""


class Family(ABC):
    """A group of measures whose models are queried from the same tables.

    Each `render_*_sql` method receives the family's models in the store and returns a `select` statement for
    the body of a macro. The statement may have its own `with` clause, and reads only underscored names.
    sql/similarity.sql and sql/contexts.sql define its input relations.
    """

    name: ClassVar[str]
    # Whether the pair SQL scores any string. `i` and `j` are null for words outside the vocabulary.
    open_vocabulary: ClassVar[bool] = False
    # Whether `render_*_sql` receives one model at a time, so that a query plans only that model's SQL.
    one_branch_per_model: ClassVar[bool] = False
    # Whether `explain_pair` returns the rows of the SQL macro `shared_contexts`.
    explains_with_shared_contexts: ClassVar[bool] = True

    @abstractmethod
    def load_scorer(self, reader: ModelReader) -> Scorer: ...

    @abstractmethod
    def render_pair_sql(self, models: Sequence[Model]) -> str:
        """Return SQL that maps `_miss(model_id, a, b, i, j)` to `model_id, score`."""

    def scores_any_word(self, model: Model) -> bool:
        """Return `Scorer.open_vocabulary` of `model`, without loading its scorer."""
        return self.open_vocabulary

    def is_cosine(self, model: Model) -> bool:
        """Whether the model's score is the cosine of two results of `Scorer.get_vector`."""
        return False

    def is_outdated(self, model: Model) -> bool:
        """Whether a rebuild would add tables that the release which built `model` did not store."""
        return False

    def list_parts(self, model: Model) -> Sequence[str]:
        """Return the names of the models whose scores the pair SQL reads from `_parts(model_id, score)`."""
        return ()

    def render_contexts_sql(self, models: Sequence[Model]) -> str | None:
        """Return SQL that maps `_asked(model_id, i, k)` to `context, weight`, or None without contexts."""
        return None

    def render_shared_contexts_sql(self, models: Sequence[Model]) -> str | None:
        """Return SQL that maps `_pair(model_id, a, b, i, j)` to `context, contribution`, or None."""
        return None

    def explain_pair(self, reader: ModelReader, a: str, b: str, k: int) -> pa.Table:
        """Return the evidence for the score of the normalised vocabulary words `a` and `b`."""
        return reader.fetch_table(
            "from shared_contexts(?, ?, k := ?, model := ?)", [a, b, k, reader.model.name]
        )

    def summarize_pairs(self, reader: ModelReader, pairs: Sequence[WordPair]) -> list[str]:
        """Return a short reason for each of `pairs`, such as "contexts: 獣, 鼠", or "" if there is none."""
        return [""] * len(pairs)

    def load_cosine_vectors(self, reader: ModelReader) -> CosineVectors | None:
        """Return vectors whose cosines are the model's scores, or None if its score is not a cosine."""
        return None


@dataclass(frozen=True, kw_only=True)
class Measure(ABC):
    """The declaration of a similarity measure. `formula` and `citation` are text for the `measures` view."""

    name: str
    formula: str = ""
    citation: str = ""
    # The score of two words with nothing in common. Such words are never neighbours.
    floor: float = 0.0

    family: ClassVar[Family]
    # Whether scores depend on the source's co-occurrence counts. The pseudo-word test holds some out.
    reads_counts: ClassVar[bool] = False
    # Whether a build fails under the default settings. The selection "all" omits such a measure.
    has_required_parameters: ClassVar[bool] = False

    @property
    @abstractmethod
    def kinds(self) -> Sequence[str]:
        """The kinds of source that the measure accepts."""

    @abstractmethod
    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        """Return the parameters that the measure accepts on a source of the kind `kind`."""

    @abstractmethod
    def build_model(self, context: BuildContext, settings: Settings) -> BuildResult:
        """Build a model of `context.source`. `settings` has a value for each of `list_parameters`."""
