"""The confidence of candidate pairs."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from simstore.apps.synonyms.candidates import CONTRASTIVE_CHARACTERS, Candidate, list_numerals
from simstore.apps.synonyms.contexts import TermContexts
from simstore.apps.synonyms.term_index import TermIndex

# log-odds = rule.prior + _CONTEXT_WEIGHT * reliability * (similarity - _NEUTRAL_SIMILARITY)
_CONTEXT_WEIGHT = 6.0
_NEUTRAL_SIMILARITY = 0.15
_HALF_RELIABILITY_COUNT = 4  # The reliability is 0.5 if the rarer term has this many mentions.
_SIMILARITY_RANGE = (-0.5, 1.0)


class ScoredPair(NamedTuple):
    candidate: Candidate
    confidence: float
    similarity: float
    term_ids: tuple[int, int]  # In the `TermContexts`.
    frequencies: tuple[int, int]


def score_candidates(
    index: TermIndex, candidates: Iterable[Candidate]
) -> tuple[list[ScoredPair], TermContexts]:
    """Score each distinct pair whose terms both occur, by its strongest rule. Also return their contexts."""
    candidates = _select_strongest(candidates)
    id_by_term: dict[str, int] = {}
    term_ids = np.array(
        [id_by_term.setdefault(term, len(id_by_term)) for candidate in candidates for term in candidate[:2]],
        np.int64,
    ).reshape(-1, 2)
    contexts = TermContexts(index, list(id_by_term))
    fits = contexts.compute_similarities(*term_ids.T).clip(*_SIMILARITY_RANGE)
    similarities = np.where(
        [candidate.rule.is_mutual for candidate in candidates], fits.mean(axis=0), fits[0]
    )
    sample_sizes = contexts.sample_sizes[term_ids].min(axis=1)
    reliabilities = sample_sizes / (sample_sizes + _HALF_RELIABILITY_COUNT)
    priors = np.array([candidate.rule.prior for candidate in candidates])
    confidences = expit(
        priors + _CONTEXT_WEIGHT * reliabilities * (similarities - _NEUTRAL_SIMILARITY)
    ).round(3)
    columns = (confidences, similarities, *term_ids.T, *contexts.frequencies[term_ids].T)
    pairs = [
        ScoredPair(candidate, confidence, similarity, (first_id, second_id), (first_count, second_count))
        for candidate, confidence, similarity, first_id, second_id, first_count, second_count in zip(
            candidates, *(column.tolist() for column in columns), strict=True
        )
        # A rule gains nothing if the statement of a pair is the only use of both terms.
        if first_count
        and second_count
        and (candidate.statement_index is None or first_count + second_count > 2)
    ]
    return pairs, contexts


def _select_strongest(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return the candidate with the highest prior for each unordered pair that is not one of siblings."""
    best_candidates: dict[frozenset[str], Candidate] = {}
    for candidate in candidates:
        key = frozenset(candidate[:2])
        other = best_candidates.get(key)
        if (other is None or candidate.rule.prior > other.rule.prior) and not _are_siblings(candidate):
            best_candidates[key] = candidate
    return list(best_candidates.values())


def _are_siblings(candidate: Candidate) -> bool:
    """Return whether the terms differ by a number, or by one character such as 上 for 下."""
    term_numerals, alternative_numerals = map(list_numerals, candidate[:2])
    if term_numerals and alternative_numerals and term_numerals != alternative_numerals:
        return True
    differing_characters = set(candidate.term) ^ set(candidate.alternative)
    return len(differing_characters) == 2 and differing_characters <= CONTRASTIVE_CHARACTERS
