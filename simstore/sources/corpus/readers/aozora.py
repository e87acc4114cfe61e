"""Aozora Bunko text: one or more works, each a title, an optional legend, a body and a colophon.

The format marks neither the end of a colophon nor the start of a title, so both are found by looking ahead.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.sources.corpus.readers.aozora_markup import remove_markup
from simstore.sources.corpus.readers.blocks import NumberedText, count_text_lines
from simstore.sources.corpus.readers.probe import FileProbe

_LOOKAHEAD_LINE_COUNT = 300  # The maximum length of a header or a colophon.
_END_OF_BODY = "［＃本文終わり］"
_SOURCE_FIELDS = ("底本：", "底本:")
_RULE = "-" * 10
_SECTION_PREFIXES = (_END_OF_BODY, *_SOURCE_FIELDS, _RULE)

_MARKUP_SIGNATURE = re.compile("【テキスト中に現れる記号について】|［＃")
_SOURCE_SIGNATURE = re.compile("^底本[：:]", re.MULTILINE)
_RUBY_SIGNATURE = re.compile("《[ぁ-ゖ]+》")

# The patterns below match lines without trailing white space. A legend is between two rules.
_LEGEND_PATTERN = r"-{10,}\n+(?=.*(?:記号について|表記について|《》|［＃))(?:.*\n){1,100}?-{10,}\n"
_LEGEND = re.compile(_LEGEND_PATTERN)
_HEADER = re.compile(rf"\n*(?:[^\n。]*\n){{0,20}}?{_LEGEND_PATTERN}|\n*(?:.+\n){{1,6}}\n*{_LEGEND_PATTERN}")
_TITLE = re.compile(r"\n*(?:(?!　)[^\n。]+\n){1,6}\n")
_CLOSING_SENTENCE = "このファイルは、インターネットの図書館"
_CREDIT = re.compile(
    rf"^(?:(?:入力|校正|翻訳)者?[：:]|青空文庫作成ファイル|{_CLOSING_SENTENCE})", re.MULTILINE
)
# A named field, a note, the continuation of a field, or a date.
_COLOPHON_FIELD = re.compile(
    r".{0,6}(?:底本|親本|初出)[：:]|[※＊]|\s{2}|\s*\d{4}(?:（.*?）)?年.*[行刷版号開正成日]$"
)


def is_aozora(probe: FileProbe) -> bool:
    """Whether the text has Aozora markup. A line that starts with 底本： also occurs in plain text."""
    text = probe.text
    return bool(
        _MARKUP_SIGNATURE.search(text)
        or (_SOURCE_SIGNATURE.search(text) and (_CREDIT.search(text) or _RUBY_SIGNATURE.search(text)))
    )


def split_file(file: InputFile, size: int, skipped: SkipCounter) -> Iterator[NumberedText]:
    """Yield the bodies as plain text. Every other line is left blank, which preserves the line numbers."""
    first_line = 1
    for lines in _batch_lines(_iter_body_lines(file, skipped), size):
        text = remove_markup("\n".join(lines) + "\n", skipped)
        marked_up_line_count, text_line_count = sum(map(bool, lines)), count_text_lines(text)
        skipped.count_read(marked_up_line_count)
        skipped.count_stored(text_line_count)
        skipped.count_header(marked_up_line_count - text_line_count)
        yield first_line, text
        first_line += len(lines)


def _batch_lines(lines: Iterator[str], size: int) -> Iterator[list[str]]:
    batch, length = [], 0
    for line in lines:
        batch.append(line)
        length += len(line)
        if length >= size:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def _iter_body_lines(file: InputFile, skipped: SkipCounter) -> Iterator[str]:
    """Yield each line of `file`, or "" for a line outside the bodies, which is counted in `skipped`."""
    lines = (line.rstrip() for _, line in file.iter_lines())
    window = deque(islice(lines, _LOOKAHEAD_LINE_COUNT))  # The current line, and those after it.
    reason, remaining_count = "title or legend", _measure_header(list(window))
    line_number = 0
    while window:
        if not remaining_count and window[0].lstrip().startswith(_SECTION_PREFIXES):
            reason, remaining_count = _measure_section(list(window))
        line = window.popleft()
        window.extend(islice(lines, 1))
        line_number += 1
        if not remaining_count:
            yield line
            continue
        if line:
            skipped.count_read()
            skipped.add(reason, f"{file.name}:{line_number}")
        yield ""
        remaining_count -= 1
        if not remaining_count and reason == "colophon":
            reason, remaining_count = "title or legend", _measure_header(list(window))


def _measure_header(lines: list[str]) -> int:
    """Return the number of leading `lines` that are a work's title, author and legend."""
    text = "\n".join(lines) + "\n"
    header = _HEADER.match(text) or _TITLE.match(text)
    if not header or _SOURCE_SIGNATURE.search(header[0].partition(_RULE)[0]):
        return 0
    return header[0].count("\n")


def _measure_section(lines: list[str]) -> tuple[str, int]:
    """Return the skip reason and line count of the legend or colophon at `lines[0]`, or 0 for body text."""
    if lines[0].lstrip().startswith(_RULE):
        legend = _LEGEND.match("\n".join(lines) + "\n")
        return "title or legend", legend[0].count("\n") if legend else 0
    return "colophon", _measure_colophon(lines)


def _starts_work(lines: list[str]) -> bool:
    """Whether `lines` are a title and an author, a blank line, and text that is no part of a colophon."""
    title = _TITLE.match("\n".join(lines) + "\n") if lines[0] else None
    line_count = title[0].count("\n") if title else 0
    return line_count > 2 and not any(
        _CREDIT.match(line) or _COLOPHON_FIELD.match(line) for line in lines[: line_count + 1]
    )


def _measure_colophon(lines: list[str]) -> int:
    """Return the line count of the colophon at `lines[0]`, or 0 if the body only cites a source there.

    Free text may precede the credits, so a colophon extends to its last credit and the fields that follow.
    """
    has_end_marker = lines[0].lstrip().startswith(_END_OF_BODY)
    length, has_credit, has_source = 1, False, not has_end_marker
    for index, line in enumerate(lines[1:], 1):
        is_contiguous = not any(lines[length:index])
        is_source = line.startswith(_SOURCE_FIELDS)
        is_second_source = is_source and (has_source or has_credit) and not is_contiguous
        if (
            is_second_source
            or line.startswith((_END_OF_BODY, _RULE))
            or _starts_work(lines[index : index + 9])
        ):
            break  # The line belongs to a later work.
        has_source |= is_source
        if _CREDIT.match(line):
            length, has_credit = index + 1, True
            if line.startswith(_CLOSING_SENTENCE):
                break
        elif is_contiguous and _COLOPHON_FIELD.match(line):
            length = index + 1
    following_lines = lines[length:]
    if has_credit or not any(following_lines) or _measure_header(following_lines):
        return length
    if has_end_marker:  # Free text follows the marker, up to the next work.
        indices = range(length + 1, len(lines))
        return next((index for index in indices if _measure_header(lines[index:]) > 2), len(lines))
    return length if length > 1 else 0
