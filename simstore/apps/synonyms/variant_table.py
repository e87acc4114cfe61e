"""Mined variants as a table of `variant, word`, with which counts and lookups merge spellings."""

from collections.abc import Collection, Iterable, Mapping

from simstore.apps.synonyms.scoring import ScoredPair
from simstore.types import WordPair


def build_variant_table(
    pairs: Iterable[ScoredPair], selected_pairs: Collection[WordPair], verdicts: Mapping[WordPair, bool]
) -> list[WordPair]:
    """Map each rarer spelling to the most frequent spelling that it is paired with, so there is no cycle.

    A merge works in both directions. A pair therefore needs one direction in `selected_pairs`, and is omitted
    if the other is rejected, or is withheld for ambiguity and not accepted.
    """
    words: dict[str, tuple[int, str]] = {}
    for pair in pairs:
        term, alternative = pair.candidate[:2]
        directions = {(term, alternative): True, (alternative, term): pair.candidate.expands_alternative}
        if (
            pair.candidate.rule.kind == "variant"
            and any(direction in selected_pairs for direction in directions)
            and all(verdicts.get(direction, is_allowed) for direction, is_allowed in directions.items())
        ):
            (_, variant), ranked_word = sorted(zip(pair.frequencies, (term, alternative), strict=True))
            words[variant] = max(ranked_word, words.get(variant, ranked_word))
    return sorted((variant, word) for variant, (_, word) in words.items())
