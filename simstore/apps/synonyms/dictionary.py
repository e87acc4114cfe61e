"""Pairs from thesauri, among the terms that the corpus uses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby
from operator import attrgetter

from simstore.apps.synonyms.candidates import Candidate, Rule
from simstore.apps.synonyms.term_index import TermIndex
from simstore.sources.thesaurus.synonym_groups import GroupMember
from simstore.text.normalization import fold_text
from simstore.text.tokenizer import Tokenizer
from simstore.text.tokens import TokenRole

_MONOSEMOUS_PRIOR = 1.5
_POLYSEMOUS_PRIOR = 0.0  # The contexts must show that both words have the group's sense.
_MAX_GROUP_SIZE = 50  # A larger node is a category.


def find_dictionary_pairs(
    index: TermIndex, tokenizer: Tokenizer, name: str, members: Sequence[GroupMember]
) -> Iterator[Candidate]:
    """Yield the pairs of the thesaurus `name`. Its terms of several words are added to `index`."""
    members = [member._replace(word=fold_text(member.word)) for member in members]
    sense_counts = Counter(member.word for member in members)
    terms = _add_terms(index, tokenizer, list(sense_counts))
    directions: dict[tuple[str, str], tuple[bool, bool]] = {}
    for _, group_members in groupby(members, attrgetter("node")):
        group = sorted(group_members)
        used_members = [member for member in group if member.word in terms]
        for first, second in combinations(used_members, 2) if len(group) <= _MAX_GROUP_SIZE else ():
            forward, backward = directions.get((first.word, second.word), (False, False))
            directions[first.word, second.word] = (
                forward or (first.expands and second.is_expansion),
                backward or (second.expands and first.is_expansion),
            )
    for (term, alternative), (forward, backward) in directions.items():
        if term != alternative and (forward or backward):
            is_monosemous = sense_counts[term] == sense_counts[alternative] == 1
            prior = _MONOSEMOUS_PRIOR if is_monosemous else _POLYSEMOUS_PRIOR
            yield Candidate(
                term, alternative, Rule("dictionary", f"listed in {name}", prior), None, forward, backward
            )


def _add_terms(index: TermIndex, tokenizer: Tokenizer, terms: Sequence[str]) -> set[str]:
    """Add each of `terms` whose words the corpus has to `index`, and return those."""
    stream = tokenizer.tokenize_texts(terms)
    tokens = (stream.vocabulary.terms[term_id] for term_id in stream.ids.tolist())
    remaining_terms, added_terms, words = iter(terms), set(), []
    for token in tokens:
        if not token.roles & TokenRole.TEXT_END:
            words.append(token.word)
            continue
        if index.add_term(term := next(remaining_terms), words):
            added_terms.add(term)
        words = []
    return added_terms
