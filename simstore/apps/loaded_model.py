"""`LoadedModel`: a model in memory, with the method names of gensim's `KeyedVectors`."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import cached_property

import numpy as np

from simstore.errors import SimstoreError, UnknownWordError, format_command, format_option
from simstore.measures import registry
from simstore.measures.context import load_scorer
from simstore.measures.text_scorer import TextScorer
from simstore.parallel import WorkerPool
from simstore.query.analogy import WeightedWord, rank_analogy
from simstore.query.memory_index import MemoryVocabulary, NeighborLists
from simstore.query.validation import check_positive
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.text.resolution import resolve_texts
from simstore.types import FloatArray

type Terms = str | Iterable[str | tuple[str, float]] | None  # Words, each optionally with a weight.

_EXAMPLE_COUNT = 5


class LoadedModel(Model):
    """A snapshot of a model. It has the attributes of the model's record, and never reopens the store.

    A word that is not stored as typed is resolved as in `Store.neighbors`, but without a warning.
    """

    def __init__(self, database: Database, name: str | None = None) -> None:
        with database.open_connection():
            record, self._scorer = load_scorer(database, name)
            self._vocabulary = MemoryVocabulary.from_model(database, record, self._scorer)
            self._lists = NeighborLists.from_model(database, record, len(self._scorer.words))
        super().__init__(**vars(record))
        self._text_scorer = TextScorer(self._scorer, self._vocabulary)
        self._workers = WorkerPool.from_options()

    def __repr__(self) -> str:
        return f"<LoadedModel {self.name!r}: {self.measure}, {len(self):,} words>"

    def __eq__(self, other: object) -> bool:
        """Compare the records, so that `store.model(name) in store.models()`."""
        names = (field.name for field in fields(Model))
        return isinstance(other, Model) and all(getattr(self, name) == getattr(other, name) for name in names)

    def __len__(self) -> int:
        return len(self._vocabulary.word_ids)

    def __iter__(self) -> Iterator[str]:
        return iter(self._vocabulary.word_ids)

    def __contains__(self, word: object) -> bool:
        """Return whether the stored or the normalised spelling of `word` is in the vocabulary."""
        if not isinstance(word, str):
            return False
        if word in self._vocabulary.word_ids:
            return True
        resolution = resolve_texts(self._vocabulary, [word], exact=True).get(word)
        return resolution is not None and resolution.word in self._vocabulary.word_ids

    def __getitem__(self, word: str) -> FloatArray:
        return self.get_vector(word)

    @cached_property
    def words(self) -> list[str]:
        """The vocabulary, in code-point order."""
        return list(self)

    def similarity(self, a: str, b: str) -> float:
        """Return the score of `b` as a neighbour of `a`. Raises `UnknownWordError` for an unresolved word."""
        a, b, word_ids = self._resolve_word(a), self._resolve_word(b), self._vocabulary.word_ids
        if a in word_ids and b in word_ids:
            scores = self._scorer.score_ids(np.array([word_ids[a]]), np.array([word_ids[b]]), self._workers)
        else:
            scores = self._text_scorer.score_words([a], [b], self._workers)
        if math.isnan(score := float(scores[0])):
            raise UnknownWordError(f"{self.name} has no score for {a!r} and {b!r}.")
        return score

    def most_similar(
        self, positive: Terms = None, negative: Terms = None, topn: int = 10
    ) -> list[tuple[str, float]]:
        """Return the `topn` best (word, score), other than the query words.

        Args:
            positive: A word, or the words to add. An item may be (word, weight).
            negative: The words to subtract.
            topn: The number of words. Beyond the stored lists, and for an analogy, every word is scored.
        """
        check_positive("topn", topn)
        if negative is None and isinstance(positive, str) and positive in self._vocabulary.word_ids:
            return self._find_neighbors(self._vocabulary.word_ids[positive], topn)
        terms = [*self._resolve_terms(positive, 1), *self._resolve_terms(negative, -1)]
        if not terms:
            raise SimstoreError(
                f"Expected a word in {format_option('positive')} or {format_option('negative')}."
            )
        if len(terms) == 1 and terms[0].weight > 0 and terms[0].word in self._vocabulary.word_ids:
            return self._find_neighbors(self._vocabulary.word_ids[terms[0].word], topn)
        return rank_analogy(self._text_scorer, self, terms, topn, self._workers)

    def get_vector(self, word: str, norm: bool = False) -> FloatArray:
        """Return a copy of the word's embedding, or of its weights in all contexts. `norm` scales it to 1."""
        word_id = self._vocabulary.word_ids.get(self._resolve_word(word))
        if word_id is None:
            raise UnknownWordError(f"{self.name} has no stored vector for {word!r}. Use one of its `words`.")
        if (vector := self._scorer.get_vector(word_id)) is None:
            raise SimstoreError(
                f"{self.name} has no vectors, because its measure is {self.measure}. Approximate some with "
                f"{format_command('export', self.name, format='word2vec')}."
            )
        return vector / (np.linalg.norm(vector) or 1) if norm else vector

    def _repr_html_(self) -> str:
        from simstore.apps.notebook.views import render_model

        word_ids = np.flatnonzero(self._lists.stops > self._lists.starts)
        step = len(word_ids) // _EXAMPLE_COUNT + 1
        examples = {
            self._vocabulary.all_words[word_id]: [
                word for word, _ in self._find_neighbors(word_id, min(self.top, _EXAMPLE_COUNT))
            ]
            for word_id in word_ids[step // 2 :: step].tolist()
        }
        return render_model(self, len(self), examples, self._lists.compute_score_quartiles())

    def _find_neighbors(self, word_id: int, k: int) -> list[tuple[str, float]]:
        lists, words = self._lists, self._vocabulary.all_words
        start, stop = lists.starts.item(word_id), lists.stops.item(word_id)
        if start and (k <= self.top or stop - start < self.top):  # A short list has every neighbour.
            span = slice(start, min(stop, start + k))
            ids, scores = lists.neighbor_ids[span], lists.scores[span]
        elif registry.get_family(self.family).list_parts(self):  # Its search would read the store.
            return rank_analogy(self._scorer, self, [WeightedWord(words[word_id], 1)], k, self._workers)
        else:
            neighbors = self._scorer.find_top_k(np.array([word_id]), min(k, len(self)), self._workers)
            ids, scores = neighbors.ids[neighbors.ids >= 0], neighbors.scores[neighbors.ids >= 0]
        return list(zip(map(words.__getitem__, ids.tolist()), scores.tolist(), strict=True))

    def _resolve_word(self, word: object) -> str:
        if isinstance(word, str):
            if word in self._vocabulary.word_ids:
                return word
            if (resolution := resolve_texts(self._vocabulary, [word]).get(word)) and resolution.word:
                return resolution.word
        raise UnknownWordError(f"Unknown word {word!r}: it is not in the vocabulary of {self.name}.")

    def _resolve_terms(self, terms: Terms, default_weight: float) -> list[WeightedWord]:
        """An explicit weight replaces `default_weight`, sign included, as in gensim."""
        items = [] if terms is None else [terms] if isinstance(terms, str) else terms
        pairs = (item if isinstance(item, tuple) else (item, default_weight) for item in items)
        return [WeightedWord(self._resolve_word(word), weight) for word, weight in pairs]
