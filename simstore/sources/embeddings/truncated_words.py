"""Words that end inside a UTF-8 character. The word2vec tool truncates a long word to a byte limit."""

import re
from collections.abc import Iterator
from dataclasses import fields
from typing import Self

from simstore.io.files import InputFile

TRUNCATION_MARKER = "\uffff"  # Replaces the incomplete character. It is a noncharacter, so no word has it.

_INCOMPLETE_CHARACTER = rb"[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2}"
_INCOMPLETE_WORD_END = re.compile(rb"(?:%b)(?=[ \t])" % _INCOMPLETE_CHARACTER)
# A lone lead byte after a few ASCII letters is more likely a Western encoding, as in café.
_LONG_OR_MULTIBYTE_WORD_END = re.compile(rb"(?:[^\s]{50}[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]{1,2})[ \t]")


def _mark_truncated_words(content: bytes) -> bytes:
    """Replace each incomplete character that ends a word with `TRUNCATION_MARKER`."""
    return _INCOMPLETE_WORD_END.sub(TRUNCATION_MARKER.encode(), content)


class TextVectorFile(InputFile):
    """A file whose truncated words are marked before decoding, so that it is still detected as UTF-8."""

    @classmethod
    def from_file(cls, file: InputFile) -> Self:
        return cls(**{field.name: getattr(file, field.name) for field in fields(file)})

    def iter_chunks(self) -> Iterator[bytes]:
        chunks = super().iter_chunks()
        if self.options.encoding in (None, "utf-8", "utf-8-sig"):
            is_utf8 = self.options.encoding is not None
            for chunk in chunks:
                if _is_valid_utf8(chunk):
                    is_utf8 = is_utf8 or not chunk.isascii()
                    yield chunk
                elif _is_valid_utf8(marked_chunk := _mark_truncated_words(chunk)) and (
                    is_utf8 or _has_utf8_evidence(chunk)
                ):
                    is_utf8 = True
                    yield marked_chunk
                else:
                    yield chunk
                    break
        yield from chunks


def _is_valid_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True


def _has_utf8_evidence(chunk: bytes) -> bool:
    return not chunk.decode(errors="ignore").isascii() or bool(_LONG_OR_MULTIBYTE_WORD_END.search(chunk))
