"""Blocks: the pieces into which a corpus file is split, so that workers can count them independently."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from simstore.errors import InputError, format_option
from simstore.io import limits
from simstore.io.files import InputFile

type NumberedText = tuple[int, str]  # The number of the text's first line in its file, and the text.

_MAX_BOUNDARY_LENGTH = 100  # Characters. A boundary pattern spans at most a few short lines.


class Block(NamedTuple):
    """Whole paragraphs of one file. It carries the text, since a remote worker cannot read the file."""

    file_name: str
    format: str  # A key of `formats.READERS`.
    first_line: int
    text: str

    def iter_lines(self) -> Iterator[NumberedText]:
        """Yield the non-blank lines. Only ASCII white space is blank, because U+3000 can be a token."""
        numbered_lines = enumerate(self.text.split("\n"), self.first_line)
        return ((number, line.rstrip(" ")) for number, line in numbered_lines if line.strip(" \t"))

    def make_line_error(self, line_number: int, expected: str) -> InputError:
        """Return the error for a malformed line. `expected` describes a valid one."""
        return InputError(
            self.file_name,
            f"invalid {self.format} line: expected {expected}. "
            f"Fix the line, or check {format_option('format')}.",
            line_number,
        )


def count_text_lines(text: str) -> int:
    """Count the lines of `text` that are not blank."""
    return sum(map(bool, map(str.strip, text.split("\n"))))


def split_at_boundaries(file: InputFile, boundary: re.Pattern[str], size: int) -> Iterator[NumberedText]:
    """Yield texts of about `size` characters, each ending with the line on which a `boundary` match ends."""
    first_line, buffer = 1, ""
    for _, text in file.iter_blocks(size):
        search_start = max(0, len(buffer) - _MAX_BOUNDARY_LENGTH)
        buffer += text
        if matches := list(boundary.finditer(buffer, search_start)):
            end = buffer.index("\n", matches[-1].end()) + 1
            yield first_line, buffer[:end]
            first_line, buffer = first_line + buffer.count("\n", 0, end), buffer[end:]
        elif len(buffer) > limits.MAX_LINE_LENGTH:
            raise InputError(
                file,
                f"has no sentence or paragraph end in {limits.MAX_LINE_LENGTH:,} characters. "
                f"Check {format_option('format')}.",
                first_line,
            )
    if buffer:
        yield first_line, buffer
