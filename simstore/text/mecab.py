"""Japanese morphological analysis with MeCab and unidic-lite, through fugashi."""

import csv
import re
import shlex
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, Protocol

END_OF_TEXT = "EOS"

_BASE_FORM_INDEX = 10  # Of orthBase among the features.
# Control characters, line separators and surrogates. MeCab stops at NUL, and a surrogate has no UTF-8 form.
_UNSUPPORTED_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
# MeCab crashes on very long input. Split at a sentence end, else at a comma or a space, else at the limit.
_MAX_SEGMENT_LENGTH = 1000
_SEGMENT = re.compile(".{1,N}$|.{1,N}[。!?]|.{1,N}[、, ]|.{N}".replace("N", str(_MAX_SEGMENT_LENGTH)))


class Morpheme(NamedTuple):
    surface: str
    pos: str  # The first field of the UniDic tag, such as 名詞.
    base_form: str  # UniDic's orthBase.
    kana: str  # May be empty.


class _Tagger(Protocol):
    def parse(self, text: str, /) -> str: ...


def parse_texts(texts: list[str]) -> str:
    """Return a line `surface TAB context_id` for each morpheme, and a line `END_OF_TEXT` after each text.

    `texts` must have passed `replace_unsupported_characters`.
    A surface includes its leading spaces. Printing the features would make MeCab about 50% slower, so
    `get_tag` and `find_base_form` recover them from the context id, once for each distinct morpheme.
    """
    parse = load_tagger(r"%M\t%phl\n").parse

    def parse_text(text: str) -> str:
        if len(text) <= _MAX_SEGMENT_LENGTH:
            return parse(text)
        outputs = (parse(segment).removesuffix(END_OF_TEXT) for segment in _SEGMENT.findall(text))
        return "".join(outputs) + END_OF_TEXT

    return "\n".join(map(parse_text, texts))


def parse_word(word: str) -> list[Morpheme]:
    """Return the morphemes of a short, cleaned text, with their features."""
    tagger = load_tagger(r"%m\t%f[0]\t%f[10]\t%f[17]\n", unknown_format=r"%m\t%f[0]\t%m\t%m\n")
    return [
        Morpheme(*line.split("\t"))
        for segment in _SEGMENT.findall(replace_unsupported_characters(word))
        for line in tagger.parse(segment).split("\n")[:-1]
    ]


def get_tag(context_id: str) -> str:
    """Return the four part-of-speech fields of a left context id, such as 名詞,普通名詞,一般,*."""
    return _load_tags()[context_id]


def find_base_form(surface: str, context_id: str) -> str:
    """Return UniDic's orthBase for an inflected morpheme, or `surface` if it has no entry.

    Among entries with the same surface and context id, MeCab selects the one with the lowest word cost.
    """
    entries = list_entries(surface, context_id)
    return entries[0][1][_BASE_FORM_INDEX] if entries else surface


def list_entries(surface: str, context_id: str) -> list[tuple[int, list[str]]]:
    """Return the word cost and the features of each entry with this surface and context id, by cost."""
    tagger = load_tagger(r"%m\t%phl\t%pw\t%H\n", unknown_format=r"\n", options="--all-morphs")
    prefix = f"{surface}\t{context_id}\t"
    entries = [line.split("\t")[2:] for line in tagger.parse(surface).split("\n") if line.startswith(prefix)]
    return sorted(
        ((int(cost), next(csv.reader([features]))) for cost, features in entries), key=itemgetter(0)
    )


def has_entry(word: str) -> bool:
    """Return whether MeCab analyses `word` as one morpheme of its dictionary."""
    tagger = load_tagger("k", unknown_format="u")
    return len(word) <= _MAX_SEGMENT_LENGTH and tagger.parse(word) == f"k{END_OF_TEXT}"


def compute_path_cost(text: str) -> int:
    """Return the cost of the best analysis of a short text. A lower cost is more likely."""
    return int(load_tagger(" ", options="-E %pc").parse(text))


def replace_unsupported_characters(text: str) -> str:
    return text if text.isprintable() else _UNSUPPORTED_CHARACTER.sub(" ", text)


@cache
def load_tagger(node_format: str, unknown_format: str | None = None, options: str = "") -> _Tagger:
    """Return a tagger that prints dictionary words in `node_format`, and other words in `unknown_format`."""
    import fugashi

    directory = get_dictionary_directory()
    arguments = ["-r", str(directory / "mecabrc"), "-d", str(directory), "-O", "", "-E", END_OF_TEXT]
    arguments += ["-F", node_format, "-U", unknown_format or node_format, *options.split()]
    tagger: _Tagger = fugashi.GenericTagger(shlex.join(arguments))
    return tagger


@cache
def _load_tags() -> dict[str, str]:
    return {
        context_id: ",".join(features.split(",", 4)[:4]) for context_id, features in load_contexts().items()
    }


def load_contexts() -> dict[str, str]:
    """Return the comma-separated features of each left context id."""
    lines = (get_dictionary_directory() / "left-id.def").read_text(encoding="utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)


def get_dictionary_directory() -> Path:
    import unidic_lite

    return Path(unidic_lite.DICDIR)
