"""The format-independent representation of a wordnet."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

# WordNet's synset type to part of speech. `s` is an adjective satellite.
POS_BY_SYNSET_TYPE = {"n": "noun", "v": "verb", "a": "adjective", "s": "adjective", "r": "adverb"}
SYNTACTIC_MARKER_PATTERN = re.compile(r"\((a|p|ip)\)")  # An adjective's position relative to its noun.


class SynsetMember(NamedTuple):
    word: str  # As written, with underscores replaced by spaces.
    sense_number: int  # The synset's 1-based rank among the word's senses in one part of speech.
    frequency: int  # Occurrences in a sense-tagged corpus.


@dataclass(slots=True)
class Synset:
    id: str
    pos: str | None
    gloss: str = ""  # The definition, without example sentences.
    language: str | None = None
    members: list[SynsetMember] = field(default_factory=list)
    # (WN-LMF relation name, target synset id). A link between two senses is stored between their synsets.
    links: list[tuple[str, str]] = field(default_factory=list)
    # The id of another lexicon's synset that has the same interlingual index (ILI), and represents both.
    equivalent_id: str | None = None


def parse_lemma(text: str, pos: str | None) -> str:
    """Replace underscores with spaces, and remove an adjective's syntactic marker, as in `galore(ip)`."""
    if pos == "adjective":
        text = SYNTACTIC_MARKER_PATTERN.sub("", text)
    return text.replace("_", " ").strip()


def remove_suru_separator(word: str) -> str:
    """Convert Japanese WordNet's spelling 発泡+する to 発泡する. Any other word is returned unchanged."""
    return f"{word[:-3]}する" if word.endswith("+する") and word[-4:-3] not in ("", "+") else word
