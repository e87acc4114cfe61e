"""Ingest thesaurus files: read them into one graph, select the parent relations, and write the source."""

from collections.abc import Iterable, Sequence

from simstore.errors import format_option, make_unknown_name_error
from simstore.io.accounting import summarize_input
from simstore.io.files import compute_checksum, derive_source_name, list_input_files
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.progress import log
from simstore.sources.thesaurus import ThesaurusFormat
from simstore.sources.thesaurus.graph import Thesaurus
from simstore.sources.thesaurus.readers.formats import read_thesaurus
from simstore.sources.thesaurus.relations import PARENT_RELATIONS, normalize_relation
from simstore.sources.thesaurus.tables import write_thesaurus
from simstore.sources.wordnet.packages import exclude_package_files
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import check_new_source
from simstore.text.normalization import preserve_case
from simstore.types import Paths


def ingest_thesaurus(
    database: Database,
    paths: Paths,
    *,
    name: str | None = None,
    format: ThesaurusFormat | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    columns: str | Iterable[str | int] | None = None,
    hierarchy: str | Sequence[str] | None = None,
    keep_case: bool = False,
    replace: bool = False,
) -> Source:
    """Store a classification, a link table, a wordnet or synonym groups as nodes, links and word senses.

    Each file's format is detected by default, except that plain rows of synonyms need `format="groups"`.
    `hierarchy` names the relations whose target is a parent. The default is `PARENT_RELATIONS`.
    """
    name = derive_source_name(paths) if name is None else name
    check_new_source(database, name, replace)
    files = list_input_files(paths, ReadOptions.from_arguments(format, encoding, sheet, columns))
    skipped = SkipCounter()
    data_files = exclude_package_files(files, paths, skipped)
    with preserve_case(keep_case):
        thesaurus, format_names = read_thesaurus(data_files, skipped)
    parent_relations = _select_parent_relations(thesaurus, hierarchy)
    return write_thesaurus(
        database,
        thesaurus,
        name=name,
        checksum=compute_checksum(data_files),
        settings={"format": ", ".join(format_names), "hierarchy": parent_relations, "keep_case": keep_case},
        summary={"format": ", ".join(format_names)}
        | ({"hierarchy": ", ".join(parent_relations)} if parent_relations else {})
        | summarize_input(files, skipped),
        parent_relations=parent_relations,
        replace=replace,
    )


def _select_parent_relations(thesaurus: Thesaurus, hierarchy: str | Sequence[str] | None) -> list[str]:
    """Return, sorted, the relations of `thesaurus` that `hierarchy` names, or else its default ones."""
    relations = {relation for _, _, relation in thesaurus.links}
    requested = set(map(normalize_relation, [hierarchy] if isinstance(hierarchy, str) else hierarchy or ()))
    if missing := requested - relations:
        raise make_unknown_name_error("relation", min(missing), sorted(relations))
    parent_relations = requested or relations & PARENT_RELATIONS
    if relations and not parent_relations:
        log.warning(
            "No link has a known parent relation, so there is no hierarchy. Name the relation with %s.",
            format_option("hierarchy"),
        )
    return sorted(parent_relations)
