"""Build a source's tokenizer from the options of an ingest, or restore it from the store."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pyarrow as pa

from simstore.errors import SimstoreError, format_option
from simstore.io.files import split_inputs
from simstore.io.word_lists import read_words
from simstore.progress import log
from simstore.sources.registry import load_entry_words
from simstore.sources.variants import load_variants
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.variants import load_user_variants
from simstore.storage.vocabulary import list_lexicon_words
from simstore.text.normalization import normalize_word
from simstore.text.tokenizer import REVISION, Tokenizer, detect_tokenizer
from simstore.types import Paths, TableInput, WordList

_MAX_SAMPLED_WORDS = 1000


def build_tokenizer(
    database: Database,
    sample: Iterable[str],
    *,
    tokenizer: str | None = None,
    pos: str | None = None,
    stopwords: WordList | None = None,
    lexicon: Paths = (),
    words: Iterable[str] = (),
    keep_case: bool = False,
    variants: TableInput | None = None,
) -> Tokenizer:
    """Return the tokenizer named `tokenizer`, or else the one for the language of the texts in `sample`.

    Each item of `lexicon` is a source name, a file or a table. Their words, and the already normalised
    `words`, are never split. `variants` is a source or a table of `variant, word`, whose pairs are merged.
    """
    words_by_variant = {} if variants is None else load_variants(database, variants)
    words = {*words, *words_by_variant, *words_by_variant.values()}
    return Tokenizer(
        normalize_word(tokenizer) if tokenizer else detect_tokenizer(sample),
        normalize_word(pos or "content"),
        None if stopwords is None else frozenset(read_words(stopwords)),
        frozenset(words).union(*(_load_lexicon(database, name) for name in split_inputs(lexicon))),
        keep_case,
        frozenset(words_by_variant.items()),
    )


def build_lexicon_table(tokenizer: Tokenizer) -> pa.Table:
    """Return a source's rows of `_lexicon`."""
    return pa.table({"word": pa.array(sorted(tokenizer.lexicon), pa.string())})


def load_tokenizer(database: Database, source: Source) -> Tokenizer:
    """Return the tokenizer that `source` was ingested with, and warn if its rules or libraries have changed.

    A source that was not tokenized, such as a thesaurus, gets a tokenizer that never splits its words.
    """
    if not (settings := source.settings.get("tokenizer")):
        words = load_entry_words(database, source)
        sample = words[:: len(words) // _MAX_SAMPLED_WORDS + 1]
        return Tokenizer(
            detect_tokenizer(sample),
            lexicon=frozenset(words),
            keep_case=source.settings.get("keep_case", False),
        )
    tokenizer = Tokenizer.from_settings(settings, list_lexicon_words(database, source.id))
    tokenizer = replace(tokenizer, variants=frozenset(load_user_variants(database, source.id).items()))
    if settings.get("revision") != REVISION:
        log.warning(
            "Source %r was tokenized by an earlier simstore, which split some words differently. Ingest it "
            "again with %s.",
            source.name,
            format_option("replace", True),
        )
    if (installed_versions := tokenizer.to_settings()["versions"]) != settings["versions"]:
        log.warning(
            "Source %r was tokenized with %s, but the installed versions are %s.",
            source.name,
            settings["versions"],
            installed_versions,
        )
    return tokenizer


def _load_lexicon(database: Database, name: TableInput) -> list[str]:
    """Return the words of the source `name` or, if there is no such source, of the file or table `name`."""
    sources = {source.name: source for source in database.list_sources()} if database.exists() else {}
    if isinstance(name, str) and name in sources:
        return list(map(normalize_word, load_entry_words(database, sources[name])))
    if isinstance(name, str | PathLike) and not Path(name).expanduser().exists():
        hint = f" The sources are: {', '.join(sources)}." if sources else ""
        raise SimstoreError(
            f"Invalid {format_option('lexicon')} {str(name)!r}: it is neither a source nor a file.{hint}"
        )
    return read_words(name)
