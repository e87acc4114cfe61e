"""The user's options for reading input files."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from simstore.errors import SimstoreError, format_option


@dataclass(frozen=True)
class ReadOptions:
    """An option that is None or empty is detected from the file."""

    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None  # A worksheet's name or 1-based number.
    # Each selector is a header name or a 1-based number, optionally with its role: `definition=3`.
    columns: tuple[str, ...] = ()

    @classmethod
    def from_arguments(
        cls,
        format: str | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        columns: str | Iterable[str | int] | None = None,
    ) -> Self:
        """Validate and normalize the user's arguments. `columns` may be one comma-separated string."""
        if isinstance(columns, str):
            columns = columns.replace("、", ",").replace("，", ",").split(",")
        return cls(
            format.lower() if format else None,
            _resolve_codec_name(encoding) if encoding else None,
            None if sheet is None else str(sheet),
            tuple(str(column).strip() for column in columns or ()),
        )


def _resolve_codec_name(encoding: str) -> str:
    try:
        "a".encode(encoding)  # Unlike `codecs.lookup`, this rejects non-text codecs such as base64.
    except LookupError, ValueError:
        raise SimstoreError(
            f"Unknown {format_option('encoding')} {encoding!r}: expected a text encoding such as utf-8, "
            "utf-16, cp932, euc-jp or cp1252."
        ) from None
    name = codecs.lookup(encoding).name
    # Files described as Shift_JIS usually contain the Windows extensions, such as ① and 髙.
    return "cp932" if name == "shift_jis" else name
