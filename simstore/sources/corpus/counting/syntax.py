"""Find dependencies, predicate arguments and compounds, from a parse or else from part-of-speech patterns.

A token index is a position in the `TokenStream`, in which some of the parser's tokens may have been merged.
A chunk is a Japanese bunsetsu. Chunk ids start at 1; a token before the first chunk has the id 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simstore.sources.corpus.counting.token_arrays import EncodedStrings, TokenizedText, encode_strings
from simstore.sources.corpus.readers.document import Link, ParsedDocument
from simstore.text.tokens import TokenRole, TokenStream, shift_from_next, shift_from_previous
from simstore.types import BoolArray, IntArray

_NOMINAL_ROLES = TokenRole.NOUN | TokenRole.PRONOUN
_CONTENT_ROLES = (
    _NOMINAL_ROLES | TokenRole.VERB | TokenRole.ADJECTIVE | TokenRole.ADJECTIVAL_NOUN | TokenRole.NUMBER
)
_POINTER_JUMPING_ROUNDS = 8  # Each round doubles the depth of `compound` links that is resolved.


class LinkArrays(NamedTuple):
    """Labelled links as parallel arrays, each of shape (link_count,)."""

    dependents: IntArray
    heads: IntArray
    labels: NDArray[np.object_]  # Strings.

    def filter_links(self, mask: BoolArray) -> LinkArrays:
        return LinkArrays(self.dependents[mask], self.heads[mask], self.labels[mask])


def find_dependencies(text: TokenizedText) -> LinkArrays:
    """Return the dependency links by token index. A link between chunks joins their content words."""
    document = text.document or ParsedDocument()
    if not document.chunk_starts:
        return _resolve_token_links(text.stream, document.links)
    content_tokens = _find_content_tokens(text.stream, _compute_chunk_ids(text.stream, document))
    return _resolve_chunk_links(document.links, content_tokens)


def find_arguments(text: TokenizedText) -> LinkArrays:
    """Return links from nouns to their predicates by token index, labelled with the case marker."""
    stream, document = text.stream, text.document or ParsedDocument()
    if document.argument_links is not None:
        return _resolve_token_links(stream, document.argument_links)
    if not document.chunk_starts:
        return _infer_arguments(stream)
    chunk_ids = _compute_chunk_ids(stream, document)
    content_tokens = _find_content_tokens(stream, chunk_ids)
    particle_by_chunk = _find_last_per_chunk(
        stream.has_role(TokenRole.CASE_PARTICLE), chunk_ids, len(content_tokens)
    )
    nouns, heads, _ = _resolve_chunk_links(document.links, content_tokens)
    particles = particle_by_chunk[chunk_ids[nouns]]
    is_predicate = _is_verb(stream) | stream.has_role(TokenRole.ADJECTIVE | TokenRole.ADJECTIVAL_NOUN)
    mask = (particles > nouns) & is_predicate[heads]
    return LinkArrays(nouns[mask], heads[mask], _get_words(stream, particles[mask]))


def encode_predicates(text: TokenizedText, token_indices: IntArray) -> EncodedStrings:
    """Return the words at `token_indices`, with する appended to each noun that precedes a light verb."""
    stream = text.stream
    keys = 2 * stream.ids[token_indices] + _is_verbal_noun(stream)[token_indices]
    unique_keys, key_indices = np.unique(keys, return_inverse=True)
    terms = stream.vocabulary.terms
    words, ids = encode_strings([terms[key // 2].word + "する" * (key % 2) for key in unique_keys.tolist()])
    return EncodedStrings(words, ids[key_indices])


def compute_compound_ids(text: TokenizedText) -> IntArray:
    """Return an id for each token, shared only by the nouns of one compound. Shape (token_count,)."""
    stream, document = text.stream, text.document
    is_noun = stream.has_role(TokenRole.NOUN)
    compound_ids = np.arange(len(is_noun))
    if text.is_japanese or document is None:
        is_component = stream.has_role(TokenRole.NOUN | TokenRole.DERIVATIONAL_SUFFIX)
        is_continuation = (
            is_component & shift_from_previous(is_component) & ~stream.has_role(TokenRole.AFTER_SPACE)
        )
        if document and document.chunk_starts:
            is_continuation[1:] &= np.diff(_compute_chunk_ids(stream, document)) == 0
        return np.where(is_noun, np.cumsum(~is_continuation), -1 - compound_ids)
    modifiers, heads, labels = _resolve_token_links(stream, document.links)
    mask = (labels == "compound") & is_noun[modifiers] & is_noun[heads]
    compound_ids[modifiers[mask]] = heads[mask]
    for _ in range(_POINTER_JUMPING_ROUNDS):
        compound_ids = compound_ids[compound_ids]
    return compound_ids


def _infer_arguments(stream: TokenStream) -> LinkArrays:
    """Link each noun that precedes a case particle to the next verb of its sentence."""
    nouns = np.flatnonzero(
        stream.has_role(_NOMINAL_ROLES) & shift_from_next(stream.has_role(TokenRole.CASE_PARTICLE))
    )
    is_verb = _is_verb(stream)
    verbs_and_ends = np.flatnonzero(is_verb | stream.has_role(TokenRole.SENTENCE_END))
    heads = verbs_and_ends[np.searchsorted(verbs_and_ends, nouns + 1)]
    mask = is_verb[heads]
    return LinkArrays(nouns[mask], heads[mask], _get_words(stream, nouns[mask] + 1))


def _is_verbal_noun(stream: TokenStream) -> BoolArray:
    return stream.has_role(TokenRole.NOUN) & shift_from_next(stream.has_role(TokenRole.LIGHT_VERB))


def _is_verb(stream: TokenStream) -> BoolArray:
    return stream.has_role(TokenRole.VERB) | _is_verbal_noun(stream)


def _compute_chunk_ids(stream: TokenStream, document: ParsedDocument) -> IntArray:
    return np.searchsorted(document.chunk_starts, stream.original_indices, "right")


def _find_content_tokens(stream: TokenStream, chunk_ids: IntArray) -> IntArray:
    """Return, by chunk id, the last content token before the chunk's particles and auxiliaries, or -1."""
    is_content = stream.has_role(_CONTENT_ROLES | TokenRole.SELECTED) & ~stream.has_role(
        TokenRole.FUNCTION_WORD | TokenRole.AFFIX
    )
    chunk_starts = np.flatnonzero(np.diff(chunk_ids, prepend=-1))
    # The suffix of a chunk starts at its first function word or light verb, or after its first verb.
    is_suffix = stream.has_role(TokenRole.FUNCTION_WORD | TokenRole.LIGHT_VERB) | shift_from_previous(
        stream.has_role(TokenRole.VERB)
    )
    is_suffix[chunk_starts] = False
    suffix_counts = np.cumsum(is_suffix)
    chunk_lengths = np.diff(chunk_starts, append=len(chunk_ids))
    precedes_suffix = suffix_counts == np.repeat(suffix_counts[chunk_starts], chunk_lengths)
    return _find_last_per_chunk(is_content & precedes_suffix, chunk_ids, int(chunk_ids[-1]) + 1)


def _find_last_per_chunk(mask: BoolArray, chunk_ids: IntArray, chunk_count: int) -> IntArray:
    """Return, by chunk id, the index of the last token in `mask`, or -1. Shape (chunk_count,)."""
    last_indices = np.full(chunk_count, -1)
    np.maximum.at(last_indices, chunk_ids[mask], np.flatnonzero(mask))
    return last_indices


def _resolve_chunk_links(links: list[Link], content_tokens: IntArray) -> LinkArrays:
    """Map links between chunks to their content tokens, dropping those of a chunk that has none."""
    dependents, heads, labels = _to_link_arrays(links)
    dependents, heads = content_tokens[dependents + 1], content_tokens[heads + 1]
    mask = (dependents >= 0) & (heads >= 0) & (dependents != heads)
    return LinkArrays(dependents, heads, labels).filter_links(mask)


def _resolve_token_links(stream: TokenStream, links: list[Link]) -> LinkArrays:
    """Map links between the parser's tokens to token indices, dropping those inside one merged token."""
    dependents, heads, labels = _to_link_arrays(links)
    dependents, heads = np.searchsorted(stream.original_indices, [dependents, heads], "right") - 1
    return LinkArrays(dependents, heads, labels).filter_links(dependents != heads)


def _to_link_arrays(links: list[Link]) -> LinkArrays:
    dependents, heads, labels = zip(*links, strict=True) if links else ((), (), ())
    return LinkArrays(np.array(dependents, np.intp), np.array(heads, np.intp), np.array(labels, np.object_))


def _get_words(stream: TokenStream, token_indices: IntArray) -> NDArray[np.object_]:
    terms = stream.vocabulary.terms
    return np.array([terms[term_id].word for term_id in stream.ids[token_indices].tolist()], np.object_)
