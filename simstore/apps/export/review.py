"""The update of a review sheet, which preserves a person's verdicts from one export to the next."""

import csv
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from simstore.apps.export.cp932_recovery import find_original_pairs, index_corrupted_spellings
from simstore.apps.export.review_sheet import ReviewSheet, Verdict, is_review_sheet, read_review_sheet
from simstore.errors import InputError, SimstoreError, format_option
from simstore.io.atomic import OutputPath, check_distinct_paths, open_atomic, resolve_output_path
from simstore.io.files import InputFile
from simstore.io.options import ReadOptions
from simstore.io.row_output import escape_spreadsheet_text
from simstore.io.skipped import format_count
from simstore.io.spreadsheet_output import BYTE_ORDER_MARK, to_spreadsheet_number
from simstore.progress import log
from simstore.text.normalization import normalize_word
from simstore.types import WordPair

# Text that a spreadsheet would evaluate, or convert to a number or a date: 007, 1e5, 3/4, mar-1, r5.1.1.
_AUTO_CONVERTED_TEXT = re.compile(
    r"'*(?:[=+\-@]|\W*\d|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d"
    r"|(?:[mtshr]|明治|大正|昭和|平成|令和)\d+[-./年])",
    re.IGNORECASE,
)


class ReviewSubject(NamedTuple):
    """The model or source whose pairs are reviewed."""

    name: str
    list_words: Callable[[], Iterable[str]]
    describe_pairs: Callable[[list[WordPair]], Iterable[str]]  # Returns the `why` of each pair.


def resolve_review_paths(
    review: OutputPath, to: OutputPath, accepted_only: bool, encoding: str | None, inputs: list[object]
) -> Path | None:
    """Return the path of the sheet `review`. Raise if it or `to` would overwrite an input or verdicts."""
    if review is None and (accepted_only or encoding):
        raise SimstoreError(
            f"{format_option('accepted_only')} and {format_option('encoding')} apply only to a review sheet. "
            f"Add {format_option('review')}."
        )
    check_distinct_paths([review, to], inputs)
    output_path = resolve_output_path(to)
    if output_path and output_path.is_file() and is_review_sheet(InputFile(str(output_path), output_path)):
        raise SimstoreError(
            f"{output_path} is a review sheet, and {format_option('to')} would overwrite its verdicts. "
            f"Did you mean {format_option('review')}?"
        )
    path = resolve_output_path(review)
    if review is not None and (not path or path.suffix.lower() not in (".csv", ".tsv", ".txt")):
        raise SimstoreError(
            f"Invalid {format_option('review', str(review))}: expected a .csv, .tsv or .txt file."
        )
    return path


def update_review_sheet(
    subject: ReviewSubject, path: Path, scores: Mapping[WordPair, float], encoding: str | None
) -> dict[WordPair, bool]:
    """Append the pairs of `scores` that the sheet at `path` lacks, creating the file if necessary.

    Return whether each pair with a verdict is accepted.
    """
    original_content = _read_content(path)
    file = InputFile(str(path), path, ReadOptions.from_arguments(encoding=encoding))
    if original_content.removeprefix(BYTE_ORDER_MARK.encode()).strip():
        sheet = read_review_sheet(file)
    else:
        sheet = ReviewSheet.create_empty("\t" if file.suffix == ".tsv" else ",")
    vocabulary = set(subject.list_words()) if sheet.entries else set()
    if encoding is None and _is_misdecoded(original_content, sheet, vocabulary):
        raise InputError(
            file,
            f"the detected encoding seems wrong: most words are not in the vocabulary of {subject.name}. "
            f"Specify it, as in {format_option('encoding', 'cp932')}, or save the file as CSV UTF-8.",
        )
    sheet_verdicts = _collect_verdicts(file, sheet, scores.keys(), vocabulary)
    new_pairs = [pair for pair in scores if pair not in sheet_verdicts]
    if new_pairs or not original_content:
        for pair, reason in zip(new_pairs, subject.describe_pairs(new_pairs), strict=True):
            word, neighbor = map(_escape_word, pair)
            score = to_spreadsheet_number(float(f"{scores[pair]:.6g}"))
            sheet.append_row(
                word=word, neighbor=neighbor, score=repr(score), why=escape_spreadsheet_text(reason)
            )
        # Excel expects commas in a .csv file, except in the locales where it wrote semicolons itself.
        separator = "," if file.suffix == ".csv" and sheet.separator != ";" else sheet.separator
        with open_atomic(path) as stream:
            stream.write(BYTE_ORDER_MARK)
            csv.writer(stream, delimiter=separator).writerows(sheet.rows)
            if _read_content(path) != original_content:
                raise SimstoreError(
                    f"{path} was saved during the export, and was not overwritten. Export again."
                )
    verdicts = {pair: verdict for pair, verdict in sheet_verdicts.items() if verdict is not None}
    accepted_count, pending_count = sum(verdicts.values()), sum(pair not in verdicts for pair in scores)
    rejected_count = len(verdicts) - accepted_count
    summary = f"{accepted_count:,} accepted, {rejected_count:,} rejected, {pending_count:,} to review"
    log.info("%s: %s (%s new).", path, summary, f"{len(new_pairs):,}")
    return verdicts


def _read_content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _is_misdecoded(content: bytes, sheet: ReviewSheet, vocabulary: set[str]) -> bool:
    """Return whether `content` is not Unicode and most of its non-ASCII words are out of `vocabulary`.

    A sheet in the wrong encoding would let rejected pairs be exported, and would be rewritten corrupted.
    """
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or "\ufffd" not in content.decode(errors="replace"):
        return False
    cells = (
        entry.cells[sheet.column_indices[name]] for entry in sheet.entries for name in ("word", "neighbor")
    )
    in_vocabulary = [_unescape_word(cell) in vocabulary for cell in cells if not cell.isascii()]
    return sum(in_vocabulary) < len(in_vocabulary) / 2


def _escape_word(word: str) -> str:
    return f"'{word}" if _AUTO_CONVERTED_TEXT.match(word) else word


def _unescape_word(cell: str) -> str:
    word = normalize_word(cell)
    return word[1:] if word.startswith("'") and _AUTO_CONVERTED_TEXT.match(word[1:]) else word


def _collect_verdicts(
    file: InputFile, sheet: ReviewSheet, exported_pairs: Collection[WordPair], vocabulary: set[str]
) -> dict[WordPair, Verdict]:
    """Return the verdict of each pair in `sheet`, and repair in place the words that cp932 corrupted."""
    originals_by_spelling = index_corrupted_spellings(vocabulary)
    word_index, neighbor_index = sheet.column_indices["word"], sheet.column_indices["neighbor"]
    verdicts: dict[WordPair, Verdict] = {}
    verdict_lines: dict[WordPair, int] = {}
    oov_words = []
    for line, cells, verdict in sheet.entries:
        pair = _unescape_word(cells[word_index]), _unescape_word(cells[neighbor_index])
        if pair not in exported_pairs:
            original_pairs = find_original_pairs(pair, exported_pairs, vocabulary, originals_by_spelling)
            if len(original_pairs) == 1 and original_pairs[0] != pair:
                pair = original_pairs[0]
                cells[word_index], cells[neighbor_index] = map(_escape_word, pair)
            elif len(original_pairs) != 1 and verdict is not None:
                problem = f"characters of the pair {', '.join(pair)} were lost when the file was saved."
                raise InputError(file, f"{problem} Retype them, and save it as CSV UTF-8.", line)
        if verdict is None:
            verdicts.setdefault(pair, None)
            continue
        if verdicts.get(pair) not in (None, verdict):
            problem = f"the verdict on {', '.join(pair)} contradicts line {verdict_lines[pair]}. Remove one."
            raise InputError(file, problem, line)
        verdicts[pair], verdict_lines[pair] = verdict, line
        oov_words += [word for word in pair if word not in vocabulary]
    if oov_words:
        log.warning(
            "%s has verdicts on words that are not in the vocabulary: %s",
            file,
            format_count(len(oov_words), oov_words[:3]),
        )
    return verdicts
