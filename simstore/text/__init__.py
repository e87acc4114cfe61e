"""Text processing: Unicode normalization, tokenizers, lexicon matching and dictionary forms."""

from typing import Literal, NamedTuple

TokenizerName = Literal["japanese", "english", "whitespace"]
PosFilter = Literal["noun", "content", "all"]  # Which parts of speech a tokenizer emits as words.


class PhrasePart(NamedTuple):
    word: str
    weight: float  # A phrase's weights sum to 1.
