"""The evidence for a pair, as one line that a person can check."""

from itertools import takewhile

from simstore.apps.synonyms.contexts import TermContexts
from simstore.apps.synonyms.scoring import ScoredPair
from simstore.text.token_array import TokenArray, join_surfaces
from simstore.text.tokens import Term, TokenRole

_SHARED_WORD_COUNT = 5
_MAX_SIDE_TOKEN_COUNT = 14  # A sentence is cut this many tokens before and after the term.


def describe_pair(tokens: TokenArray, contexts: TermContexts, pair: ScoredPair) -> str:
    """Return the rule, the counts, the shared contexts, any statement, and a sentence for each term."""
    candidate = pair.candidate
    terms = candidate[:2]
    shared_words = contexts.list_shared_words(*pair.term_ids, _SHARED_WORD_COUNT)
    counts = ", ".join(f"{term} {count:,}" for term, count in zip(terms, pair.frequencies, strict=True))
    parts = [
        candidate.rule.reason,
        f"counts: {counts}",
        f"shared contexts: {', '.join(shared_words) or 'none'} (similarity {pair.similarity:z.2f})",
    ]
    if candidate.statement_index is not None:
        parts.append(f"statement: {_quote_sentence(tokens, candidate.statement_index)}")
    for term, term_id in zip(terms, pair.term_ids, strict=True):
        parts.append(f"{term}: {_quote_sentence(tokens, int(contexts.example_indices[term_id]))}")
    return " | ".join(parts)


def _quote_sentence(tokens: TokenArray, index: int) -> str:
    """Return the sentence around the token `index`."""

    def is_inside(term: Term) -> bool:
        return not term.roles & TokenRole.SENTENCE_END

    preceding_terms = tokens.get_terms(max(0, index - _MAX_SIDE_TOKEN_COUNT), index)
    before = [*takewhile(is_inside, reversed(preceding_terms))][::-1]
    after = [*takewhile(is_inside, tokens.get_terms(index, index + _MAX_SIDE_TOKEN_COUNT))]
    prefix, suffix = ("…" if len(side) == _MAX_SIDE_TOKEN_COUNT else "" for side in (before, after))
    return prefix + join_surfaces([*before, *after]) + suffix
