"""Parse the text formats of word2vec and GloVe: on each line, a word and its vector components."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import InputError
from simstore.io.files import InputFile
from simstore.sources.embeddings.batch import VectorBatch
from simstore.types import Float32Array

type NumberedLine = tuple[int, str]

_NUMBER = re.compile(r"[-+]?(([0-9]+([.,][0-9]*)?|[.,][0-9]+)(e[-+]?[0-9]+)?|nan|inf)", re.IGNORECASE)
_SEPARATOR = re.compile(r"[ \t]+")  # Not all white space: U+3000 and the no-break space occur in words.


class TextParser(NamedTuple):
    file: InputFile
    dimension_count: int

    def parse_lines(self, lines: Sequence[NumberedLine]) -> VectorBatch:
        """Parse `lines`. Only a line that is not plainly space-separated takes the slow `_split_line`."""
        words, component_texts = [], []
        for line_number, text in lines:
            word, _, components = text.rstrip(" ").partition(" ")
            if "\t" in text or "," in components or components.count(" ") != self.dimension_count - 1:
                word, components = self._split_line(line_number, text)
            words.append(word)
            component_texts.append(components)
        try:
            vectors = _parse_floats(component_texts)
        except pa.ArrowInvalid:
            # A component is invalid, or irregular spacing happened to give the expected number of spaces.
            words, component_texts = map(
                list, zip(*(self._validate_line(*line) for line in lines), strict=True)
            )
            vectors = _parse_floats(component_texts)
        batch = VectorBatch(words, vectors)
        batch.check_finite(self.file, [line_number for line_number, _ in lines])
        return batch

    def _split_line(self, line_number: int, text: str) -> tuple[str, str]:
        """Return the word, which may contain or be a space, and the components, joined by single spaces."""
        before_tab, tab, after_tab = text.strip(" \t").partition("\t")
        is_tab_delimited = tab and len(_SEPARATOR.split(after_tab.lstrip(" \t"))) == self.dimension_count
        fields = _SEPARATOR.split(text.rstrip(" \t"))
        word_fields, components = fields[: -self.dimension_count], fields[-self.dimension_count :]
        has_extra_component = (
            any(word_fields[:-1]) and _NUMBER.fullmatch(word_fields[-1]) and not is_tab_delimited
        )
        if not word_fields or has_extra_component:
            raise InputError(
                self.file,
                f"expected a word and {self.dimension_count:,} numbers, found "
                f"{count_trailing_numbers(text):,}. Fix the line. If the word itself ends in a space and a "
                "number, put a tab after it.",
                line_number,
            )
        word = before_tab if is_tab_delimited else " ".join(word_fields)
        return word, " ".join(components).replace(",", ".")

    def _validate_line(self, line_number: int, text: str) -> tuple[str, str]:
        """Like `_split_line`, but also check that every component is a number."""
        word, components = self._split_line(line_number, text)
        for component in components.split(" "):
            if not _NUMBER.fullmatch(component):
                problem = f"invalid vector component {component[:40]!r}: expected a float. Fix the line."
                raise InputError(self.file, problem, line_number)
        return word, components


def iter_nonblank_lines(file: InputFile) -> Iterator[NumberedLine]:
    return (line for line in file.iter_lines() if line[1] and not line[1].isspace())


def count_trailing_numbers(text: str) -> int:
    """Count the numeric fields that end a line. The first field, or all before a tab, is always the word."""
    _, tab, after_tab = text.strip(" \t").partition("\t")
    fields = _SEPARATOR.split(after_tab.lstrip(" \t")) if tab else _SEPARATOR.split(text.strip(" "))[1:]
    return next(
        (count for count, field in enumerate(reversed(fields)) if not _NUMBER.fullmatch(field)), len(fields)
    )


def _parse_floats(texts: list[str]) -> Float32Array:
    """Parse strings of equally many space-separated numbers into an array with one row for each string."""
    components = pc.split_pattern(pa.array(texts, pa.string()), " ").flatten().cast(pa.float32())
    return np.asarray(components).reshape(len(texts), -1)
