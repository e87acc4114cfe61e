"""Parser for WN-LMF, the Global WordNet Association's XML, and for the older LMF of Japanese WordNet."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple
from xml.etree.ElementTree import Element

from simstore.errors import InputError
from simstore.io.files import InputFile
from simstore.io.garbage_collection import disable_gc
from simstore.io.skipped import SkipCounter
from simstore.io.structured import iter_xml_elements
from simstore.io.tables.reader import is_binary_table
from simstore.io.unused import count_unused
from simstore.progress import log
from simstore.sources.wordnet.synsets import POS_BY_SYNSET_TYPE, Synset, SynsetMember, parse_lemma

# The elements that only one of the two source kinds uses.
DEFINITION_TAGS = ("Definition",)
GRAPH_TAGS = ("SynsetRelation", "SynsetRelations", "SenseRelation", "Count", "Requires")

_LEXICON_TAGS = ("Lexicon", "LexiconExtension")
_ENTRY_TAGS = ("LexicalEntry", "ExternalLexicalEntry")
_SYNSET_TAGS = ("Synset", "ExternalSynset")
_STREAMED_TAGS = {"LexicalResource", *_LEXICON_TAGS, *_ENTRY_TAGS, *_SYNSET_TAGS}
_COMMON_TAGS = {*_STREAMED_TAGS, "Extends", "Lemma", "ExternalLemma", "Form", "Sense", "ExternalSense"}
_UNASSIGNED_ILIS = ("", "in")  # `in` proposes a new concept.
_LANGUAGE_BY_ISO_639_3_CODE = {"jpn": "ja", "eng": "en"}
_JAPANESE_CHARACTER_PATTERN = re.compile("[ぁ-ヿ㐀-鿿]")
# Japanese WordNet 1.1 abbreviates the relation names.
_RELATION_BY_ABBREVIATION = {
    "hype": "hypernym",
    "hypo": "hyponym",
    "inst": "instance_hypernym",
    "hasi": "instance_hyponym",
    "mprt": "mero_part",
    "mmem": "mero_member",
    "msub": "mero_substance",
    "hprt": "holo_part",
    "hmem": "holo_member",
    "hsub": "holo_substance",
    "sim": "similar",
    "attr": "attribute",
    "enta": "entails",
    "caus": "causes",
    "ants": "antonym",
}


class _Sense(NamedTuple):
    id: str
    synset_id: str
    number: int | None  # The `n` attribute.


@dataclass(slots=True)
class _Entry:
    word: str
    pos: str | None
    script: str
    index: str  # Entries with the same index share one sequence of sense numbers.
    language: str | None = None
    spellings: list[str] = field(default_factory=list)  # Other than `word`.
    senses: list[_Sense] = field(default_factory=list)


class _SynsetContent(NamedTuple):
    """A `Synset` or an `ExternalSynset`, before its lexicon's language is known."""

    id: str
    pos: str | None
    ili: str
    definitions: list[tuple[str | None, str]]  # (language attribute, text)
    links: list[tuple[str, str]]


def is_lmf(file: InputFile) -> bool:
    if is_binary_table(file):
        return False
    return file.head.lstrip().startswith("<") and "<LexicalResource" in file.head


@disable_gc()
def read_lmf(files: Sequence[InputFile], skipped: SkipCounter, used_tags: Collection[str]) -> list[Synset]:
    """Return the synsets of every lexicon in `files`. A link's target id may be missing from the result.

    Each member is a row, which the caller counts as stored or skipped. `used_tags` is `DEFINITION_TAGS` or
    `GRAPH_TAGS`; the elements of the other, and those that are never read, are counted in `skipped`.
    """
    parser = _LmfParser(skipped)
    for file in files:
        parser.parse_file(file)
    synsets = parser.resolve_synsets(uses_definitions="Definition" in used_tags)
    for tag, lexicon_id in parser.dependencies:
        if lexicon_id not in parser.lexicon_ids and (tag == "Extends" or tag in used_tags):
            skipped.add_part("missing lexicon", lexicon_id)
            log.warning("The wordnet is incomplete without the lexicon %r. Also pass its file.", lexicon_id)
    count_unused(skipped, "element", parser.tag_counts, {*_COMMON_TAGS, *used_tags})
    return synsets


class _LmfParser:
    """Collects the elements of all files first, because a reference may point into a later file."""

    def __init__(self, skipped: SkipCounter) -> None:
        self.tag_counts: Counter[str] = Counter()
        self.lexicon_ids: set[str] = set()
        self.dependencies: dict[tuple[str, str], None] = {}  # An ordered set of (tag, lexicon id).
        self._skipped = skipped
        self._entries: list[_Entry] = []
        self._entry_by_id: dict[str, _Entry] = {}
        self._synsets: dict[str, Synset] = {}
        self._definitions: dict[str, list[tuple[str | None, str]]] = {}  # By synset id.
        # For each lexicon: whether it depends on another, its id, and its synset ids by ILI.
        self._ili_indexes: list[tuple[bool, str, dict[str, str]]] = []
        self._external_entries: list[tuple[InputFile, Element]] = []
        self._external_synsets: list[tuple[_SynsetContent, str | None]] = []  # With the extension's language.
        self._frequencies: Counter[str] = Counter()  # By sense id.
        self._sense_links: list[tuple[str, str, str]] = []  # (sense id, relation, target id)

    def parse_file(self, file: InputFile) -> None:
        first_entry_index = len(self._entries)
        contents: dict[str, list[_SynsetContent]] = {tag: [] for tag in _SYNSET_TAGS}
        for element in iter_xml_elements(file, _STREAMED_TAGS):
            self.tag_counts.update(map(attrgetter("tag"), element.iter()))
            if element.tag == "LexicalEntry":
                self._add_entry(file, element)
            elif element.tag == "ExternalLexicalEntry":
                self._external_entries.append((file, element))
            elif element.tag in _SYNSET_TAGS:
                contents[element.tag].append(_parse_synset(file, element))
            else:  # An element is yielded at its end tag, so a lexicon follows its content.
                language = element.get("language")
                for entry in self._entries[first_entry_index:]:
                    entry.language = language
                self._add_lexicon(element, contents["Synset"])
                self._external_synsets += [(content, language) for content in contents["ExternalSynset"]]
                first_entry_index, contents = len(self._entries), {tag: [] for tag in _SYNSET_TAGS}

    def resolve_synsets(self, *, uses_definitions: bool) -> list[Synset]:
        self._apply_extensions()
        self._add_members()
        self._add_sense_links()
        id_by_ili: dict[str, str] = {}
        for *_, synset_ids in sorted(self._ili_indexes, key=lambda index: index[:2]):
            for ili, synset_id in synset_ids.items():
                if id_by_ili.setdefault(ili, synset_id) != synset_id:
                    self._synsets[synset_id].equivalent_id = id_by_ili[ili]
        for synset in self._synsets.values():
            synset.links = list(dict.fromkeys(synset.links))
            if uses_definitions:
                synset.gloss = self._select_gloss(synset)
        return list(self._synsets.values())

    def _add_lexicon(self, element: Element, contents: Iterable[_SynsetContent]) -> None:
        lexicon_id, language = element.get("id", ""), element.get("language")
        self.lexicon_ids.add(lexicon_id)
        # WN-LMF 1.4 renames the `id` attribute of these elements to `ref`.
        dependencies = [
            (child.tag, child.get("ref") or child.get("id", ""))
            for child in element
            if child.tag in ("Requires", "Extends")
        ]
        self.dependencies |= dict.fromkeys(dependencies)
        id_by_ili: dict[str, str] = {}
        for content in contents:
            if content.id in self._synsets:
                self._skipped.add_part("repeated synset", content.id)
                continue
            self._synsets[content.id] = Synset(
                content.id, content.pos, language=language, links=content.links
            )
            self._definitions[content.id] = content.definitions
            if content.ili not in _UNASSIGNED_ILIS:
                id_by_ili.setdefault(content.ili, content.id)
        self._ili_indexes.append((bool(dependencies), lexicon_id, id_by_ili))

    def _add_entry(self, file: InputFile, element: Element) -> None:
        lemma = element.find("Lemma")
        attributes = {} if lemma is None else lemma.attrib
        pos = POS_BY_SYNSET_TYPE.get(attributes.get("partOfSpeech", ""))
        if not (word := parse_lemma(attributes.get("writtenForm", ""), pos)):
            self._skip_entry("no written form", element)
            return
        entry = _Entry(word, pos, attributes.get("script", "Latn"), element.get("index") or word)
        self._entries.append(entry)
        self._entry_by_id[element.get("id", "")] = entry
        self._extend_entry(file, entry, element)

    def _skip_entry(self, reason: str, element: Element) -> None:
        row_count = len(element.findall("Sense")) or 1
        self._skipped.count_read(row_count)
        self._skipped.add(reason, element.get("id", ""), row_count)

    def _extend_entry(self, file: InputFile, entry: _Entry, element: Element) -> None:
        """Add the forms and senses of a `LexicalEntry` or an `ExternalLexicalEntry` to `entry`."""
        for child in element:
            if child.tag == "Form":
                word = parse_lemma(child.get("writtenForm", ""), entry.pos)
                if not word or not _is_spelling(child, entry):
                    self._skipped.add_part("inflected or romanized form", word)
                elif word != entry.word and word not in entry.spellings:
                    entry.spellings.append(word)
            elif child.tag in ("Sense", "ExternalSense"):
                # The fallback is unique, and cannot equal a valid XML id.
                sense_id = child.get("id") or f"({id(entry)}, {len(entry.senses)})"
                if child.tag == "Sense":
                    number = _parse_sense_number(file, child)
                    entry.senses.append(_Sense(sense_id, child.get("synset", ""), number))
                if len(child):
                    self._frequencies[sense_id] += _parse_frequency(file, child)
                    self._sense_links += [(sense_id, *link) for link in _parse_links(child, "SenseRelation")]

    def _apply_extensions(self) -> None:
        for file, element in self._external_entries:
            if entry := self._entry_by_id.get(element.get("id", "")):
                self._extend_entry(file, entry, element)
            else:
                self._skip_entry("extension of a missing entry", element)
        for content, language in self._external_synsets:
            if synset := self._synsets.get(content.id):
                synset.links += content.links
                self._definitions[content.id] += [
                    (text_language or language, text) for text_language, text in content.definitions
                ]
            else:
                self._skipped.add_part("extension of a missing synset", content.id)

    def _add_members(self) -> None:
        """Number each word's senses: first those with `n`, then the other lemmas, then its uses as a form."""
        last_numbers: Counter[tuple[str | None, str, str | None]] = Counter()  # By language, index and pos.
        for entry in self._entries:
            key = entry.language, entry.index, entry.pos
            last_numbers[key] = max([last_numbers[key], *(sense.number or 0 for sense in entry.senses)])
        for entry in self._entries:
            if not entry.senses:
                self._skipped.count_read()
                self._skipped.add("entry without a sense", entry.word)
            key = entry.language, entry.index, entry.pos
            for sense in entry.senses:
                last_numbers[key] += sense.number is None
                member = SynsetMember(
                    entry.word, sense.number or last_numbers[key], self._frequencies[sense.id]
                )
                self._add_member(sense.synset_id, member, entry.pos)
        for entry in self._entries:
            for word in entry.spellings:
                key = entry.language, word, entry.pos
                for sense in sorted(
                    entry.senses, key=lambda sense: (sense.number is None, sense.number or 0)
                ):
                    last_numbers[key] += 1
                    self._add_member(sense.synset_id, SynsetMember(word, last_numbers[key], 0), entry.pos)

    def _add_member(self, synset_id: str, member: SynsetMember, pos: str | None) -> None:
        self._skipped.count_read()
        if synset := self._synsets.get(synset_id):
            synset.members.append(member)
            synset.pos = synset.pos or pos
        else:
            self._skipped.add("sense of a missing synset", member.word)

    def _add_sense_links(self) -> None:
        synset_ids = {sense.id: sense.synset_id for entry in self._entries for sense in entry.senses}
        for sense_id, relation, target_id in self._sense_links:
            if synset := self._synsets.get(synset_ids.get(sense_id, "")):
                synset.links.append((relation, synset_ids.get(target_id, target_id)))
            else:
                self._skipped.add_part("link from a missing synset", sense_id)

    def _select_gloss(self, synset: Synset) -> str:
        """Join the definitions in one language: the lexicon's, else English, else the first."""
        texts_by_language: dict[str, list[str]] = {}
        for language, text in self._definitions[synset.id]:
            texts_by_language.setdefault(_normalize_language(language or synset.language), []).append(text)
        languages = (_normalize_language(synset.language), "en", *texts_by_language)
        texts = next(filter(None, map(texts_by_language.get, languages)), [])
        if other_count := len(self._definitions[synset.id]) - len(texts):
            self._skipped.add_part("definition in another language", synset.id, other_count)
        return "; ".join(texts)


def _normalize_language(tag: str | None) -> str:
    """Return the primary subtag of a BCP 47 tag: `ja` for `ja-JP`."""
    subtag = (tag or "").partition("-")[0].lower()
    return _LANGUAGE_BY_ISO_639_3_CODE.get(subtag, subtag)


def _is_spelling(form: Element, entry: _Entry) -> bool:
    """Return whether a `Form` respells the lemma. Wordnets also use the element for inflections: `mice`."""
    if form.find("Tag") is not None:  # A tag gives a grammatical category.
        return False
    script = form.get("script", "").lower()
    if script.startswith("latn"):
        return False
    return script not in ("", entry.script.lower()) or bool(_JAPANESE_CHARACTER_PATTERN.search(entry.word))


def _parse_synset(file: InputFile, element: Element) -> _SynsetContent:
    if not (synset_id := element.get("id")):
        raise InputError(file, f"invalid <{element.tag}>: expected an id attribute. Add one.")
    definitions = [
        (definition.get("language"), text)
        for definition in element.iter("Definition")
        if (text := " ".join((definition.get("gloss") or definition.text or "").split()))
    ]
    pos = POS_BY_SYNSET_TYPE.get(element.get("partOfSpeech", ""))
    links = _parse_links(element, "SynsetRelation")
    return _SynsetContent(synset_id, pos, element.get("ili", ""), definitions, links)


def _parse_sense_number(file: InputFile, sense: Element) -> int | None:
    """Return the `n` attribute, or None if it is missing or 0."""
    text = sense.get("n", "").strip() or "0"
    if not text.isdecimal() or len(text) > 9:
        problem = f"invalid n={text[:20]!r} in sense {sense.get('id')!r}: expected a positive integer."
        raise InputError(file, f"{problem} Fix or remove it.")
    return int(text) or None


def _parse_links(element: Element, tag: str) -> list[tuple[str, str]]:
    """Return (relation, target id) for each `tag` descendant. The older LMF lists ids in `targets`."""
    return [
        (_RELATION_BY_ABBREVIATION.get(relation := link.get("relType", "other"), relation), target_id)
        for link in element.iter(tag)
        for target_id in link.get("target", link.get("targets", "")).split()
    ]


def _parse_frequency(file: InputFile, sense: Element) -> int:
    try:
        return sum(abs(int(count.text or 0)) for count in sense.iter("Count"))
    except ValueError:
        problem = f"invalid <Count> in sense {sense.get('id')!r}: expected an integer. Fix or remove it."
        raise InputError(file, problem) from None
