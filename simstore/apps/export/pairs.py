"""Export of a model's neighbour pairs as synonym rules or as CSV."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from simstore.apps.export.review import ReviewSubject, update_review_sheet
from simstore.apps.export.rules import RULE_FORMATS, WeightedPair, write_rules
from simstore.apps.selection import Selection
from simstore.io.atomic import OutputPath, open_atomic
from simstore.io.spreadsheet_output import to_spreadsheet_number, write_spreadsheet
from simstore.measures.context import StoredModel
from simstore.progress import log
from simstore.query.neighbors import DEFAULT_K
from simstore.query.similarity import score_pairs
from simstore.storage.forbidden_pairs import load_forbidden_pairs
from simstore.storage.vocabulary import list_vocabulary

_ROWS_PER_BATCH = 1 << 16


def select_pairs(selection: Selection, k: int | None, min_score: float | None, mutual: bool) -> pa.Table:
    """Return the sorted `word, rank, neighbor, score`, without the pairs that one-way marks forbid."""
    if k is None:
        k = min(DEFAULT_K, selection.model.top or DEFAULT_K)
    pairs = selection.find_pairs(k, min_score, mutual)
    forbidden_pairs = load_forbidden_pairs(selection.database, selection.model.id)
    return _sort_pairs(pairs.join(forbidden_pairs, ["word", "neighbor"], join_type="left anti"))


def filter_searchable_pairs(pairs: pa.Table) -> pa.Table:
    """Drop the pairs in which a word has no letter or digit.

    Lucene's analysers remove punctuation, and one term without tokens makes Lucene reject the whole file.
    """
    masks = (pc.match_substring_regex(pairs[column], r"[\pL\pN]") for column in ("word", "neighbor"))
    searchable_pairs = pairs.filter(pc.and_(*masks))
    if omitted_count := len(pairs) - len(searchable_pairs):
        log.info("Pairs omitted because a word has no letter or digit: %s.", f"{omitted_count:,}")
    return searchable_pairs


def apply_review(
    selection: Selection, pairs: pa.Table, review_path: Path, accepted_only: bool, encoding: str | None
) -> pa.Table:
    """Add `pairs` to the review sheet, and apply its verdicts to them.

    Rejected pairs are dropped, and with `accepted_only` so are unreviewed ones. An accepted pair that is not
    in `pairs` is added with a null rank.
    """
    database, model, columns = selection.database, selection.model, pairs.to_pydict()
    scores = dict(zip(zip(columns["word"], columns["neighbor"], strict=True), columns["score"], strict=True))
    subject = ReviewSubject(
        model.name, partial(list_vocabulary, database, model.id), StoredModel(database, model).summarize_pairs
    )
    verdicts = update_review_sheet(subject, review_path, scores, encoding)
    pairs = pairs.filter(pa.array([verdicts.get(pair, not accepted_only) for pair in scores], pa.bool_()))
    if added_pairs := [pair for pair, is_accepted in verdicts.items() if is_accepted and pair not in scores]:
        added_rows = score_pairs(database, added_pairs, model=model.name)
        added_rows = added_rows.rename_columns(["word", "neighbor", "score"])
        pairs = pa.concat_tables([pairs, added_rows], promote_options="default")
    return _sort_pairs(pairs)


def write_pairs(pairs: pa.Table, to: OutputPath, format: str) -> None:
    """Write the sorted `word, rank, neighbor, score` as rules or as CSV."""
    if format in RULE_FORMATS:
        write_rules((WeightedPair(word, neighbor) for word, _, neighbor, _ in _iter_rows(pairs)), format, to)
    else:
        with open_atomic(to) as stream:
            records = ((*cells, to_spreadsheet_number(score)) for *cells, score in _iter_rows(pairs))
            write_spreadsheet(pairs.column_names, records, stream)
    log.info("Exported %s pairs of %s words.", f"{len(pairs):,}", f"{len(pairs['word'].unique()):,}")


def _sort_pairs(pairs: pa.Table) -> pa.Table:
    return pairs.sort_by([(column, "ascending") for column in ("word", "rank", "neighbor")])


def _iter_rows(pairs: pa.Table) -> Iterator[tuple[str, int | None, str, float | None]]:
    for batch in pairs.to_batches(_ROWS_PER_BATCH):
        yield from zip(*(column.to_pylist() for column in batch), strict=True)
