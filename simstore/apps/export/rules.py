"""The writers of synonym rules for Solr, Elasticsearch's synonyms API and Querqy.

Each rule is one-way, and keeps its word: `word => word, synonym, ...`.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import groupby
from typing import NamedTuple, TextIO

from simstore.io.atomic import OutputPath, open_atomic
from simstore.io.skipped import format_count
from simstore.progress import log

BOOSTED_FORMATS = ("solr", "querqy")

_SOLR_SYNTAX = re.compile(r"[\\,]|=(?=>)|^#")
_QUERQY_SYNTAX = re.compile(r'[\\*#"]')
# Querqy cannot escape a field name, a placeholder, a property or an arrow.
_QUERQY_UNSUPPORTED = re.compile(r"\S:\S|\$\d|^@|=>")
_WHITESPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f]+")
_ELASTICSEARCH_RULE_LIMIT = 10_000  # For one synonyms set, in version 8.


class WeightedPair(NamedTuple):
    word: str
    synonym: str
    boost: float | None = None


def write_rules(pairs: Iterable[WeightedPair], format: str, to: OutputPath) -> None:
    """Write one rule for each run of `pairs` that share their word."""
    with open_atomic(to) as stream:
        _WRITERS[format](pairs, stream)


def _write_solr(pairs: Iterable[WeightedPair], stream: TextIO) -> None:
    stream.writelines(f"{rule}\n" for _, rule in _iter_solr_rules(pairs))


def _write_elasticsearch(pairs: Iterable[WeightedPair], stream: TextIO) -> None:
    """Write the body of `PUT _synonyms/NAME`. A rule's id depends only on its word, so it is stable."""
    lines = [
        json.dumps({"id": sha256(word.encode()).hexdigest()[:16], "synonyms": rule}, ensure_ascii=False)
        for word, rule in _iter_solr_rules(pairs)
    ]
    stream.write('{"synonyms_set": [\n' + ",\n".join(lines) + "\n]}\n")
    if len(lines) > _ELASTICSEARCH_RULE_LIMIT:
        log.warning(
            "There are %s rules, and Elasticsearch 8 allows %s in a synonyms set. Select fewer pairs, or "
            "use the solr format as a synonyms file.",
            f"{len(lines):,}",
            f"{_ELASTICSEARCH_RULE_LIMIT:,}",
        )


def _write_querqy(pairs: Iterable[WeightedPair], stream: TextIO) -> None:
    """Write rules for the Common Rules rewriter, which keeps the matched word itself."""
    for word, word_pairs in groupby(_drop_unsupported(pairs, _QUERQY_UNSUPPORTED), lambda pair: pair.word):
        stream.write(f"{_escape_term(word, _QUERQY_SYNTAX)} =>\n")
        for _, synonym, boost in word_pairs:
            weight = "" if boost is None else f"({boost:.2f})"
            stream.write(f"  SYNONYM{weight}: {_escape_term(synonym, _QUERQY_SYNTAX)}\n")
        stream.write("\n")


def _iter_solr_rules(pairs: Iterable[WeightedPair]) -> Iterator[tuple[str, str]]:
    """Yield each word with its rule. A boost has the syntax of Solr's DelimitedBoostFilter."""
    for word, word_pairs in groupby(pairs, lambda pair: pair.word):
        term = _escape_term(word, _SOLR_SYNTAX)
        synonyms = (
            _escape_term(synonym, _SOLR_SYNTAX) + ("" if boost is None else f"|{boost:.2f}")
            for _, synonym, boost in word_pairs
        )
        yield word, f"{term} => {', '.join([term, *synonyms])}"


def _drop_unsupported(pairs: Iterable[WeightedPair], pattern: re.Pattern[str]) -> Iterator[WeightedPair]:
    omitted_terms = []
    for pair in pairs:
        if term := next(filter(pattern.search, pair[:2]), None):
            omitted_terms.append(term)
        else:
            yield pair
    if omitted_terms:
        examples = format_count(len(omitted_terms), omitted_terms[:3])
        log.warning("Pairs omitted because the format cannot express a term: %s", examples)


def _escape_term(term: str, syntax: re.Pattern[str]) -> str:
    return syntax.sub(r"\\\g<0>", _WHITESPACE_OR_CONTROL.sub(" ", term).strip())


_WRITERS: dict[str, Callable[[Iterable[WeightedPair], TextIO], None]] = {
    "solr": _write_solr,
    "elasticsearch": _write_elasticsearch,
    "querqy": _write_querqy,
}
RULE_FORMATS = tuple(_WRITERS)
