"""Discovery of compounds and collocations: frequent noun phrases whose parts are strongly associated."""

from typing import NamedTuple

import numpy as np

from simstore.text.normalization import fold_text
from simstore.text.noun_phrases import PhraseSlot, get_phrase_slots
from simstore.text.token_array import TokenArray, join_surfaces
from simstore.text.tokens import TokenRole
from simstore.types import BoolArray, FloatArray, IntArray

_MAX_TOKEN_COUNT = 5
_MIN_COUNT = 3
# The minimum score falls with the frequency, because a compound of common words (京都大学) scores low.
_THRESHOLD_LOG_COUNTS, _THRESHOLD_SCORES = np.log([_MIN_COUNT, 100]), (0.4, 0.2)
# A phrase must be a whole noun phrase in this share of its occurrences, or this many times. That excludes
# fragments such as 重要文化.
_MIN_STANDALONE_SHARE, _SUFFICIENT_STANDALONE_COUNT = 0.2, 20


class Phrase(NamedTuple):
    word: str  # Normalized, as a lexicon entry.
    frequency: int  # Including the occurrences inside longer phrases.
    score: float  # The normalized PMI (-1 to 1) of its two halves, at the split where that is lowest.


class _Ngrams(NamedTuple):
    """The occurrences of the frequent n-grams of one length. Each array has shape (occurrence_count,)."""

    starts: IntArray  # Ascending token indices.
    ids: IntArray  # Equal for occurrences of the same n-gram.
    counts: IntArray  # The frequency of the n-gram.

    def get_counts(self, starts: IntArray) -> IntArray:
        return self.counts[np.searchsorted(self.starts, starts)]


def discover_phrases(tokens: TokenArray) -> list[Phrase]:
    """Return the phrases of two or more tokens, most frequent first."""
    slots = get_phrase_slots(tokens)[tokens.ids]
    # A Japanese noun after a number is a counter: the 世紀 of 15世紀後半.
    slots[1:][tokens.has_role(TokenRole.NUMBER)[tokens.ids[:-1]]] = 0
    is_joined = (slots[:-1] > 0) & (slots[1:] > 0)  # Element i is for tokens i and i + 1.
    if tokens.is_japanese:
        is_separate = tokens.has_role(TokenRole.AFTER_SPACE) & ~tokens.has_role(TokenRole.ALPHANUMERIC)
        is_joined &= ~is_separate[tokens.ids[1:]]
    id_by_spelling: dict[str, int] = {}
    spelling_ids = np.array(
        [id_by_spelling.setdefault(term.surface.lower(), len(id_by_spelling)) for term in tokens.terms]
    )
    starts: IntArray = np.flatnonzero(slots)
    levels = [_select_frequent(starts, spelling_ids[tokens.ids[starts]])]
    phrases: dict[str, Phrase] = {}
    for length in range(2, _MAX_TOKEN_COUNT + 1):
        mask = is_joined[levels[-1].starts + length - 2]
        starts = levels[-1].starts[mask]
        keys = levels[-1].ids[mask] * len(id_by_spelling) + spelling_ids[tokens.ids[starts + length - 1]]
        levels.append(_select_frequent(starts, keys))
        starts = _find_standalone_starts(levels[-1], length, slots, is_joined)
        counts, scores = levels[-1].get_counts(starts), _score_ngrams(levels, starts, len(tokens.ids))
        min_scores = np.interp(np.log(counts), _THRESHOLD_LOG_COUNTS, _THRESHOLD_SCORES)
        for index in np.flatnonzero(scores >= min_scores):
            *leading_terms, last_term = tokens.get_terms(starts[index], starts[index] + length)
            word = fold_text(join_surfaces([*leading_terms, last_term._replace(surface=last_term.word)]))
            phrase = Phrase(word, int(counts[index]), float(scores[index]))
            if other := phrases.get(word):  # The singular and the plural are counted separately.
                phrase = Phrase(word, phrase.frequency + other.frequency, max(phrase.score, other.score))
            phrases[word] = phrase
    return sorted(phrases.values(), key=lambda phrase: (-phrase.frequency, phrase.word))


def _select_frequent(starts: IntArray, keys: IntArray) -> _Ngrams:
    _, ids, counts = np.unique(keys, return_inverse=True, return_counts=True)
    mask = (counts >= _MIN_COUNT)[ids]
    return _Ngrams(starts[mask], ids[mask], counts.astype(np.int32)[ids[mask]])


def _find_standalone_starts(ngrams: _Ngrams, length: int, slots: IntArray, is_joined: BoolArray) -> IntArray:
    """Return one start index for each n-gram that is a whole noun phrase often enough."""
    starts, lasts = ngrams.starts, ngrams.starts + length - 1
    mask = (slots[starts] & PhraseSlot.FIRST > 0) & (slots[lasts] & PhraseSlot.LAST > 0)
    mask &= ~is_joined[starts - 1] | (slots[starts - 1] == PhraseSlot.INNER)
    mask &= ~is_joined[lasts] | (slots[lasts + 1] == PhraseSlot.INNER)
    _, first_indices, counts = np.unique(ngrams.ids[mask], return_index=True, return_counts=True)
    total_counts = ngrams.counts[mask][first_indices]
    min_counts = np.clip(_MIN_STANDALONE_SHARE * total_counts, _MIN_COUNT, _SUFFICIENT_STANDALONE_COUNT)
    return np.asarray(starts[mask][first_indices][counts >= min_counts])


def _score_ngrams(levels: list[_Ngrams], starts: IntArray, token_count: int) -> FloatArray:
    """Return `Phrase.score` for the n-grams of the last level at `starts`. `levels[i]` has length i + 1."""
    length = len(levels)

    def get_log_probabilities(offset: int, part_length: int) -> FloatArray:
        return np.log(levels[part_length - 1].get_counts(starts + offset) / token_count)

    joint = get_log_probabilities(0, length)
    independent = [
        get_log_probabilities(0, split) + get_log_probabilities(split, length - split)
        for split in range(1, length)
    ]
    return np.asarray((joint - np.max(independent, axis=0)) / -joint)
