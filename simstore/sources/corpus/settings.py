"""Resolve the settings of an ingest from its options, its files and the corpus that it appends to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

from simstore.errors import InputError, SimstoreError, format_option
from simstore.io.files import InputFile
from simstore.sources.corpus.counting.relations import PRECOMPUTED, Relation, parse_relations
from simstore.sources.corpus.readers.formats import READERS
from simstore.sources.tokenizers import build_tokenizer, load_tokenizer
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.text.tokenizer import Tokenizer, detect_tokenizer
from simstore.types import Paths, TableInput, WordList

type FileFormats = Mapping[InputFile, str]  # Each file's key in `READERS`.

DEFAULT_RELATION = Relation("window", 5)
DEFAULT_MIN_COUNT = 5
_MAX_SAMPLED_FILES = 20
_PARSER_HINT = (
    "Parse it first, with GiNZA (`ginza < text.txt > text.conllu`), CaboCha (`cabocha -f1`) or KNP "
    "(`knp -tab`) for Japanese, or with UDPipe or Stanza to CoNLL-U for English, and ingest their output."
)


class TokenizerOptions(NamedTuple):
    """The tokenizer keywords of `ingest_corpus`. None means that the caller did not set one."""

    tokenizer: str | None
    pos: str | None
    stopwords: WordList | None
    lexicon: Paths | None
    keep_case: bool | None
    variants: TableInput | None = None

    def list_explicit_keywords(self) -> list[str]:
        return [keyword for keyword, value in self._asdict().items() if value is not None]

    def build_tokenizer(self, database: Database, default_name: str) -> Tokenizer:
        return build_tokenizer(
            database,
            (),
            tokenizer=default_name if self.tokenizer is None else self.tokenizer,
            pos=self.pos,
            stopwords=self.stopwords,
            lexicon=self.lexicon or (),
            keep_case=bool(self.keep_case),
            variants=self.variants,
        )


@dataclass(frozen=True)
class CorpusSettings:
    formats: list[str]  # Distinct, including those of the corpus that is appended to.
    tokenizer: Tokenizer | None  # None for precomputed counts, whose words are not split.
    relations: list[Relation]
    min_count: float
    keep_case: bool


def resolve_settings(
    database: Database,
    file_formats: FileFormats,
    relation_names: str | Iterable[str],
    tokenizer_options: TokenizerOptions,
    min_count: float | None,
    existing_source: Source | None,
) -> CorpusSettings:
    """Apply the defaults, and raise `SimstoreError` if the options conflict with the files or each other.

    `existing_source` is the corpus to append to, if any. Its relations and tokenizer cannot be changed.
    """
    relations = _resolve_relations(parse_relations(relation_names), file_formats, existing_source)
    tokenizer = _resolve_tokenizer(database, file_formats, tokenizer_options, existing_source)
    if tokenizer:
        _check_annotations(relations, file_formats, tokenizer)
    if min_count is None:
        default_min_count = DEFAULT_MIN_COUNT if tokenizer else 0
        min_count = existing_source.settings["min_count"] if existing_source else default_min_count
    existing_formats = existing_source.settings["formats"] if existing_source else ()
    formats = list(dict.fromkeys([*existing_formats, *file_formats.values()]))
    keep_case = bool(
        existing_source.settings.get("keep_case") if existing_source else tokenizer_options.keep_case
    )
    if tokenizer_options.keep_case and not keep_case:
        raise SimstoreError(
            f"The corpus is case-folded, and an append must be too. Omit {format_option('keep_case', True)}, "
            f"or ingest all files again with {format_option('replace', True)}."
        )
    return CorpusSettings(formats, tokenizer, relations, min_count, keep_case)


def format_file_names(file_formats: FileFormats) -> str:
    """Name the first file and count the rest, for a message."""
    first_file, *other_files = file_formats
    return f"{first_file} (and {len(other_files):,} more)" if other_files else str(first_file)


def _resolve_relations(
    requested_relations: list[Relation], file_formats: FileFormats, existing_source: Source | None
) -> list[Relation]:
    count_files = [file for file, format in file_formats.items() if format == "counts"]
    if count_files and len(count_files) < len(file_formats):
        raise InputError(
            count_files[0],
            "contains precomputed counts, and other files contain text. Ingest them as two sources.",
        )
    if existing_source and bool(count_files) != (existing_source.settings["relations"] == [str(PRECOMPUTED)]):
        raise SimstoreError(
            f"Cannot mix precomputed counts and text in the corpus {existing_source.name!r}. "
            f"Use another {format_option('name')}."
        )
    if count_files:
        if requested_relations:
            raise InputError(
                count_files[0],
                f"contains precomputed counts. Omit {format_option('relation')}, or pass "
                f"{format_option('format', 'text')}.",
            )
        return [PRECOMPUTED]
    if existing_source is None:
        return requested_relations or [DEFAULT_RELATION]
    stored_relations = parse_relations(existing_source.settings["relations"])
    if requested_relations and set(requested_relations) != set(stored_relations):
        raise SimstoreError(
            f"Corpus {existing_source.name!r} counts {', '.join(map(str, stored_relations))}, and an append "
            f"must count the same relations. Omit {format_option('relation')}, or ingest all files again "
            f"with {format_option('replace', True)}."
        )
    return stored_relations


def _resolve_tokenizer(
    database: Database, file_formats: FileFormats, options: TokenizerOptions, existing_source: Source | None
) -> Tokenizer | None:
    keywords = options._replace(keep_case=None).list_explicit_keywords()  # `resolve_settings` checks it.
    if "counts" in file_formats.values():
        if keywords and (keywords, options.tokenizer) != (["tokenizer"], "whitespace"):
            raise InputError(
                format_file_names(file_formats),
                f"contains precomputed counts, so {format_option(keywords[0])} does not apply. Omit it.",
            )
        return None
    detected_name = _detect_tokenizer_name(file_formats)
    if existing_source is None:
        return options.build_tokenizer(database, detected_name)

    stored_tokenizer = load_tokenizer(database, existing_source)
    requested_tokenizer = options.build_tokenizer(database, stored_tokenizer.name)
    for keyword in keywords:
        attribute = "name" if keyword == "tokenizer" else keyword
        if getattr(requested_tokenizer, attribute) != getattr(stored_tokenizer, attribute):
            raise SimstoreError(
                f"Corpus {existing_source.name!r} was tokenized with a different {format_option(keyword)}, "
                "and an append must use the same value. Omit it, or ingest all files again with "
                f"{format_option('replace', True)}."
            )
    if detected_name == "japanese" and stored_tokenizer.name != "japanese" and options.tokenizer is None:
        raise InputError(
            format_file_names(file_formats),
            f"is in Japanese, and {existing_source.name!r} uses the {stored_tokenizer.name} tokenizer. Use "
            f"another {format_option('name')}, or confirm with "
            f"{format_option('tokenizer', stored_tokenizer.name)}.",
        )
    return stored_tokenizer


def _detect_tokenizer_name(file_formats: FileFormats) -> str:
    """Detect the language from interleaved samples of evenly spaced files."""
    sampled_files = list(file_formats.items())[:: len(file_formats) // _MAX_SAMPLED_FILES + 1]
    samples = (READERS[format].sample_text(file) for file, format in sampled_files)
    name = detect_tokenizer(chain.from_iterable(zip_longest(*samples, fillvalue="")))
    if name == "whitespace" and any(READERS[format].is_parsed for format in file_formats.values()):
        return "english"  # It accepts a treebank's lemmas and parts of speech in any language.
    return name


def _check_annotations(relations: list[Relation], file_formats: FileFormats, tokenizer: Tokenizer) -> None:
    """Raise `InputError` if a relation needs dependencies or parts of speech that a file does not provide."""
    pos_relations = [relation for relation in relations if relation.kind in ("compound", "case")]
    for file, format in file_formats.items():
        if Relation("dependency") in relations and not READERS[format].has_dependencies:
            option = format_option("relation", "dependency")
            raise InputError(file, f"has no dependencies, which {option} requires. {_PARSER_HINT}")
        if pos_relations and tokenizer.name != "japanese" and not READERS[format].is_parsed:
            option = format_option("relation", str(pos_relations[0]))
            raise InputError(
                file,
                f"has no parts of speech with the {tokenizer.name} tokenizer, and {option} requires them. "
                f"{_PARSER_HINT}",
            )
