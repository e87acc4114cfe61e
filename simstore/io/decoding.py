"""Detect a file's encoding, and decode it incrementally."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator

from simstore.errors import InputError, format_option

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp932", "euc-jp", "iso-2022-jp", "iso-2022-jp-ext", "cp1252")
# ISO-2022-JP has only ASCII bytes: these escape sequences switch to kanji and to half-width katakana.
_ISO_2022_ESCAPE = re.compile(rb"\x1b(\$[@B]|\(I)")
_NON_ASCII = re.compile(rb"[\x80-\xff]|" + _ISO_2022_ESCAPE.pattern)
_WORD_DELIMITER = re.compile(rb'[\t\r\n ,;"]+')  # None of these is a trail byte in cp932 or EUC-JP.
_SAMPLE_BYTES = 1 << 15


def decode_chunks(
    file: object, chunks: Iterable[bytes], encoding: str | None, guesses: dict[str, str]
) -> Iterator[str]:
    """Decode `chunks`, which end at line boundaries, and translate every line ending to a line feed.

    If `encoding` is None, it is detected from the first non-ASCII chunk, and recorded in `guesses`.
    `file` is only used in errors.
    """
    guesses.setdefault("encoding", encoding or "utf-8")  # ASCII is valid UTF-8.
    newline_decoder = io.IncrementalNewlineDecoder(None, translate=True)
    decoder = codecs.getincrementaldecoder(encoding or "ascii")()
    line_number = 1
    try:
        for chunk in chunks:
            if encoding is None and (not chunk.isascii() or _ISO_2022_ESCAPE.search(chunk)):
                encoding = _detect_encoding(chunk)
                guesses["encoding"] = codecs.lookup(encoding).name
                decoder = codecs.getincrementaldecoder(encoding)()
            # Concatenated files have byte-order marks in the middle too.
            text = newline_decoder.decode(decoder.decode(chunk)).replace("\ufeff", "")
            if line_number == 1 and text.count("\0", 0, 1000) > max(3, min(len(text), 1000) // 4):
                option = format_option("encoding", "utf-16-le")
                raise InputError(file, f"is not text, or is UTF-16 with no byte-order mark. Try {option}.")
            line_number += text.count("\n")
            yield text
        yield newline_decoder.decode(decoder.decode(b"", final=True), final=True)
    except UnicodeDecodeError as error:
        line_number += error.object[: error.start].decode(error.encoding, "ignore").count("\n")
        raise _make_decoding_error(file, error.encoding, line_number) from None
    except UnicodeError:
        raise _make_decoding_error(file, encoding) from None


def _make_decoding_error(file: object, encoding: str | None, line_number: int | None = None) -> InputError:
    hint = f"Specify its encoding with {format_option('encoding')}, or save it as UTF-8."
    return InputError(file, f"is not valid {encoding}. {hint}", line_number)


def _detect_encoding(chunk: bytes) -> str:
    start = chunk.rfind(b"\n", 0, next(_NON_ASCII.finditer(chunk)).start()) + 1
    sample = chunk[start : chunk.find(b"\n", start + _SAMPLE_BYTES) + 1 or None]
    if not sample.isascii() and not sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        # ASCII text and repeated words bias the statistics towards cp1252.
        sample = b"\n".join({word: None for word in _WORD_DELIMITER.split(sample) if not word.isascii()})
    import chardet

    result = chardet.detect(
        sample, include_encodings=_ENCODINGS, compat_names=False, no_match_encoding="utf-8"
    )
    return result["encoding"] or "utf-8"  # Binary content: decoding reports the first invalid line.
