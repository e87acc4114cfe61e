"""Plain text, with one paragraph on each line."""

from collections.abc import Iterator

from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.sources.corpus.readers.blocks import NumberedText, count_text_lines
from simstore.sources.corpus.readers.probe import FileProbe


def is_plain_text(probe: FileProbe) -> bool:
    return not probe.is_table


def split_file(file: InputFile, size: int, skipped: SkipCounter) -> Iterator[NumberedText]:
    for first_line, text in file.iter_blocks(size):
        line_count = count_text_lines(text)
        skipped.count_read(line_count)
        skipped.count_stored(line_count)
        yield first_line, text


def sample_text(file: InputFile) -> list[str]:
    return file.head.split("\n")
