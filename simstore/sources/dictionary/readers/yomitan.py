"""Read Yomitan dictionaries: a zip archive or a directory of `term_bank_N.json` files.

A gloss is plain text or *structured content*, a JSON tree of HTML-like nodes.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from simstore.errors import InputError, format_option
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.structured import read_json_document
from simstore.io.unused import count_unused
from simstore.sources.dictionary.entries import Entry, parse_pos

# Unvalidated JSON: a value of another type raises an exception that `read_yomitan_entries` reports.
type _ContentNode = str | list[_ContentNode] | dict[str, Any] | None

_TERM_BANK_PATTERN = re.compile(r"term_bank_(\d+)\.json")
_AUXILIARY_FILE_PATTERN = re.compile(
    r"index\.json|(tag|term_meta|kanji|kanji_meta)_bank_\d+\.json"
    r"|.*\.(css|png|jpe?g|gif|svg|webp|avif|bmp|tiff?|ico|ttf|otf|woff2?)"
)
_IGNORED_TAGS = ("rt", "rp", "img", "details")  # Ruby annotations, images and collapsed sections.
# Values of a node's `data` attributes that mark it as something other than the definition.
_IGNORED_DATA_PATTERN = re.compile(
    "backlink|attribution|example|synonym|antonym|xref|forms|extra|preamble|^tags?$|-info$|用例|見出",
    re.IGNORECASE,
)
_HEADING_PATTERN = re.compile(r"[^\n。【]*【[^\n。]*\n")  # A first line such as よみ【漢字】.


def is_yomitan_file(file: InputFile, files: Sequence[InputFile]) -> bool:
    """Return whether `file` is a term bank, or an auxiliary file with a term bank among `files`."""
    if _AUXILIARY_FILE_PATTERN.fullmatch(file.name):
        return any(_TERM_BANK_PATTERN.fullmatch(sibling.name) for sibling in files)
    return bool(_TERM_BANK_PATTERN.fullmatch(file.name))


def read_yomitan_entries(files: Sequence[InputFile], skipped: SkipCounter) -> Iterator[Entry]:
    """Yield one entry for each sense. The caller counts each entry as stored or skipped."""
    node_counts: Counter[str] = Counter()
    # Shorter names first, so that term_bank_10.json follows term_bank_9.json.
    for file in sorted(files, key=lambda file: (PurePath(file.label).parent, len(file.name), file.name)):
        if _AUXILIARY_FILE_PATTERN.fullmatch(file.name):
            skipped.add_part("unused file", file.name)
            continue
        term_number = 0
        try:
            for term in read_json_document(file):
                term_number += 1
                yield from skipped.iter_counted(_parse_term(term, skipped, node_counts))
        except AttributeError, LookupError, TypeError, ValueError:
            raise InputError(
                file,
                f"invalid entry {term_number or 1}: expected a Yomitan term. "
                f"Fix the entry, or pass another {format_option('format')}.",
            ) from None
    count_unused(skipped, "element", node_counts)


def _parse_term(term: object, skipped: SkipCounter, node_counts: Counter[str]) -> Iterator[Entry]:
    if not isinstance(term, list):
        raise TypeError(term)
    word, _reading, tags, rules, _score, *remaining_fields = term
    word, tags, rules = word.strip(), tags or "", rules or ""
    # `rules` names the inflection classes. Nouns that take する, such as 勉強, have the class `vs` too.
    is_suru_verb = "vs" in rules.split() and word.endswith(("する", "為る"))
    pos = parse_pos(tags) or parse_pos(rules) or ("verb" if is_suru_verb else None)
    # In format version 1, each remaining field is a gloss. Later versions have one list of glosses.
    glosses = remaining_fields[0] if isinstance(remaining_fields[0], list) else remaining_fields
    for gloss in glosses or [""]:
        if reason := _get_skip_reason(gloss, tags):
            skipped.count_read()
            skipped.add(reason, word)
            continue
        if isinstance(gloss, dict):
            gloss = _remove_ignored_nodes(gloss.get("text") or gloss.get("content"), node_counts)
        for sense_node in list(_iter_sense_nodes(gloss)) or [gloss]:
            text = _extract_text(sense_node).strip()
            lines = text.split("\n")[bool(_HEADING_PATTERN.match(text)) :]
            yield Entry(word, "\n".join(filter(None, map(str.strip, lines))), pos)


def _get_skip_reason(gloss: object, tags: str) -> str | None:
    if "forms" in tags.split():  # JMdict lists a word's spellings in a term of their own.
        return "list of spellings"
    if isinstance(gloss, list):
        return "inflected form"
    return "image" if isinstance(gloss, dict) and gloss.get("type") == "image" else None


def _remove_ignored_nodes(node: _ContentNode, node_counts: Counter[str]) -> _ContentNode:
    """Return a copy of `node` without the nodes that are not part of a definition, and count those."""
    if isinstance(node, list):
        return [kept for child in node if (kept := _remove_ignored_nodes(child, node_counts)) is not None]
    if not isinstance(node, dict):
        return node
    if ignored_name := _get_ignored_name(node):
        node_counts[ignored_name] += 1
        return None
    return node | {"content": _remove_ignored_nodes(node.get("content"), node_counts)}


def _iter_sense_nodes(node: _ContentNode) -> Iterator[_ContentNode]:
    """Yield the items of each `ol` or `ul` descendant that is marked as the list of glosses."""
    if isinstance(node, list):
        for child in node:
            yield from _iter_sense_nodes(child)
    elif isinstance(node, dict):
        content = node.get("content")
        if node.get("tag") in ("ol", "ul") and node.get("data", {}).get("content") in ("glosses", "glossary"):
            yield from content if isinstance(content, list) else [content]
        else:
            yield from _iter_sense_nodes(content)


def _extract_text(node: _ContentNode) -> str:
    """Return the text of `node`, with line breaks around each block-level element."""
    if isinstance(node, str):
        return node
    if isinstance(node, list):
        return "".join(map(_extract_text, node))
    if node is None:
        return ""
    text = _extract_text(node.get("content"))
    return text if node.get("tag") in ("span", "a", "ruby") else f"\n{text}\n"


def _get_ignored_name(node: dict[str, Any]) -> str | None:
    """Return the tag or the `data` value that excludes `node` from the definition, if any."""
    if node.get("tag") in _IGNORED_TAGS:
        return str(node["tag"])
    return next(filter(_IGNORED_DATA_PATTERN.search, map(str, node.get("data", {}).values())), None)
