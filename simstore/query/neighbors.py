"""The nearest neighbours of a few words. A lookup in the stored lists loads neither NumPy nor pyarrow."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from simstore.errors import SimstoreError, format_option
from simstore.query.resolver import filter_in_vocabulary, has_open_vocabulary, resolve_words, spell_words
from simstore.query.validation import check_k_is_stored, check_positive
from simstore.query.word_lists import load_word_list
from simstore.sources.dictionary.tables import load_headwords
from simstore.storage.database import Database
from simstore.storage.neighbor_selection import NeighborRequest, NeighborRow, select_rows
from simstore.storage.vocabulary import list_source_words
from simstore.types import Rows, WordList

DEFAULT_K = 10


def find_neighbors(
    database: Database,
    *words: str,
    model: str | None = None,
    k: int | None = None,
    include_self: bool = False,
    min_score: float | None = None,
    among: WordList | None = None,
    exact: bool = False,
) -> Rows:
    """Return `word, rank, neighbor, score` for the top `k` of each of `words`, in the order of `words`.

    `k` defaults to 10, or to the model's `top` if that is smaller. `among` restricts the candidates, and the
    result is their exact top `k` even where they rank beyond the stored lists.
    """
    with database.open_connection():
        request = build_request(database, words, model, k, include_self, min_score, among, exact)
        if has_unstored_candidates(database, request):
            rows, remaining_words = list[NeighborRow](), sorted(set(request.words))
        else:
            rows, remaining_words = select_rows(database, request)
    if remaining_words:
        from simstore.query.brute_force import compute_neighbors  # Imports NumPy.

        computed = compute_neighbors(database, replace(request, words=remaining_words))
        rows += [NeighborRow(**row) for row in computed.to_pylist()]
    rows_by_word = defaultdict(list)
    for row in rows:
        rows_by_word[row.word].append(row)
    return Rows(
        {"word": "string", "rank": "int32", "neighbor": "string", "score": "double"},
        [row for word in request.words for row in rows_by_word[word]],
    )


def build_request(
    database: Database,
    words: Sequence[str],
    model: str | None,
    k: int | None,
    include_self: bool,
    min_score: float | None,
    among: WordList | None,
    exact: bool = False,
) -> NeighborRequest:
    """Validate the arguments of `find_neighbors`, and resolve its words."""
    model_record = database.get_model(model)
    if k is None:
        k = min(DEFAULT_K, model_record.top) if among is None and model_record.top else DEFAULT_K
    check_positive("k", k)
    if among is None:
        check_k_is_stored(model_record, k)
    query_words = resolve_words(database, model_record, words, exact=exact)
    candidates = (
        None
        if among is None
        else set(spell_words(database, model_record, list(load_candidate_words(database, among))))
    )
    return NeighborRequest(model_record, query_words, k, candidates, include_self, min_score)


def has_unstored_candidates(database: Database, request: NeighborRequest) -> bool:
    """Return whether the model scores a candidate that is out of its vocabulary, and so in no stored list."""
    model, candidates = request.model, request.candidates
    if not candidates or not has_open_vocabulary(model):
        return False
    return len(filter_in_vocabulary(database, model, candidates)) < len(candidates)


def load_candidate_words(database: Database, among: WordList) -> set[str]:
    """Return the unresolved words of `among`. A dictionary source contributes only its headwords."""
    if not isinstance(among, str | os.PathLike):
        return set(load_word_list(among))
    sources = {source.name: source for source in database.list_sources()}
    if isinstance(among, str) and (source := sources.get(among)):
        if source.kind == "dictionary":
            return set(load_headwords(database, source))
        return set(list_source_words(database, source.id))
    if among != "-" and not os.path.lexists(among):
        raise SimstoreError(
            f"Invalid {format_option('among', os.fspath(among))}: it is neither a file nor a source. "
            f"The sources are: {', '.join(sources)}."
        )
    return set(load_word_list(among))
