"""The pipeline from a corpus's tokens to scored pairs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from simstore.apps.synonyms.abbreviations import find_initialisms, find_japanese_abbreviations
from simstore.apps.synonyms.candidates import Candidate
from simstore.apps.synonyms.contexts import TermContexts
from simstore.apps.synonyms.dictionary import find_dictionary_pairs
from simstore.apps.synonyms.directions import restrict_ambiguous_pairs
from simstore.apps.synonyms.english_variants import find_english_variants
from simstore.apps.synonyms.japanese_variants import analyze_words, find_japanese_variants
from simstore.apps.synonyms.scoring import ScoredPair, score_candidates
from simstore.apps.synonyms.statements import find_stated_pairs
from simstore.apps.synonyms.term_index import TermIndex
from simstore.sources.thesaurus.synonym_groups import GroupMember
from simstore.text.token_array import TokenArray
from simstore.text.tokenizer import Tokenizer

type Thesauri = Mapping[str, Sequence[GroupMember]]  # By source name.


class MiningResult(NamedTuple):
    pairs: list[ScoredPair]  # Of any confidence.
    term_index: TermIndex
    contexts: TermContexts


def mine_pairs(tokens: TokenArray, tokenizer: Tokenizer, thesauri: Thesauri) -> MiningResult:
    """Propose, score and direct the pairs of `tokens`, which `tokenizer` produced."""
    index = TermIndex(tokens)
    pairs, contexts = score_candidates(index, _iter_candidates(index, tokenizer, thesauri))
    return MiningResult(restrict_ambiguous_pairs(pairs), index, contexts)


def _iter_candidates(index: TermIndex, tokenizer: Tokenizer, thesauri: Thesauri) -> Iterator[Candidate]:
    if index.tokens.is_japanese:
        analyses = analyze_words(index)
        yield from find_japanese_variants(index, analyses)
        yield from find_japanese_abbreviations(index, analyses)
    yield from find_english_variants(index)
    yield from find_initialisms(index)
    yield from find_stated_pairs(index)
    for name, members in thesauri.items():
        yield from find_dictionary_pairs(index, tokenizer, name, members)
