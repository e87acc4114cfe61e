"""Query expansion: weighted alternatives for the words of a search query."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from simstore.apps.search.lucene import format_boosted_query
from simstore.errors import SimstoreError, format_command, format_option
from simstore.query.neighbors import find_neighbors, load_candidate_words
from simstore.query.resolver import spell_words
from simstore.query.tokenization import load_query_tokenizer
from simstore.query.validation import check_positive
from simstore.query.word_lists import filter_scorable_words
from simstore.storage.database import Database
from simstore.storage.forbidden_pairs import load_forbidden_pairs
from simstore.storage.records import Model
from simstore.text.normalization import list_spellings, replace_surrogates
from simstore.types import Rows, WordList

# A Lucene query sums the scores of all alternatives, each with its own idf, so a rare synonym at its full
# weight would outrank the query's word.
ALTERNATIVE_BOOST = 0.2
_NUMBER_PATTERN = re.compile(r"[\d.,_-]+")
# `_expansion_weight` is in sql/senses.sql.
_WEIGHTS_SQL = """
select _query, _target, _expansion_weight(_model_key, _query, _target, _scaled) as _weight
from (
    select $1::integer as _model_key, unnest($2::varchar[]) as _query, unnest($3::varchar[]) as _target,
        unnest($4::double[]) as _scaled, generate_subscripts($2::varchar[], 1) as _index
)
order by _weight desc, _index
"""


class _Alternative(NamedTuple):
    word: str
    weight: float


def expand_query(
    database: Database,
    query: str,
    *,
    model: str | None = None,
    k: int = 5,
    min_weight: float = 0,
    among: WordList | None = None,
    broader: bool = False,
    thesaurus: str | None = None,
) -> Rows:
    """Return `word, rank, alternative, weight` for each content word or number of `query`.

    Rank 0 is the word itself, and up to `k` alternatives follow: its nearest neighbours or, with `broader`,
    its hypernyms in `thesaurus`. That defaults to the model's source if it is a thesaurus, and otherwise to
    every thesaurus in the store. `among` and `min_weight` restrict the alternatives.
    """
    check_positive("k", k)
    if not 0 <= min_weight <= 1:
        raise SimstoreError(
            f"Invalid {format_option('min_weight', min_weight)}: expected a number from 0 to 1."
        )
    if thesaurus is not None and not broader:
        raise SimstoreError(
            f"{format_option('thesaurus', thesaurus)} applies only to hypernym expansion. "
            f"Add {format_option('broader', True)}, or use {format_option('model')}."
        )
    with database.open_connection():
        model_record = database.get_model(model)
        tokens = load_query_tokenizer(database, model_record, [query]).tokenize_text(
            replace_surrogates(query)
        )
        words = list(
            dict.fromkeys(token.word for token in tokens if token.is_selected or token.pos == "number")
        )
        if not words:
            raise SimstoreError(f"Invalid query {query!r}: it has no content word to expand.")
        # Numbers stay in the query unexpanded: 1996 is not an alternative for 1995.
        expandable_words = [word for word in words if not _NUMBER_PATTERN.fullmatch(word)]
        spellings = spell_words(database, model_record, expandable_words, exact=False)
        distinct_spellings = list(dict.fromkeys(spellings))
        if broader:
            alternatives = _find_hypernyms(database, model_record, distinct_spellings, among, thesaurus)
        else:
            alternatives = _find_similar_words(database, model_record, distinct_spellings, among, k)
        for word, spelling in zip(expandable_words, spellings, strict=True):
            if spelling != word:  # The documents may use the model's spelling too.
                variants = [_Alternative(spelling, 1.0)] if among is None else []
                alternatives[word] = variants + alternatives.get(spelling, [])
    return Rows(
        {"word": "string", "rank": "int32", "alternative": "string", "weight": "double"},
        [
            (word, rank, *alternative)
            for word in words
            for rank, alternative in enumerate([_Alternative(word, 1.0), *alternatives.get(word, [])[:k]])
            if alternative.weight >= min_weight
        ],
    )


def build_lucene_query(
    database: Database,
    query: str,
    *,
    field: str | None = None,
    require_all: bool = False,
    model: str | None = None,
    k: int = 5,
    min_weight: float = 0,
    among: WordList | None = None,
    broader: bool = False,
    thesaurus: str | None = None,
) -> str:
    """Return the result of `expand_query` as a Lucene query on `field`.

    With `require_all`, a document must match every word of `query` or one of that word's alternatives.
    """
    expansion = expand_query(
        database,
        query,
        model=model,
        k=k,
        min_weight=min_weight,
        among=among,
        broader=broader,
        thesaurus=thesaurus,
    )
    groups: dict[str, list[_Alternative]] = {}
    for word, rank, alternative, weight in expansion.values:
        boost = weight * ALTERNATIVE_BOOST if rank else weight
        groups.setdefault(word, []).append(_Alternative(alternative, boost))
    return format_boosted_query(groups.values(), "AND" if require_all else "OR", field)


def _find_similar_words(
    database: Database, model: Model, words: Sequence[str], among: WordList | None, k: int
) -> dict[str, list[_Alternative]]:
    """Return each word's top `k` by descending weight, without the pairs that one-way marks forbid."""
    from simstore.query.weights import compute_weights  # Imports NumPy.

    scorable_words = filter_scorable_words(database, model, words)
    rows = find_neighbors(database, *scorable_words, model=model.name, k=k, among=among).values
    query_words, _, neighbors, scores = ([row[column] for row in rows] for column in range(4))
    score_weights = compute_weights(database, model, query_words, scores)
    weighted_pairs = database.fetch_rows(_WEIGHTS_SQL, [model.id, query_words, neighbors, score_weights])
    forbidden_pairs = set(
        zip(*load_forbidden_pairs(database, model.id, words).to_pydict().values(), strict=True)
    )
    alternatives: dict[str, list[_Alternative]] = {}
    for word, neighbor, weight in weighted_pairs:
        if (word, neighbor) not in forbidden_pairs:
            alternatives.setdefault(word, []).append(_Alternative(neighbor, weight))
    return alternatives


def _find_hypernyms(
    database: Database, model: Model, words: Sequence[str], among: WordList | None, thesaurus: str | None
) -> dict[str, list[_Alternative]]:
    """Return each word's hypernyms, nearest first. One at a distance of n links has weight 1 / (1 + n)."""
    thesaurus_names = [source.name for source in database.list_sources() if source.kind == "thesaurus"]
    if not thesaurus_names:
        raise SimstoreError(
            f"{format_option('broader', True)} needs a thesaurus source. "
            f"Add one with {format_command('ingest_thesaurus')}."
        )
    if thesaurus is not None:
        database.get_source(thesaurus, "thesaurus")  # Raises for an unknown name or another kind of source.
    elif model.source in thesaurus_names:
        thesaurus = model.source
    candidates = (
        None
        if among is None
        else {spelling for word in load_candidate_words(database, among) for spelling in list_spellings(word)}
    )
    sql = "select hypernym, min(distance) from hypernyms(?, thesaurus := ?) group by hypernym order by 2, 1"
    return {
        word: [
            _Alternative(hypernym, 1 / (1 + distance))
            for hypernym, distance in database.fetch_rows(sql, [word, thesaurus])
            if candidates is None or hypernym in candidates
        ]
        for word in words
    }
