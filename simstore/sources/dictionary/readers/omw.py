"""Read the `.tab` files of Open Multilingual Wordnet (OMW) and of Japanese WordNet as a dictionary."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from simstore.errors import InputError
from simstore.io.files import InputFile, open_input_file
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import open_table
from simstore.sources.dictionary.entries import Entry
from simstore.sources.wordnet.omw import SYNSET_ID_PATTERN, DefinitionRow, LemmaRow, iter_omw_rows
from simstore.sources.wordnet.synsets import POS_BY_SYNSET_TYPE

_ROW_PATTERN = re.compile(rf'^"?{SYNSET_ID_PATTERN.pattern}"?[\t,;]"?([\w-]+:(?:lemma|def))?', re.MULTILINE)
_WNJPN_FILE_STEMS = {"words": ("wnjpn-ok", "wnjpn-all"), "definitions": ("wnjpn-def",)}


def is_omw(file: InputFile) -> bool:
    row = _ROW_PATTERN.search(file.head)
    return row is not None and (bool(row[1]) or file.suffix == ".tab")


def find_companion_files(files: Sequence[InputFile]) -> list[InputFile]:
    """Return the Japanese WordNet file that `files` lack, if it is in the same directory.

    Japanese WordNet has its words and its definitions in separate files.
    """
    if all(file.name.startswith("wnjpn-") for file in files):
        for stems in _WNJPN_FILE_STEMS.values():
            if not any(file.name.startswith(stems) for file in files):
                for name in (stem + suffix for stem in stems for suffix in (".tab", ".tab.gz")):
                    if (path := files[0].path.with_name(name)).is_file():
                        files[0].record_guess("companion file", name)
                        return [open_input_file(path, files[0].options)]
    return []


def read_omw_entries(files: Sequence[InputFile], skipped: SkipCounter) -> Iterator[Entry]:
    """Join each word to its synset's definition in the word's language, falling back to English."""
    rows = [row for file in files for row in iter_omw_rows(open_table(file), skipped)]
    lemmas = [row for row in rows if isinstance(row, LemmaRow)]
    definitions = [row for row in rows if isinstance(row, DefinitionRow)]
    if not lemmas or not definitions:
        content = "definitions" if lemmas else "words"
        hint = f"Also pass the file that contains them, such as {_WNJPN_FILE_STEMS[content][0]}.tab."
        raise InputError(files[0], f"no {content} found. {hint}")
    gloss_parts: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)  # By synset id, language.
    for synset_id, texts in definitions:
        for language, text in texts.items():
            gloss_parts[synset_id, language].append(text)
    used_keys = set()
    for synset_id, word, language in lemmas:
        gloss_language = language if (synset_id, language) in gloss_parts else "eng"
        used_keys.add(key := (synset_id, gloss_language))
        gloss = ("。" if gloss_language == "jpn" else "; ").join(dict.fromkeys(gloss_parts.get(key, ())))
        yield Entry(word, gloss, POS_BY_SYNSET_TYPE.get(synset_id[-1]), language)
    for synset_id, texts in definitions:
        if any((synset_id, language) in used_keys for language in texts):
            skipped.count_stored()
        else:
            skipped.add("definition that no word uses", synset_id)
