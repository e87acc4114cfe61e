"""Read kaikki.org's Wiktionary extracts: JSON Lines, with one record for each word and part of speech."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from simstore.errors import InputError, format_option
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.structured import read_json_lines
from simstore.io.unused import count_unused
from simstore.sources.dictionary.entries import Entry, parse_pos

_USED_FIELDS = (
    *("word", "title", "redirect", "pos", "lang", "lang_code", "senses"),  # Of a record.
    *("glosses", "alt_of", "form_of", "tags"),  # Of a sense.
)
# "Kanji spelling", "variant spelling", "old character form" and the like.
_SPELLING_TERMS = (
    "(?:漢字|異|別|ひらがな|平仮名|カタカナ|片仮名|かな|仮名|ローマ字)表記|[旧新異]字体|異体字|異綴"
)
# A gloss that only refers to another word. A bare 参照 needs a delimiter, because 循環参照 is a word.
_CROSS_REFERENCE_PATTERN = re.compile(
    rf"「?([^\s。、「」]{{1,30}}?)(?:」?\s?(?:の(?:{_SPELLING_TERMS})|を参照)|(?:」\s?|\s)参照)。?"
)
# Japanese Wiktionary's extract uses `form_of` for both spellings and inflections. Only the gloss differs.
_POINTER_PATTERN = re.compile(rf"{_SPELLING_TERMS}|表記|参照|仮名遣|略|に同じ|[異別]形")
_INFLECTION_PATTERN = re.compile(
    "(?:未然|連用|終止|連体|仮定|已然|命令|過去|否定|可能|受身|使役|複数|活用)形|分詞"
)
_SPELLING_TAGS = frozenset({"alt-of", "alternative", "abbreviation", "kanji", "hiragana", "katakana"})


def is_kaikki(file: InputFile) -> bool:
    return file.head.lstrip().startswith("{") and bool(re.search(r'"senses":\s*\[\s*\{', file.head))


def read_kaikki_entries(files: Sequence[InputFile], skipped: SkipCounter) -> Iterator[Entry]:
    """Yield one entry for each gloss. The caller counts each entry as stored or skipped."""
    field_counts: Counter[str] = Counter()
    for file in files:
        for line_number, record in read_json_lines(file):
            try:
                yield from skipped.iter_counted(_parse_record(record, skipped, field_counts))
            except AttributeError, LookupError, TypeError:
                raise InputError(
                    file,
                    "invalid kaikki record: expected an object with 'word' and 'senses'. "
                    f"Fix the line, or pass another {format_option('format')}.",
                    line_number,
                ) from None
    count_unused(skipped, "field", field_counts, _USED_FIELDS)


def _parse_record(
    record: dict[str, Any], skipped: SkipCounter, field_counts: Counter[str]
) -> Iterator[Entry]:
    if "redirect" in record or record.get("pos") in ("hard-redirect", "soft-redirect"):
        skipped.count_read()
        skipped.add("redirect", record.get("title") or record.get("word", ""))
        return
    word, pos = record["word"].strip(), parse_pos(record.get("pos", ""))
    language = record.get("lang_code", "").strip().lower() or None
    senses = record.get("senses") or [{}]
    field_counts.update(name for fields in (record, *senses) for name in fields)
    # A subsense lists its ancestors' glosses before its own. An ancestor may have no sense of its own.
    gloss_paths = [[gloss.strip() for gloss in sense.get("glosses") or [""]] for sense in senses]
    seen_glosses = {path[-1] for path in gloss_paths}
    for sense, (*ancestor_glosses, gloss) in zip(senses, gloss_paths, strict=True):
        if target := _find_target(sense, gloss):
            # Keep only the referenced word: the shared boilerplate would make all such headwords similar.
            yield Entry(word, target, pos, language)
        elif sense.get("form_of"):
            skipped.count_read()
            skipped.add("inflected form", word)
        else:
            for ancestor_gloss in ancestor_glosses:
                if ancestor_gloss not in seen_glosses:
                    seen_glosses.add(ancestor_gloss)
                    yield Entry(word, ancestor_gloss, pos, language)
            yield Entry(word, gloss, pos, language)


def _find_target(sense: dict[str, Any], gloss: str) -> str | None:
    """Return the word that `sense` refers to, unless it is an inflection or an ordinary definition."""
    if cross_reference := _CROSS_REFERENCE_PATTERN.fullmatch(gloss):
        return cross_reference[1]
    if not (references := sense.get("alt_of") or sense.get("form_of")):
        return None
    target: str = references[0]["word"].strip()
    description = gloss.replace(target, "")
    is_spelling = (
        sense.get("alt_of")
        or not _SPELLING_TAGS.isdisjoint(sense.get("tags", ()))
        or (_POINTER_PATTERN.search(description) and not _INFLECTION_PATTERN.search(description))
    )
    return target if is_spelling else None
