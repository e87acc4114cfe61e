"""Word-list arguments: loading one, and filtering it to the words that a model can score."""

from collections.abc import Sequence

from simstore.io.options import ReadOptions
from simstore.io.skipped import format_count
from simstore.progress import log
from simstore.query.resolver import find_resolutions, has_open_vocabulary, spell_words
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.text.normalization import normalize_word, preserve_case, replace_surrogates
from simstore.types import WordList


def load_word_list(words: WordList, read_options: ReadOptions | None = None) -> list[str]:
    """Return the distinct, non-blank words in input order, unresolved. `read_options` applies to a table."""
    if isinstance(words, list | tuple) and all(isinstance(word, str) for word in words):
        return list(dict.fromkeys(filter(normalize_word, map(replace_surrogates, words))))
    from simstore.io.word_lists import read_words  # Imports the table readers.

    with preserve_case():
        return read_words(words, read_options)


def filter_scorable_words(
    database: Database, model: Model, words: Sequence[str], *, exact: bool = True
) -> list[str]:
    """Return the distinct spellings in `model` of the `words` that it can score. Warn about the others.

    With `exact`, no word is substituted, and a model that scores any string still accepts every word.
    """
    resolutions = find_resolutions(database, model, words, exact=exact)
    oov_words = [word for word in words if word not in resolutions]
    if oov_words and has_open_vocabulary(model):
        return list(dict.fromkeys(spell_words(database, model, words)))
    if oov_words:
        log.warning(
            "Words not in the vocabulary of %s: %s", model.name, format_count(len(oov_words), oov_words[:3])
        )
    return list(dict.fromkeys(resolutions[word].word for word in words if word in resolutions))
