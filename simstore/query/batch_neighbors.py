"""The nearest neighbours of many words, as an Arrow table."""

from dataclasses import replace

import pyarrow as pa

from simstore.progress import log
from simstore.query.brute_force import compute_neighbors
from simstore.query.neighbors import has_unstored_candidates
from simstore.query.validation import check_k_is_stored, check_positive
from simstore.storage.database import Database
from simstore.storage.neighbor_selection import NeighborRequest, select_table

_LOG_THRESHOLD = 1000  # Scoring more words than this by brute force is slow enough to report.


def find_neighbor_table(database: Database, request: NeighborRequest) -> pa.Table:
    """Return `word, rank, neighbor, score`, sorted by word and rank.

    The rows equal those of `find_neighbors`, but `request.words` must already be normalised and scorable.
    """
    check_positive("k", request.k)
    if request.candidates is None and request.words:
        check_k_is_stored(request.model, request.k)
    if has_unstored_candidates(database, request):
        return compute_neighbors(database, request)
    stored, remaining_words = select_table(database, request)
    if not remaining_words:
        return stored
    if len(remaining_words) > _LOG_THRESHOLD:
        log.info(
            "Scoring %s words by brute force: their stored neighbours are insufficient.",
            f"{len(remaining_words):,}",
        )
    computed = compute_neighbors(database, replace(request, words=remaining_words))
    return pa.concat_tables([stored, computed]).sort_by([("word", "ascending"), ("rank", "ascending")])
