"""The evidence that format detectors share: the start of a file, and statistics of its lines."""

import re
from dataclasses import dataclass
from typing import Self

from simstore.io.files import InputFile
from simstore.io.tables.reader import is_binary_table

_PROBE_LENGTH = 1 << 17  # Characters.
_MARKUP_PREFIXES = "#*+E"  # Comments, chunk and basic-phrase headers, and EOS.
_CONTENT_LINE = re.compile(f"^[^{_MARKUP_PREFIXES}\n]", re.MULTILINE)
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
_JSON_OBJECTS = re.compile(r'\s*(\[\s*)?\{\s*"')


@dataclass(frozen=True)
class FileProbe:
    file: InputFile
    text: str  # The start of the file; empty for a binary table.
    content_line_count: int  # The lines of `text` that are neither empty nor analyzer markup.
    is_table: bool  # By its signature, its suffix, a JSON opening or the option `columns`.

    @classmethod
    def from_file(cls, file: InputFile) -> Self:
        if is_binary_table(file):
            return cls(file, "", 0, is_table=True)
        text = file.head[:_PROBE_LENGTH]
        is_table = text.strip() and (
            file.suffix in _TABLE_SUFFIXES or file.options.columns or _JSON_OBJECTS.match(text)
        )
        return cls(file, text, len(_CONTENT_LINE.findall(text)), bool(is_table))

    def is_analyzer_output(self, signature: re.Pattern[str], min_fraction: float = 0.3) -> bool:
        """Whether more than `min_fraction` of the content lines match `signature`, and it is not prose.

        One match is not enough for most formats, because prose may quote a few lines of analyzer output.
        """
        match_count = len(signature.findall(self.text))
        return match_count > min_fraction * self.content_line_count and not self._is_prose()

    def _is_prose(self) -> bool:
        """Whether most lines lack the tab- or space-separated fields that every analyzer writes."""
        lines = [line for line in self.text.split("\n") if line.strip() and line[0] not in _MARKUP_PREFIXES]
        return sum("\t" in line or line.count(" ") >= 10 for line in lines) < len(lines) / 2
