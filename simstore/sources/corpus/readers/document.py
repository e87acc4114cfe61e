"""The output of every parser: tokens, and the dependency links between them."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from simstore.io.skipped import SkipCounter
from simstore.text.tokens import TEXT_END_TERM, Term, TokenRole


class Link(NamedTuple):
    """A labelled edge between two tokens or two chunks, by their indices in a `ParsedDocument`."""

    dependent: int
    head: int
    label: str


@dataclass
class ParsedDocument:
    """One parsed block. `links` join chunks (bunsetsu) if there are any, and tokens otherwise."""

    tokens: list[Term] = field(default_factory=list)
    chunk_starts: list[int] = field(default_factory=list)  # The index of each chunk's first token.
    links: list[Link] = field(default_factory=list)
    # Links from a noun to its predicate, labelled with the case marker. None if the format marks none.
    argument_links: list[Link] | None = None
    row_counts: SkipCounter = field(default_factory=SkipCounter)  # A row is a non-blank line.
    _pending_heads: list[tuple[int, str]] = field(default_factory=list)  # Of the open sentence's chunks.

    def add_morpheme(self, term: Term) -> None:
        # Analyzers drop spaces but never split a run of letters, so two adjacent runs had a space between.
        starts_with_letter = term.roles & TokenRole.ALPHANUMERIC and term.word[0].isalpha()
        if starts_with_letter and self.tokens and re.match("[a-z]", self.tokens[-1].word[-1:]):
            term = term._replace(roles=term.roles | TokenRole.AFTER_SPACE)
        self.tokens.append(term)

    def start_chunk(self, head: int, label: str) -> None:
        """Start a chunk at the next token. `head` indexes the sentence's chunks; out of range means root."""
        self.chunk_starts.append(len(self.tokens))
        self._pending_heads.append((head, label.lower()))

    def end_paragraph(self) -> None:
        """Add the links of the pending chunks, and append the end-of-paragraph token."""
        first_chunk = len(self.chunk_starts) - len(self._pending_heads)
        self.links += [
            Link(first_chunk + index, first_chunk + head, label)
            for index, (head, label) in enumerate(self._pending_heads)
            if 0 <= head < len(self._pending_heads)
        ]
        self._pending_heads.clear()
        self.tokens.append(TEXT_END_TERM)
