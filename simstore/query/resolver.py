"""Resolution of the words that a user typed to a model's words, for single and batch lookups alike.

`simstore.text.resolution` has the steps. This module runs them on a stored model, and reports the outcome.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from simstore.errors import UnknownWordError, format_option
from simstore.measures.resolution import ModelVocabulary
from simstore.progress import log
from simstore.storage import vocabulary
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.text.normalization import list_spellings
from simstore.text.resolution import Resolution, Step, resolve_texts
from simstore.types import Rows

_MAX_REPORTED_WORDS = 5
_MAX_SUGGESTED_LENGTH = 100
_SUBSTITUTING_STEPS: tuple[Step, ...] = ("variant", "dictionary_form", "phrase")


def filter_in_vocabulary(database: Database, model: Model, words: Iterable[str]) -> set[str]:
    """Return the elements of `words` that are in the model's vocabulary, spelled exactly so."""
    return vocabulary.filter_in_vocabulary(database, model.id, words)


def has_open_vocabulary(model: Model) -> bool:
    """Return whether the model also scores out-of-vocabulary words, as a string measure does."""
    from simstore.measures import registry  # Imports NumPy.

    return registry.get_family(model.family).scores_any_word(model)


def find_resolutions(
    database: Database, model: Model, raw_words: Iterable[str], *, exact: bool = False
) -> dict[str, Resolution]:
    """Return the resolution of each of `raw_words` that has one. `exact` stops after normalisation."""
    with database.open_connection():
        return resolve_texts(ModelVocabulary(database, model), raw_words, exact=exact)


def list_resolutions(database: Database, *words: str, model: str | None = None, exact: bool = False) -> Rows:
    """Return `word, step, resolved, weight`: a row for each part of a phrase, and one for any other word."""
    with database.open_connection():
        resolutions = find_resolutions(database, database.get_model(model), words, exact=exact)
    rows: list[tuple[str, str | None, str | None, float | None]] = []
    for word in words:
        typed_word = list_spellings(word).typed
        if resolution := resolutions.get(word):
            rows += [(typed_word, resolution.step, *part) for part in resolution.list_parts()]
        else:
            rows.append((typed_word, None, None, None))
    return Rows({"word": "string", "step": "string", "resolved": "string", "weight": "double"}, rows)


def spell_words(
    database: Database, model: Model, raw_words: Sequence[str], *, exact: bool = True
) -> list[str]:
    """Return the model's spelling of each of `raw_words`, silently. An unknown word is case-folded."""
    resolutions = find_resolutions(database, model, raw_words, exact=exact)
    return [
        resolutions[word].word if word in resolutions else list_spellings(word).folded for word in raw_words
    ]


def resolve_words(
    database: Database, model: Model, raw_words: Sequence[str], *, exact: bool = False
) -> list[str]:
    """Return the model's spelling of each of `raw_words`. Raises `UnknownWordError` if one has none.

    A phrase stays a text, which `TextScorer` scores.
    """
    resolutions = find_resolutions(database, model, raw_words, exact=exact)
    if oov_words := [word for word in dict.fromkeys(raw_words) if word not in resolutions]:
        lines = [_describe_oov_word(database, model, word) for word in oov_words[:_MAX_REPORTED_WORDS]]
        if omitted_count := len(oov_words) - len(lines):
            lines.append(f"Further unknown words: {omitted_count}.")
        raise UnknownWordError("\n".join(lines))
    _log_substitutions(model, resolutions)
    return [resolutions[word].word for word in raw_words]


def resolve_batch(
    database: Database, model: Model, raw_words: Sequence[str | None], *, exact: bool = False
) -> list[str | None]:
    """Like `resolve_words`, but return None for a missing, blank or unknown word."""
    resolutions = find_resolutions(database, model, filter(None, raw_words), exact=exact)
    _log_substitutions(model, resolutions)
    return [resolutions[word].word or None if word and word in resolutions else None for word in raw_words]


def format_step_counts(steps: Iterable[Step | None]) -> str:
    """Format the number of words for each step, as in "stored 90, variant 7, unknown 3"."""
    counts = Counter((step or "unknown").replace("_", " ") for step in steps)
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())


def _log_substitutions(model: Model, resolutions: Mapping[str, Resolution]) -> None:
    substitutions = [item for item in resolutions.items() if item[1].step in _SUBSTITUTING_STEPS]
    for raw_word, (word, step, parts) in substitutions[:_MAX_REPORTED_WORDS]:
        if parts:
            action = "composing the phrase from " + " + ".join(part.word for part in parts)
        else:
            action = f"using its {step.replace('_', ' ')} {word}"
        log.warning("%s is not in %s; %s.", list_spellings(raw_word).cleaned, model.name, action)
    if steps := [resolution.step for _, resolution in substitutions[_MAX_REPORTED_WORDS:]]:
        log.warning("Further substituted words: %d (%s).", len(steps), format_step_counts(steps))


def _describe_oov_word(database: Database, model: Model, raw_word: str) -> str:
    from simstore.text.forms import is_negated  # Imports the morphological analysers.

    word = list_spellings(raw_word).folded
    sentences = [f"Unknown word {word!r}: it is not in the vocabulary of {model.name}."]
    if vocabulary.has_source_word(database, model.source, word):
        sentences.append(
            f"It occurs in {model.source}, but has no definition or is below {format_option('min_count')}."
        )
    if len(word) > _MAX_SUGGESTED_LENGTH:
        return " ".join(sentences)
    if resolution := find_resolutions(database, model, [raw_word]).get(raw_word):
        step = resolution.step.replace("_", " ")
        sentences.append(
            f"Without {format_option('exact', True)}, it resolves as the {step} {resolution.word}."
        )
    elif is_negated(word):
        sentences.append("It has a negation, which this model cannot represent. Look up the word without it.")
    spellings = vocabulary.find_close_spellings(database, model.id, word)
    sentences.append(f"Close spellings: {', '.join(spellings)}." if spellings else "No spelling is close.")
    return " ".join(sentences)
