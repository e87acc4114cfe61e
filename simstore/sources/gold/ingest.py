"""Ingest gold sets."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from simstore.errors import InputError
from simstore.io.accounting import summarize_input
from simstore.io.files import InputFile, compute_checksum, derive_source_name, list_input_files
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter, format_count
from simstore.sources.gold.judgments import QRELS_FORMAT, ingest_judgments
from simstore.sources.gold.reader import GoldFile, read_gold_file
from simstore.sources.gold.tables import GoldPair, build_gold_tables
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import check_new_source, write_source
from simstore.text.forms import find_dictionary_forms
from simstore.types import Paths


def ingest_gold(
    database: Database,
    paths: Paths,
    *,
    name: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    columns: str | Iterable[str | int] | None = None,
    replace: bool = False,
) -> list[Source]:
    """Store the rated pairs or word lists in `paths`, and return the new gold sources.

    A file that rates both similarity and association gives two sources, NAME_similarity and NAME_association.
    """
    name = derive_source_name(paths) if name is None else name
    if (format or "").lower() == QRELS_FORMAT:
        check_new_source(database, name, replace)
        files = list_input_files(paths, ReadOptions.from_arguments(None, encoding, sheet, columns))
        return [ingest_judgments(database, files, name, replace)]
    files = list_input_files(paths, ReadOptions.from_arguments(format, encoding, sheet, columns))
    skipped = SkipCounter()
    gold = _merge_files(files, [read_gold_file(file, skipped) for file in files])
    input_summary = summarize_input(files, skipped)
    source_names = {heading: f"{name}_{heading}" if len(gold.sets) > 1 else name for heading in gold.sets}
    for source_name in source_names.values():
        check_new_source(database, source_name, replace)
    sources = []
    for heading, pairs in gold.sets.items():
        if not pairs:
            continue
        word_counts = Counter(word for pair in pairs for word in (pair.word1, pair.word2))
        forms = _find_forms(sorted(word_counts))
        summary = _build_summary(pairs, len(word_counts), forms, heading)
        source = write_source(
            database,
            name=source_names[heading],
            kind="gold",
            checksum=compute_checksum(files),
            settings={"format": gold.format, "group": name},
            summary={"format": gold.format, **summary, **input_summary},
            tables=build_gold_tables(pairs, word_counts, forms),
            replace=replace,
        )
        sources.append(source)
    return sources


def _merge_files(files: Sequence[InputFile], gold_files: Sequence[GoldFile]) -> GoldFile:
    """Concatenate the sets by position, under the first file's headings, and deduplicate word lists."""
    first = gold_files[0]
    merged_sets: dict[str, list[GoldPair]] = {heading: [] for heading in first.sets}
    for file, gold_file in zip(files, gold_files, strict=True):
        if (gold_file.format, len(gold_file.sets)) != (first.format, len(first.sets)):
            raise InputError(file, f"is a different kind of gold set from {files[0]}. Ingest it separately.")
        for merged_pairs, pairs in zip(merged_sets.values(), gold_file.sets.values(), strict=True):
            merged_pairs += pairs
    if first.format == "lists":
        merged_sets = {heading: list(dict.fromkeys(pairs)) for heading, pairs in merged_sets.items()}
    return GoldFile(first.format, merged_sets)


def _find_forms(words: Iterable[str]) -> dict[str, list[str]]:
    return {word: forms for word in words if (forms := find_dictionary_forms(word))}


def _build_summary(
    pairs: Sequence[GoldPair], word_count: int, forms: Mapping[str, Sequence[str]], heading: str
) -> dict[str, object]:
    summary: dict[str, object] = {"pairs": len(pairs), "words": word_count}
    if ratings := [pair.rating for pair in pairs if pair.rating is not None]:
        summary["ratings"] = f"{min(ratings):g} to {max(ratings):g}" + (
            f", from {heading}" if heading else ""
        )
        if duplicate_count := len(pairs) - len({frozenset((pair.word1, pair.word2)) for pair in pairs}):
            summary["pairs rated again"] = duplicate_count
    else:
        summary["lists"] = len({pair.word1 for pair in pairs})
    if forms:
        examples = [f"{word} → {forms[word][0]}" for word in islice(forms, 3)]
        summary["words with a dictionary form to fall back on"] = format_count(len(forms), examples)
    return summary
