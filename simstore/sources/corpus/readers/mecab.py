"""MeCab's output with IPADIC, JUMAN or UniDic features, and Sudachi's. Each line shows its own dialect."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.sources.corpus.readers import morphemes
from simstore.sources.corpus.readers.blocks import Block, NumberedText
from simstore.sources.corpus.readers.document import ParsedDocument
from simstore.sources.corpus.readers.inflection import derive_base_form
from simstore.sources.corpus.readers.probe import FileProbe
from simstore.text.japanese import is_tag, make_tagged_term
from simstore.text.tokens import Term

EXPECTED_LINE = "a surface form, a tab and comma-separated features, or UniDic's tab-separated columns"
_SIGNATURE = re.compile(
    r"^[^\t\n]+\t(?:[ぁ-鿿]+,[^,\t\n]*,[^,\t\n]*,[^,\t\n]*,"
    r"|(?:[^\t\n]*\t){3}(?:名詞|動詞|助詞|補助記号|形容詞)-)",
    re.MULTILINE,
)
_MIN_UNIDIC_FEATURE_COUNT = 17
_UNIDIC_BASE_FORM_INDEX = 10  # `orthBase`. UniDic's `lemma` changes the spelling.
_IPADIC_BASE_FORM_INDEX = 6
_SUDACHI_FEATURE_COUNT = 6
# JUMAN has a reading where the other dictionaries have one of these.
_CONJUGATION_FORM = re.compile(r"\*?$|.*(形|接続|語幹|命令|縮約|特殊|語法)")
_MAX_FEATURES_LENGTH = 10_000  # Below the field size limit of `csv`.
_DIALECT_SAMPLE_LINE_COUNT = 200


class _Analysis(NamedTuple):
    dialect: str | None  # None for an unknown word, whose features are alike in all dictionaries.
    base_form: str  # Empty if it is the surface form.
    tag: str


def is_mecab(probe: FileProbe) -> bool:
    return probe.is_analyzer_output(_SIGNATURE)


def split_file(file: InputFile, size: int, skipped: SkipCounter) -> Iterator[NumberedText]:
    """Split `file` at sentence ends, and record the most frequent dialect of its first lines."""
    lines = file.head.split("\n", _DIALECT_SAMPLE_LINE_COUNT)[:_DIALECT_SAMPLE_LINE_COUNT]
    analyses = (_parse_columns(*line.split("\t")) for line in lines)
    dialects = Counter(analysis.dialect for analysis in analyses if analysis and analysis.dialect)
    for dialect, _ in dialects.most_common(1):
        file.record_guess("dialect", dialect)
    return morphemes.split_file(file, size, skipped)


def parse_block(block: Block) -> ParsedDocument:
    return morphemes.parse_morpheme_lines(block, parse_morpheme, EXPECTED_LINE)


@lru_cache(1 << 16)
def parse_morpheme(line: str) -> Term | None:
    """Return the term of one line, or None if the line is invalid."""
    if line.startswith("\t") and line.lstrip(" \t").startswith("空白,"):  # Sudachi prints a tab as a token.
        return make_tagged_term(" ", "", "空白")
    surface, *columns = line.split("\t")
    if not surface or not (analysis := _parse_columns(surface, *columns)):
        return None
    if analysis.dialect == "juman":
        return morphemes.make_juman_term(surface, analysis.base_form, analysis.tag)
    return make_tagged_term(surface, analysis.base_form, analysis.tag)


def _parse_columns(surface: str, *columns: str) -> _Analysis | None:
    features = _split_features(columns[0]) if columns else []
    if len(features) < 4:
        return _parse_unidic_columns(surface, *columns)
    tag = ",".join(features[:4])
    if len(features) == _SUDACHI_FEATURE_COUNT and len(columns) > 1:
        # The normalized form follows and, with the option -a, the dictionary form and two or more columns.
        base_form = columns[2] if len(columns) > 4 else derive_base_form(surface, columns[1], *features[4:])
        return _Analysis("sudachi", base_form, tag)
    if len(features) <= _IPADIC_BASE_FORM_INDEX or "," in surface:  # An unquoted comma shifts the features.
        return _Analysis(None, "", tag)
    if len(features) >= _MIN_UNIDIC_FEATURE_COUNT:
        return _Analysis("unidic", features[_UNIDIC_BASE_FORM_INDEX], tag)
    if (
        features[0] == "特殊"
        or features[6].startswith("代表表記:")
        or not _CONJUGATION_FORM.match(features[5])
    ):
        return _Analysis("juman", features[4], ",".join(features[:2]))
    base_form = features[_IPADIC_BASE_FORM_INDEX]
    return _Analysis(None if base_form == "*" else "ipadic", base_form, tag)


def _split_features(text: str) -> list[str]:
    """Split comma-separated features. MeCab quotes one that contains a comma."""
    has_quoted_feature = ',"' in text and ',",' not in text and len(text) < _MAX_FEATURES_LENGTH
    return next(csv.reader([text])) if has_quoted_feature else text.split(",")


def _parse_unidic_columns(surface: str, *columns: str) -> _Analysis | None:
    """Parse the default layout of UniDic's `dicrc`. Trailing empty columns may be missing."""
    _pronunciation, _reading, lemma, tag, conjugation_type, conjugation_form, *_ = *columns, *[""] * 6
    tag = "未知語" if tag == "UNK" else tag.replace("-", ",")
    if not is_tag(tag):
        return None
    return _Analysis("unidic", derive_base_form(surface, lemma, conjugation_type, conjugation_form), tag)
