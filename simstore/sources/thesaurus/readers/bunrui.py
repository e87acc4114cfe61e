"""Read 分類語彙表: its database bunruidb.txt, and tables that assign its class numbers to words."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate

from simstore.errors import InputError
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, open_table
from simstore.io.word_lists import WORD
from simstore.sources.thesaurus.graph import Sense, Thesaurus
from simstore.sources.thesaurus.readers.hierarchies import ROOT_KEY
from simstore.text.normalization import normalize_word

CLASS_NUMBER_COLUMNS = (
    Column("word", ("見出し本体", *WORD.aliases)),
    Column("class_number", ("分類番号",)),
    Column("class_label", ("分類ラベル",), optional=True, named_only=True),
    Column("entry_number", optional=True, named_only=True),
    Column("variants", optional=True, named_only=True),
)

# Accepts numbers from which a spreadsheet has removed zeros: 1.1 for 1.1000, and -1 for -01.
_CLASS_NUMBER_PATTERN = re.compile(r"([1-4])[.,]([0-9]{1,4})((?:-[0-9]{1,3}){0,3})")
_MIN_RECORD_FIELDS = 13  # A record has 15, but the last two are readings, which are not used.
# － marks an affix, and … the rest of a phrase: －的, …に基づく. Converters map － to several code points.
_AFFIX_MARK_PATTERN = re.compile(r"^(?:[-－−‐―…]|\.\.\.)+|(?:[-－−‐―…]|\.\.\.)+$")
_MISSING_CHARACTER = "〓"  # Replaces a character that Shift_JIS lacks.
# By the first digit of a class number, which is its 類.
_SENSE_BY_DIGIT = {"1": Sense(pos="noun"), "2": Sense(pos="verb"), "3": Sense(pos="adjective"), "4": Sense()}


def is_bunruidb_record(cells: Sequence[str]) -> bool:
    return (
        len(cells) >= _MIN_RECORD_FIELDS
        and cells[3] in ("体", "用", "相", "他")
        and bool(_CLASS_NUMBER_PATTERN.fullmatch(cells[7]))
    )


def read_bunruidb(file: InputFile, thesaurus: Thesaurus, skipped: SkipCounter) -> None:
    """Read bunruidb.txt, whose fields are specified in kaisetsu.txt of the 増補改訂版データベース."""
    has_records = False
    labels_by_key: dict[str, Sequence[str]] = {}
    senses = []
    for line_number, cells in open_table(file).iter_rows(skipped):
        if not is_bunruidb_record(cells):
            if has_records:
                problem = "invalid 分類語彙表 record: expected the 15 fields of bunruidb.txt. Fix the line."
                raise InputError(file, problem, line_number)
            skipped.add("above the first record", f"{file.name}:{line_number}")
            continue
        has_records = True
        record_type, labels, number_parts = cells[2], cells[3:7], cells[7:10]
        word = normalize_word(_remove_affix_marks(cells[12]))
        if word in ("*", ""):
            skipped.add("divider record" if word else "no word", f"{file.name}:{line_number}")
        elif record_type.upper() == "B" and re.search("[・/]", word):
            skipped.add("joint heading, whose parts follow it", word)
        elif _MISSING_CHARACTER in word:
            skipped.add("character missing from Shift_JIS", word)
        else:
            key = _parse_class_number(file, "-".join(number_parts), line_number)
            labels_by_key.setdefault(key, labels)
            senses.append((word, key))
            skipped.count_stored()
    _add_senses(thesaurus, labels_by_key, senses)


def read_class_number_table(file: InputFile, thesaurus: Thesaurus, skipped: SkipCounter) -> None:
    """Read a table of `CLASS_NUMBER_COLUMNS`.

    The `|`-separated `variants` join the word's node, so that 東京 is found where UniDic lists トウキョウ.
    """
    columns = open_table(file, CLASS_NUMBER_COLUMNS).read_columns(skipped)
    labels_by_key: dict[str, Sequence[str]] = {}
    senses, variant_senses = [], []
    for line_number, word, class_number, labels, entry_number, variants in zip(
        *columns.values(), strict=True
    ):
        key = _parse_class_number(file, entry_number or class_number, line_number)
        if not labels_by_key.get(key):
            labels_by_key[key] = labels.split("-", 3) if labels else []
        senses.append((_remove_affix_marks(word), key))
        variant_senses += [
            (_remove_affix_marks(text), key) for text in variants.split("|") if normalize_word(text)
        ]
    skipped.count_stored(len(senses))
    # Variants are last, so that a word's senses as a variant are numbered after the senses of its own rows.
    _add_senses(thesaurus, labels_by_key, senses + variant_senses)


def _remove_affix_marks(word: str) -> str:
    """Remove leading and trailing marks, unless they are the entire word."""
    return _AFFIX_MARK_PATTERN.sub("", word).strip() or word


def _parse_class_number(file: InputFile, text: str, line_number: int) -> str:
    """Return the node key: the zero-padded number, down to 段落 and 小段落 if present: 1.5501-03-01."""
    if not (match := _CLASS_NUMBER_PATTERN.fullmatch(normalize_word(text))):
        problem = (
            f"invalid class number {text[:40]!r}: expected a 分類語彙表 number such as 1.5501. Fix the line."
        )
        raise InputError(file, problem, line_number)
    return "-".join([f"{match[1]}.{match[2]:0<4}", *(part.zfill(2) for part in match[3].split("-")[1:3])])


def _add_senses(
    thesaurus: Thesaurus, labels_by_key: Mapping[str, Sequence[str]], senses: Sequence[tuple[str, str]]
) -> None:
    """Add each (word, key) of `senses`, and the classes above it."""
    for key in sorted(labels_by_key):  # A class that several 類 share gets its label from the first.
        _add_class_path(thesaurus, key, labels_by_key[key])
    for word, key in senses:
        thesaurus.add_word(word, key, _SENSE_BY_DIGIT[key[0]])


def _add_class_path(thesaurus: Thesaurus, key: str, labels: Sequence[str]) -> None:
    """Add the classes from the root down to `key`: 部門, 中項目, 分類項目, 類, 段落 and 小段落.

    `labels` names the 類, 部門, 中項目 and 分類項目. 類 is the part of speech. The other digits have the same
    meaning in 体, 用 and 相, which share the first three levels. 他 has its own numbering and no 部門.
    """
    names = [label.strip("*＊") for label in labels] + [""] * 4
    prefix = "他" if key[0] == "4" else "*"
    division = ("他", names[0]) if prefix == "他" else (prefix + key[1:3], names[1])
    path = [division, (prefix + key[1:4], names[2]), (prefix + key[1:6], names[3]), (key[:6], names[3])]
    path += [(path_key, "") for path_key in accumulate(key.split("-"), "{}-{}".format)][1:]
    thesaurus.add_class(parent_key := ROOT_KEY)
    for path_key, label in path:
        if label or path_key not in thesaurus.nodes:
            thesaurus.add_class(path_key, label, parent_key)
        parent_key = path_key
