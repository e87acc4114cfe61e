"""A stored gold set, as evaluations and fitted models use it: word resolution and cross-validation folds."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError
from simstore.sources.gold.tables import FetchTable, load_gold_pairs
from simstore.storage.records import Source
from simstore.text.forms import find_dictionary_forms
from simstore.text.resolution import ProbedVocabulary, Resolution, resolve_texts
from simstore.text.variants import list_variant_candidates
from simstore.types import FloatArray, Int32Array, IntArray, WordPair

FOLD_COUNT = 5
_MIN_FIT_PAIR_COUNT = 10


@dataclass(frozen=True)
class GoldSet:
    source: Source
    pairs: list[WordPair]  # In input order; a rated pair may repeat.
    ratings: FloatArray  # Shape (pair_count,). NaN in a word list.

    @classmethod
    def from_source(cls, fetch_table: FetchTable, source: Source) -> Self:
        """Load the gold source `source`. `fetch_table` runs a query, as `Database.fetch_table` does."""
        table = load_gold_pairs(fetch_table, source)
        return cls(source, table_to_pairs(table), table["rating"].to_numpy())

    @classmethod
    def from_rated_source(cls, fetch_table: FetchTable, source: Source) -> Self:
        """Like `from_source`, but raise `SimstoreError` if `source` is a word list."""
        gold_set = cls.from_source(fetch_table, source)
        if not gold_set.is_rated:
            raise SimstoreError(f"Gold set {source.name!r} is a word list. Use a gold set of rated pairs.")
        return gold_set

    @property
    def is_rated(self) -> bool:
        return bool(self.source.settings["format"] == "pairs")

    @property
    def entries(self) -> set[str]:
        """The words and phrases of all pairs."""
        return set(chain.from_iterable(self.pairs))

    @property
    def words(self) -> set[str]:
        """Every word that `resolve_pairs` can return: the entries, their dictionary forms, and variants."""
        words = self.entries.union(*map(find_dictionary_forms, self.entries))
        return words | list_variant_candidates(words)

    def resolve_pairs(self, lookup_ids: Callable[[Sequence[str]], IntArray]) -> list[WordPair]:
        """Return `pairs`, replacing each out-of-vocabulary word with its variant or dictionary form, if any.

        `lookup_ids` returns a negative id for each word that is out of the model's vocabulary.
        """
        return self.replace_words(resolve_texts(ProbedVocabulary(lookup_ids), self.entries))

    def replace_words(self, resolutions: Mapping[str, Resolution]) -> list[WordPair]:
        """Return `pairs`, with each entry that has a resolution in the model's spelling."""
        words = {entry: resolution.word for entry, resolution in resolutions.items()}
        return [(words.get(word1, word1), words.get(word2, word2)) for word1, word2 in self.pairs]

    def count_inflected(self, resolved_pairs: Sequence[WordPair]) -> int:
        """Return the number of distinct entries that were replaced to give `resolved_pairs`."""
        words = zip(chain.from_iterable(self.pairs), chain.from_iterable(resolved_pairs), strict=True)
        return len({word for word, resolved_word in words if word != resolved_word})


def table_to_pairs(table: pa.Table) -> list[WordPair]:
    """Return the first two columns of `table` as pairs."""
    return list(zip(table[0].to_pylist(), table[1].to_pylist(), strict=True))


def unzip_pairs(pairs: Sequence[WordPair]) -> tuple[list[str], list[str]]:
    return [word1 for word1, _ in pairs], [word2 for _, word2 in pairs]


def add_reversed_pairs(pairs: Sequence[WordPair]) -> list[WordPair]:
    """Return `pairs`, followed by the reverse of each in the same order."""
    return [*pairs, *((word2, word1) for word1, word2 in pairs)]


def assign_folds(pairs: Iterable[WordPair], seed: int) -> Int32Array:
    """Return each pair's fold, in `range(FOLD_COUNT)`.

    The fold is a hash of `seed` and the unordered pair, so duplicates of a pair, and all models that are
    fitted on it, use the same fold.
    """
    digests = (hashlib.blake2b("\0".join([str(seed), *sorted(pair)]).encode()).digest() for pair in pairs)
    return np.array([int.from_bytes(digest) % FOLD_COUNT for digest in digests], np.int32)


def check_fit_size(gold: GoldSet, pairs: Sequence[WordPair], ratings: FloatArray, seed: int) -> None:
    """Raise `SimstoreError` unless `pairs`, the in-vocabulary pairs of `gold`, can be cross-validated."""
    if len(pairs) < _MIN_FIT_PAIR_COUNT or len(set(assign_folds(pairs, seed))) < 2 or np.ptp(ratings) == 0:
        raise SimstoreError(
            f"{len(pairs)} of the {len(gold.pairs)} pairs of {gold.source.name!r} are in the vocabulary, and "
            f"a fit needs {_MIN_FIT_PAIR_COUNT} distinct pairs whose ratings are not all equal. Rate more "
            "pairs, or use other models."
        )


def build_held_out_table(pairs: Sequence[WordPair], scores: FloatArray, seed: int) -> pa.Table:
    """Return the rows of `_held_out`: one for each fold and distinct ordered pair.

    `scores` has shape (FOLD_COUNT, len(pairs)); row f comes from the fit that excludes fold f. NaN is null.
    """
    distinct_indices = list({pair: index for index, pair in enumerate(pairs)}.values())
    pairs, scores = [pairs[index] for index in distinct_indices], scores[:, distinct_indices].ravel()
    first_words, second_words = unzip_pairs(pairs)
    folds = np.repeat(np.arange(FOLD_COUNT), len(pairs))
    return pa.table(
        {
            "word1": pa.array(first_words * FOLD_COUNT, pa.string()),
            "word2": pa.array(second_words * FOLD_COUNT, pa.string()),
            "fold": folds,
            "is_held_out": folds == np.tile(assign_folds(pairs, seed), FOLD_COUNT),
            "score": pa.array(scores, mask=np.isnan(scores)),
        }
    )


def index_scores_by_pair(rows: pa.Table) -> dict[WordPair, float]:
    """Map each pair in `rows` (`word1, word2, ..., score`, as in `_held_out`) to its score; null is NaN."""
    return dict(zip(table_to_pairs(rows), rows["score"].to_numpy().tolist(), strict=True))
