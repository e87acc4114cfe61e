"""The `synonyms` command: mine a source, apply a review sheet, store the pairs and write rules."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

import pyarrow as pa

from simstore.apps.export.review import ReviewSubject, resolve_review_paths, update_review_sheet
from simstore.apps.export.rules import BOOSTED_FORMATS, WeightedPair, write_rules
from simstore.apps.synonyms import SynonymFormat
from simstore.apps.synonyms.evidence import describe_pair
from simstore.apps.synonyms.mining import MiningResult, mine_pairs
from simstore.apps.synonyms.scoring import ScoredPair
from simstore.apps.synonyms.source_text import load_source_text
from simstore.apps.synonyms.variant_table import build_variant_table
from simstore.errors import SimstoreError, format_option, make_unknown_name_error
from simstore.io.atomic import OutputPath, open_atomic
from simstore.io.garbage_collection import disable_gc
from simstore.io.spreadsheet_output import write_spreadsheet
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.sources.corpus.phrases import build_token_array, tokenize_lines
from simstore.sources.thesaurus.synonym_groups import list_group_members
from simstore.storage.database import Database
from simstore.storage.synonyms import write_synonyms
from simstore.types import WordPair

_SCHEMA = pa.schema(
    dict.fromkeys(("word", "synonym", "kind"), pa.string())
    | {"confidence": pa.float64(), "evidence": pa.string()}
)
_MIN_BOOST = 0.1  # For an accepted pair with a confidence near 0.


class _Row(NamedTuple):
    word: str
    synonym: str
    kind: str
    confidence: float
    evidence: str


class _MinedPairs:
    """The directed pairs of a `MiningResult`. Evidence is built only for the pairs that are used."""

    def __init__(self, result: MiningResult) -> None:
        self.result = result
        self._describe_pair = cache(
            lambda pair: describe_pair(result.term_index.tokens, result.contexts, pair)
        )
        self._pairs: dict[WordPair, ScoredPair] = {}  # Including the directions that do not expand.
        self._confidences: dict[WordPair, float] = {}
        for pair in result.pairs:
            term, alternative, _, _, expands_term, expands_alternative = pair.candidate
            for direction, expands in (
                ((term, alternative), expands_term),
                ((alternative, term), expands_alternative),
            ):
                self._pairs[direction] = pair
                if expands:
                    self._confidences[direction] = pair.confidence

    def select_confident_pairs(self, min_confidence: float) -> dict[WordPair, float]:
        """Return the confidence of each pair that reaches `min_confidence`, by descending confidence."""
        selected = (item for item in self._confidences.items() if item[1] >= min_confidence)
        return dict(sorted(selected, key=lambda item: (-item[1], sorted(item[0]))))

    def build_row(self, direction: WordPair) -> _Row:
        if (pair := self._pairs.get(direction)) is None:
            return _Row(*direction, "alias", 1.0, "accepted in the review sheet")
        return _Row(*direction, pair.candidate.rule.kind, pair.confidence, self._describe_pair(pair))


def mine_synonyms(
    database: Database,
    source: str,
    *,
    thesauri: str | Iterable[str],
    min_confidence: float,
    format: str | None,
    to: OutputPath,
    boosts: bool,
    review: OutputPath,
    accepted_only: bool,
    encoding: str | None,
    workers: int | None,
) -> pa.Table:
    """Return `word, synonym, kind, confidence, evidence`. `Store.synonyms` documents the keywords."""
    format = format.lower() if format else "solr" if to is not None else None
    _check_options(min_confidence, format, boosts)
    review_path = resolve_review_paths(review, to, accepted_only, encoding, [database.file])
    pool = WorkerPool.from_options(workers)
    with database.open_connection():
        corpus = database.get_source(source, "corpus")
        groups = {
            name: list_group_members(database, database.get_source(name, "thesaurus"))
            for name in ([thesauri] if isinstance(thesauri, str) else thesauri)
        }
        parts, tokenizer = load_source_text(database, corpus)
    for name in (name for name, members in groups.items() if not members):
        log.warning("The thesaurus %r has only classes and no synonym groups, so it adds no pairs.", name)
    with disable_gc():
        mined = _MinedPairs(
            mine_pairs(build_token_array(tokenizer, tokenize_lines, parts, pool), tokenizer, groups)
        )
        confidences = mined.select_confident_pairs(min_confidence)
        verdicts = _apply_review(mined, source, confidences, review_path, encoding) if review_path else {}
        directions = [pair for pair in confidences | verdicts if verdicts.get(pair, not accepted_only)]
        rows = list(map(mined.build_row, directions))
    table = pa.Table.from_pylist([row._asdict() for row in rows], _SCHEMA)
    if format == "variants":
        with open_atomic(to) as stream:
            variants = build_variant_table(mined.result.pairs, set(directions), verdicts)
            write_spreadsheet(("variant", "word"), variants, stream)
    elif format:
        weighted_pairs = (
            WeightedPair(row.word, row.synonym, max(row.confidence, _MIN_BOOST) if boosts else None)
            for row in rows
        )
        write_rules(sorted(weighted_pairs, key=lambda pair: pair.word), format, to)
    write_synonyms(database, corpus, table)
    _log_summary(rows, has_lexicon=bool(tokenizer.lexicon))
    return table


def _check_options(min_confidence: float, format: str | None, boosts: bool) -> None:
    if not 0 <= min_confidence <= 1:
        raise SimstoreError(
            f"Invalid {format_option('min_confidence')} {min_confidence:g}: expected a number from 0 to 1."
        )
    if format is not None and format not in get_args(SynonymFormat):
        raise make_unknown_name_error("synonym format", format, get_args(SynonymFormat))
    if boosts and format not in BOOSTED_FORMATS:
        formats = " or ".join(format_option("format", name) for name in BOOSTED_FORMATS)
        raise SimstoreError(
            f"{format_option('boosts', True)} needs {formats}. Omit it, or change the format."
        )


def _apply_review(
    mined: _MinedPairs, source: str, confidences: Mapping[WordPair, float], path: Path, encoding: str | None
) -> dict[WordPair, bool]:
    subject = ReviewSubject(
        source,
        mined.result.term_index.list_terms,
        lambda pairs: [f"{row.kind}: {row.evidence}" for row in map(mined.build_row, pairs)],
    )
    return update_review_sheet(subject, path, confidences, encoding)


def _log_summary(rows: Sequence[_Row], has_lexicon: bool) -> None:
    kind_counts = Counter({frozenset(row[:2]): row.kind for row in rows}.values())
    details = ", ".join(f"{count:,} {kind}" for kind, count in kind_counts.most_common())
    if rows:
        log.info(
            "Mined %s pairs (%s), in %s directions.", f"{kind_counts.total():,}", details, f"{len(rows):,}"
        )
    else:
        log.info("No pairs. Lower %s, or add %s.", format_option("min_confidence"), format_option("thesauri"))
    if not has_lexicon:
        log.info("To mine compounds too, ingest the source with %s.", format_option("phrases", True))
