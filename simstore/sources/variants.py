"""A user's own table of spelling variants: `variant, word`."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from simstore.errors import InputError, SimstoreError, format_option
from simstore.io.accounting import summarize_input
from simstore.io.files import InputFile, compute_checksum, derive_source_name, list_input_files
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, open_table
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import check_new_source, write_source
from simstore.storage.variants import build_user_variant_table, load_user_variants
from simstore.text.normalization import list_spellings
from simstore.types import Paths, TableInput

_COLUMNS = (
    Column("variant", ("variants", "synonym", "alias", "from", "異表記", "表記ゆれ", "表記揺れ", "別表記")),
    Column("word", ("canonical", "headword", "to", "代表表記", "正規表記", "見出し語", "単語")),
)


def ingest_variants(
    database: Database,
    paths: Paths,
    *,
    name: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    columns: str | Iterable[str | int] | None = None,
    replace: bool = False,
) -> Source:
    """Store the variant tables in `paths`. Every model's lookups use them at once."""
    name = derive_source_name(paths) if name is None else name
    check_new_source(database, name, replace)
    files = list_input_files(paths, ReadOptions.from_arguments(None, encoding, sheet, columns))
    skipped = SkipCounter()
    variants = _read_variants(files, skipped)
    return write_source(
        database,
        name=name,
        kind="variants",
        checksum=compute_checksum(files),
        settings={},
        summary={"variants": len(variants), "words": len(set(variants.values()))}
        | summarize_input(files, skipped),
        tables={"_user_variants": build_user_variant_table(variants)},
        replace=replace,
    )


def load_variants(database: Database, name: TableInput) -> dict[str, str]:
    """Return the word for each variant in the source `name` or, failing that, in that table."""
    if (
        isinstance(name, str)
        and database.exists()
        and any(source.name == name for source in database.list_sources())
    ):
        return load_user_variants(database, database.get_source(str(name), "variants").id)
    if isinstance(name, str | PathLike) and not Path(name).expanduser().exists():
        raise SimstoreError(
            f"Invalid {format_option('variants')} {str(name)!r}: it is neither a source nor a file."
        )
    skipped = SkipCounter()
    variants = _read_variants(list_input_files(name, ReadOptions()), skipped)
    skipped.log_warning()
    return variants


def _read_variants(files: Sequence[InputFile], skipped: SkipCounter) -> dict[str, str]:
    """Return folded pairs. A chain is followed to its end, so that no word is itself a variant."""
    words: dict[str, str] = {}
    for file in files:
        table = open_table(file, _COLUMNS).read_columns(skipped)
        for line, *cells in zip(table["line"], table["variant"], table["word"], strict=True):
            variant, word = (list_spellings(cell).folded for cell in cells)
            location = f"{file.name}:{line}"
            if not variant or not word:
                skipped.add("no word", location)
            elif variant == word:
                skipped.add("the same spelling twice", location)
            elif (canonical_word := _follow_chain(words, word)) == _follow_chain(words, variant):
                skipped.add("already implied", location)
            elif variant in words:
                raise InputError(
                    file,
                    f"{variant!r} is a variant of both {words[variant]!r} and {word!r}. Remove one row, "
                    f"or select other columns with {format_option('columns')}.",
                    line,
                )
            else:
                words[variant] = canonical_word
                skipped.count_stored()
    if not words:
        raise InputError(files[0], "has no variants. Expected rows of `variant, word`.")
    return {variant: _follow_chain(words, variant) for variant in sorted(words)}


def _follow_chain(words: dict[str, str], word: str) -> str:
    """Return the end of the chain from `word`, and shorten the chain."""
    while word in words:
        words[word] = word = words.get(words[word], words[word])
    return word
