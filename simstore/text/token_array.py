"""A whole corpus as one array of term ids, for analyses that need more than one pass over its tokens."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from simstore.text.tokens import TEXT_END_TERM, Term, TokenRole, TokenStream
from simstore.types import BoolArray, Int32Array

_OPENING_MARKS = frozenset("([")


class TokenBatch(NamedTuple):
    """A `TokenStream` without its vocabulary's unused terms, which a worker can return."""

    terms: list[tuple[Any, ...]]  # `Term`s as plain tuples, which pickle several times faster.
    ids: Int32Array  # Indices into `terms`.

    @classmethod
    def from_stream(cls, stream: TokenStream) -> Self:
        is_used = np.bincount(stream.ids) > 0
        terms = [stream.vocabulary.terms[term_id][:] for term_id in np.flatnonzero(is_used).tolist()]
        return cls(terms, (np.cumsum(is_used, dtype=np.int32) - 1)[stream.ids])


@dataclass(frozen=True)
class TokenArray:
    """The tokens of a corpus. The first and the last token are `TEXT_END_TERM`, whose id is 0."""

    terms: list[Term]
    ids: Int32Array  # Shape (token_count,): indices into `terms`.
    is_japanese: bool

    @classmethod
    def from_batches(cls, batches: Iterable[TokenBatch], is_japanese: bool) -> Self:
        id_by_term = {TEXT_END_TERM[:]: 0}
        parts = [np.zeros(1, np.int32)]
        for batch in batches:
            term_ids = [id_by_term.setdefault(term, len(id_by_term)) for term in batch.terms]
            parts.append(np.array(term_ids, np.int32)[batch.ids])
        return cls(list(map(Term._make, id_by_term)), np.concatenate(parts), is_japanese)

    def has_role(self, roles: int) -> BoolArray:
        """Return a mask of the terms that have any flag in `roles`. Shape (term_count,)."""
        return (self._term_roles & roles).astype(np.bool_)

    def get_terms(self, start: int, stop: int) -> list[Term]:
        """Return the terms of the tokens `start:stop`."""
        return [self.terms[term_id] for term_id in self.ids[start:stop].tolist()]

    @cached_property
    def _term_roles(self) -> Int32Array:
        return np.array([term.roles for term in self.terms], np.int32)


def join_surfaces(terms: Iterable[Term]) -> str:
    """Return the text of consecutive tokens. English spacing around punctuation is approximate."""
    text = ""
    for term in terms:
        follows_latin_word = text[-1:].isascii() and text[-1:].isalnum()
        has_space = term.roles & TokenRole.AFTER_SPACE or (
            term.surface in _OPENING_MARKS and follows_latin_word
        )
        text += f" {term.surface}" if has_space and text and text[-1] not in _OPENING_MARKS else term.surface
    return text
