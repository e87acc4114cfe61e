"""The directions in which a pair expands."""

from collections import defaultdict
from collections.abc import Sequence

from simstore.apps.synonyms.scoring import ScoredPair

_MIN_PLAUSIBLE_CONFIDENCE = 0.6
_MIN_COMPETING_SHARE = (
    0.2  # A term with less than this share of another's frequency does not compete with it.
)


def restrict_ambiguous_pairs(pairs: Sequence[ScoredPair]) -> list[ScoredPair]:
    """Return `pairs`, in which an alternative that stands for unrelated terms does not expand.

    A thesaurus states its own directions, so its pairs are unchanged.
    """
    plausible_pairs = [pair for pair in pairs if pair.confidence >= _MIN_PLAUSIBLE_CONFIDENCE]
    linked_terms = {frozenset(pair.candidate[:2]) for pair in plausible_pairs}
    meanings: defaultdict[str, dict[str, int]] = defaultdict(
        dict
    )  # The frequency of each term, by alternative.
    for pair in plausible_pairs:
        if pair.candidate.rule.kind != "dictionary":
            meanings[pair.candidate.alternative][pair.candidate.term] = pair.frequencies[0]

    def is_ambiguous(pair: ScoredPair) -> bool:
        term = pair.candidate.term
        return pair.candidate.rule.kind != "dictionary" and any(
            frequency >= _MIN_COMPETING_SHARE * pair.frequencies[0]
            and other not in term
            and term not in other
            and frozenset((term, other)) not in linked_terms
            for other, frequency in meanings[pair.candidate.alternative].items()
        )

    return [
        pair._replace(candidate=pair.candidate._replace(expands_alternative=False))
        if is_ambiguous(pair)
        else pair
        for pair in pairs
    ]
