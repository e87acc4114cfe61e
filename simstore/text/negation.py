"""Detect which words of a text are negated."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simstore.text.tokenizer import Tokenizer
from simstore.text.tokens import TokenRole, shift_from_previous

_TRAILING_NEGATION = re.compile("ない|無い|ぬ|ず|まい")  # Negates the preceding content word.
_LEADING_NEGATION = re.compile(r"not|no|never|neither|nor|without|cannot|\w*n't")  # Negates the next one.
_MODAL_STEM = re.compile("しれる|知れる")  # The ない of かもしれない is not a negation.


class PolarWord(NamedTuple):
    word: str
    is_negated: bool


def extract_polar_word_lists(
    tokenizer: Tokenizer, texts: Iterable[str], *, keep_numbers: bool = False
) -> list[list[PolarWord]]:
    """Return the words of `Tokenizer.extract_word_lists` with their polarity, and without the negations.

    Two negations of one word cancel, as in 行かなければならない. A negation with no word to negate in its
    sentence is treated like any other token. `keep_numbers` adds the numbers, whatever the tokenizer's `pos`.
    """
    stream = tokenizer.tokenize_texts(texts)
    terms = stream.vocabulary.terms

    def match_words(pattern: re.Pattern[str]) -> np.typing.NDArray[np.bool_]:
        return np.array([bool(pattern.fullmatch(term.word.lower())) for term in terms], bool)[stream.ids]

    is_trailing = match_words(_TRAILING_NEGATION) & ~shift_from_previous(match_words(_MODAL_STEM))
    is_leading = match_words(_LEADING_NEGATION) & (tokenizer.name != "japanese")
    is_selected = stream.has_role(TokenRole.SELECTED)
    is_content = is_selected & ~is_trailing & ~is_leading
    # An anchor is a content word or a sentence end. The last token is always an anchor.
    anchors = np.flatnonzero(is_content | stream.has_role(TokenRole.SENTENCE_END))
    negations = np.flatnonzero(is_trailing | is_leading)
    targets = anchors[np.searchsorted(anchors, negations) - is_trailing[negations]]
    is_selected[negations[is_content[targets]]] = False
    if keep_numbers:
        is_selected |= stream.has_role(TokenRole.NUMBER) & ~stream.has_role(TokenRole.STOPWORD)
    is_negated = np.bincount(targets, minlength=len(is_selected)) % 2 == 1
    words = [
        PolarWord(terms[term_id].word, polarity)
        for term_id, polarity in zip(
            stream.ids[is_selected].tolist(), is_negated[is_selected].tolist(), strict=True
        )
    ]
    text_stops = np.cumsum(is_selected)[stream.has_role(TokenRole.TEXT_END)].tolist()
    return [words[start:stop] for start, stop in pairwise([0, *text_stops])]
