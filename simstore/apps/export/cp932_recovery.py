"""Recovery of the words that a spreadsheet corrupted by saving them in cp932.

cp932 replaces a character that it cannot encode with a question mark, or with the letter without its accent.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import product

from simstore.text.normalization import normalize_word
from simstore.types import WordPair


def index_corrupted_spellings(words: Collection[str]) -> dict[str, set[str]]:
    """Map each corrupted spelling to the `words` that could have produced it."""
    originals_by_spelling = defaultdict(set)
    for word in words:
        if (saved_word := _round_trip_cp932(word)) != word:
            unaccented_word = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
            for spelling in (saved_word, _round_trip_cp932(unicodedata.normalize("NFC", unaccented_word))):
                originals_by_spelling[_collapse_question_marks(normalize_word(spelling))].add(word)
    return originals_by_spelling


def find_original_pairs(
    pair: WordPair,
    exported_pairs: Collection[WordPair],
    vocabulary: Collection[str],
    originals_by_spelling: Mapping[str, set[str]],
) -> list[WordPair]:
    """Return the pairs that could have been saved as `pair`. Matches in `exported_pairs` take precedence.

    Without such a match, a word is taken literally unless it has a question mark and is out of `vocabulary`.
    """
    alternatives = [{word, *originals_by_spelling.get(_collapse_question_marks(word), ())} for word in pair]
    if matches := [(a, b) for a, b in product(*alternatives) if (a, b) in exported_pairs]:
        return matches
    first_words, second_words = (
        {word} if word in vocabulary or "?" not in word else word_alternatives - {word}
        for word, word_alternatives in zip(pair, alternatives, strict=True)
    )
    return list(product(first_words, second_words))


def _round_trip_cp932(word: str) -> str:
    return word.encode("cp932", "replace").decode("cp932")


def _collapse_question_marks(word: str) -> str:
    """Replace each run with one mark, because Excel writes two for a non-BMP character such as 𠮟."""
    return re.sub(r"\?+", "?", word)
