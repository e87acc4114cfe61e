"""The reader of review sheets: CSV files of word pairs in which a person enters verdicts."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from simstore.errors import InputError
from simstore.io.files import InputFile
from simstore.io.tables.columns import Column, ColumnRequest
from simstore.io.tables.delimited import detect_dialect
from simstore.io.tables.reader import is_binary_table
from simstore.text.normalization import normalize_word

type Verdict = bool | None  # True accepts the pair, False rejects it, and None is undecided.

_COLUMNS = (
    Column("word", ("単語",)),
    Column("neighbor", ("neighbour", "synonym", "類義語")),
    Column("score", ("スコア",), optional=True, named_only=True),
    Column("why", ("理由",), optional=True, named_only=True),
    Column("verdict", ("判定",)),
)
_REQUIRED_COLUMNS = ("word", "neighbor", "verdict")
# The letter x is not a verdict: it means "rejected" in Japan and "selected" elsewhere.
_ACCEPT_SPELLINGS = "accept accepted yes y ok true 1 ○ 〇 ◯ ◎ ✓ ✔ 採用 承認 はい"
_REJECT_SPELLINGS = "reject rejected no n ng false 0 × ✕ ✖ ✗ 不採用 却下 いいえ"
_VERDICTS_BY_SPELLING: dict[str, Verdict] = {
    **dict.fromkeys(_ACCEPT_SPELLINGS.split(), True),
    **dict.fromkeys(_REJECT_SPELLINGS.split(), False),
    **dict.fromkeys(("", "?", "maybe", "pending", "△", "保留")),
}


class ReviewEntry(NamedTuple):
    """A row that has both words of a pair."""

    line: int
    cells: list[str]  # The same list object as in `ReviewSheet.rows`, so an edit is written back.
    verdict: Verdict


@dataclass(frozen=True)
class ReviewSheet:
    separator: str
    rows: list[list[str]]  # Every row and cell, including any title or notes that a person added.
    column_indices: dict[str, int]
    entries: list[ReviewEntry]

    @classmethod
    def create_empty(cls, separator: str) -> Self:
        """Return a sheet that has only the header row."""
        header = [column.name for column in _COLUMNS]
        return cls(separator, [header], {name: index for index, name in enumerate(header)}, [])

    def append_row(self, **values: str) -> None:
        """Append `values`, which are keyed by column name. Skip those whose column the sheet lacks."""
        cells = [""] * (max(self.column_indices.values()) + 1)
        for name, index in self.column_indices.items():
            cells[index] = values.get(name, "")
        self.rows.append(cells)


def is_review_sheet(file: InputFile) -> bool:
    """Return whether `file`, which may have any content, has the header of a review sheet."""
    request = ColumnRequest(file, _COLUMNS)
    try:
        source = detect_dialect(
            file, len(_REQUIRED_COLUMNS), lambda rows: request.find_header_index(rows) is not None
        )
        return request.find_header_index(source.read_sample_rows()) is not None
    except InputError:
        return False


def read_review_sheet(file: InputFile) -> ReviewSheet:
    """Parse `file`. Raises `InputError` for a missing header, an unknown verdict or an incomplete pair."""
    if is_binary_table(file):
        raise InputError(file, "a review sheet cannot be a workbook. Save it as CSV UTF-8.")
    request = ColumnRequest(file, _COLUMNS)
    source = detect_dialect(
        file, len(_REQUIRED_COLUMNS), lambda rows: request.find_header_index(rows) is not None
    )
    numbered_rows = [row for batch in source.iter_batches() for row in zip(*batch, strict=True)]
    if (header_index := request.find_header_index(numbered_rows)) is None:
        raise InputError(
            file,
            "no header: expected the columns word, neighbor and verdict. Restore it, or name a new file.",
        )
    _, header = numbered_rows[header_index]
    column_indices = request.resolve_column_indices(header, list(range(len(header))))
    entries = []
    for line, cells in numbered_rows[header_index + 1 :]:
        if cells == header or not "".join(cells).strip():
            continue
        cells += [""] * (len(header) - len(cells))
        word, neighbor, raw_verdict = (cells[column_indices[name]].strip() for name in _REQUIRED_COLUMNS)
        # U+FE0F is the variation selector that follows an emoji.
        if (spelling := normalize_word(raw_verdict).rstrip("\ufe0f.。")) not in _VERDICTS_BY_SPELLING:
            problem = f"invalid verdict {raw_verdict[:40]!r}: expected accept, reject, ○, × or an empty cell."
            raise InputError(file, problem, line)
        if word and neighbor:
            entries.append(ReviewEntry(line, cells, _VERDICTS_BY_SPELLING[spelling]))
        elif raw_verdict:
            raise InputError(file, "a verdict needs two words. Fill them in, or remove the row.", line)
    return ReviewSheet(source.separator, [cells for _, cells in numbered_rows], column_indices, entries)
