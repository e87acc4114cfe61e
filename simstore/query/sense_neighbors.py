"""One neighbour list for each sense of a word, under any model.

A model scores words, not senses. A candidate's *affinity* to a sense is therefore its mean weight as a
neighbour of the sense's anchors, and its *relevance* combines that with the word's weight for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from simstore.errors import SimstoreError, format_option
from simstore.measures.base import Scorer
from simstore.measures.context import load_scorer
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.query.batch_neighbors import find_neighbor_table
from simstore.query.brute_force import compute_score_matrix
from simstore.query.neighbors import build_request
from simstore.query.resolver import find_resolutions
from simstore.query.sense_anchors import Anchors, load_anchors
from simstore.query.senses import check_has_senses, load_senses
from simstore.query.tokenization import load_query_tokenizer
from simstore.query.weights import compute_weight_matrix
from simstore.storage.database import Database
from simstore.storage.neighbor_selection import NeighborRequest, select_rows
from simstore.text.normalization import replace_surrogates
from simstore.text.tokenizer import Tokenizer
from simstore.types import FloatArray, Rows, WordList

MAX_CONTEXT_WORDS = 1000
_NEIGHBORS_PER_ANCHOR = 10
# A sense omits a candidate whose affinity is below this share of its highest affinity to any sense.
_MIN_AFFINITY_SHARE = 0.6
# A model may ignore a word's rare sense, so a word at the floor for it can still be an anchor or a neighbour.
_MIN_WORD_WEIGHT = 0.01
_RELATION_WEIGHTS = {"synonym": 1, "member": 1, "hypernym": 1, "hyponym": 0.5, "definition": 1}
# A context's fit to sense n is multiplied by n ** -_SENSE_PRIOR_EXPONENT, because early senses are frequent.
_SENSE_PRIOR_EXPONENT = 0.25
_COLUMNS = {
    "word": "string",
    "sense": "int32",
    "rank": "int32",
    "neighbor": "string",
    "score": "double",
    "relevance": "double",
    "label": "string",
}


def find_sense_neighbors(
    database: Database,
    *words: str,
    model: str | None = None,
    k: int | None = None,
    include_self: bool = False,
    min_score: float | None = None,
    among: WordList | None = None,
    context: str | None = None,
    exact: bool = False,
) -> Rows:
    """Return `word, sense, rank, neighbor, score, relevance, label` for each sense of each of `words`.

    With `context`, return only the sense that fits that text best. `score` is the model's score of the pair.
    A word that has no senses gets its ordinary list, with a null `sense`, `relevance` and `label`.
    `find_neighbors` describes the other arguments.
    """
    with database.open_connection():
        request = build_request(database, words, model, k, include_self, min_score, among, exact)
        check_has_senses(database, request.model)
        tokenizer = load_query_tokenizer(database, request.model, [context] if context else [])
        context_words = None if context is None else _resolve_context(database, request, tokenizer, context)
        search = _SenseSearch(
            database, load_scorer(database, request.model.name)[1], tokenizer, WorkerPool.from_options()
        )
        return Rows(
            _COLUMNS,
            [row for word in request.words for row in search.list_rows(request, word, context_words)],
        )


def _resolve_context(
    database: Database, request: NeighborRequest, tokenizer: Tokenizer, context: str
) -> list[str]:
    """Return the model's spelling of each distinct content word of `context` that it knows."""
    [words] = tokenizer.extract_word_lists([replace_surrogates(context)])
    if (word_count := len(set(words))) > MAX_CONTEXT_WORDS:
        raise SimstoreError(
            f"Invalid {format_option('context')}: it has {word_count:,} distinct content words, expected at "
            f"most {MAX_CONTEXT_WORDS:,}. Pass only the sentences around the word."
        )
    return sorted(
        {resolution.word for resolution in find_resolutions(database, request.model, words).values()}
    )


@dataclass(frozen=True)
class _SenseSearch:
    database: Database
    scorer: Scorer
    tokenizer: Tokenizer
    workers: WorkerPool

    def list_rows(
        self, request: NeighborRequest, word: str, context_words: Sequence[str] | None
    ) -> list[tuple[object, ...]]:
        """Return the rows of `word`: for the sense that fits `context_words`, or for all if that is None."""
        request = replace(request, words=[word])
        senses = load_senses(self.database, request.model, word)
        anchors = load_anchors(self.database, request.model, word, senses, self.tokenizer) if senses else []
        anchor_words = sorted({anchor for sense in anchors for words in sense.values() for anchor in words})
        if not anchor_words:
            number, label = senses[0][:2] if len(senses) == 1 else (None, None)
            rows = find_neighbor_table(self.database, request).to_pylist()
            return [(word, number, row["rank"], row["neighbor"], row["score"], None, label) for row in rows]

        def compute_weights(query_words: Sequence[str], target_words: Sequence[str]) -> FloatArray:
            return compute_weight_matrix(
                self.database, request.model, query_words, target_words, self.workers, self.scorer
            )

        anchor_weights = _weight_anchors(anchors, anchor_words, compute_weights([word], anchor_words)[0])
        sense_indices = list(range(len(senses)))
        if context_words is not None:
            context_weights = compute_weights(
                anchor_words, [other for other in context_words if other != word]
            )
            sense_indices = [_select_sense(anchor_weights, context_weights)]
            if len(senses) > 1 and not context_weights.any():
                log.warning("No word of the context is similar to a sense of %s; using its first.", word)

        candidates = self._list_candidates(request, word, anchor_words)
        weights = compute_weights([word, *anchor_words], candidates)
        affinities = anchor_weights @ weights[1:]
        for index, sense_anchors in enumerate(anchors):
            affinities[index, np.isin(candidates, [word, *sense_anchors.get("synonym", [])])] = 1
        shares = affinities / np.maximum(affinities.max(axis=0), np.finfo(float).tiny)
        word_weights = _MIN_WORD_WEIGHT + (1 - _MIN_WORD_WEIGHT) * weights[0]
        relevances = np.sqrt(word_weights * affinities * shares).round(12) * (shares >= _MIN_AFFINITY_SHARE)
        [scores] = compute_score_matrix(self.scorer, [word], candidates, self.workers)
        if request.min_score is not None:
            relevances[:, scores < request.min_score] = 0
        return [
            (
                *(word, senses[index].number, rank, candidates[column]),
                *(float(scores[column]), float(relevances[index, column]), senses[index].label),
            )
            for index in sense_indices
            for rank, column in enumerate(np.argsort(-relevances[index], kind="stable")[: request.k], 1)
            if relevances[index, column] > 0
        ]

    def _list_candidates(self, request: NeighborRequest, word: str, anchor_words: Sequence[str]) -> list[str]:
        """Return the neighbours of `word` in order, then the anchors and their stored neighbours."""
        model = request.model
        word_request = replace(request, k=max(request.k, model.top), include_self=False)
        anchor_request = NeighborRequest(model, anchor_words, min(_NEIGHBORS_PER_ANCHOR, model.top))
        candidates = [
            word,
            *find_neighbor_table(self.database, word_request)["neighbor"].to_pylist(),
            *anchor_words,
            *(row.neighbor for row in select_rows(self.database, anchor_request).neighbors),
        ]
        return [
            candidate
            for candidate in dict.fromkeys(candidates)
            if (request.include_self or candidate != word)
            and (request.candidates is None or candidate in request.candidates)
        ]


def _weight_anchors(
    anchors: Sequence[Anchors], anchor_words: Sequence[str], word_weights: FloatArray
) -> FloatArray:
    """Return weights of shape (sense_count, anchor_count). A row sums to 1, unless its sense has no anchors.

    `word_weights` has each anchor's weight as a neighbour of the word. Within a relation, anchors count in
    proportion to it, which favours the genus of a definition over its incidental words.
    """
    weights = np.zeros((len(anchors), len(anchor_words)))
    for row, sense_anchors in zip(weights, anchors, strict=True):
        for relation, words in sense_anchors.items():
            shares = np.isin(anchor_words, words) * (word_weights + _MIN_WORD_WEIGHT)
            row += _RELATION_WEIGHTS[relation] * shares / shares.sum()
        row /= row.sum() or 1
    return weights


def _select_sense(anchor_weights: FloatArray, context_weights: FloatArray) -> int:
    """Return the index of the sense that fits a context best. A tie goes to the earlier sense.

    `context_weights` has shape (anchor_count, context_word_count). Each context word votes by its closest
    anchor in a sense. The vote is cubed, so that one close word outweighs several distant ones.
    """
    fits = np.array([(context_weights[row > 0].max(axis=0, initial=0) ** 3).sum() for row in anchor_weights])
    return int(np.argmax(fits * np.arange(1, len(fits) + 1) ** -_SENSE_PRIOR_EXPONENT))
