"""BM25 with the rules of a Solr synonyms file applied to the query, and the effect of each rule.

As in Lucene's SynonymQuery, a word and its alternatives count as one term: their frequencies are summed with
their boosts, and the highest document frequency applies. The index has no positions, so an alternative of
several words matches the documents that have all of them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from simstore.evaluation.retrieval.metrics import RANKING_DEPTH, Relevance
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.retrieval.collection import Collection
from simstore.retrieval.ranker import select_top_scores
from simstore.sources.documents.index import iter_indexed_words
from simstore.sources.thesaurus.readers.synonyms import iter_solr_rules
from simstore.types import FloatArray, IntArray

type _Phrase = tuple[str, ...]  # The indexed words of a rule's term.

_RULE_SCHEMA = pa.schema(
    {"line": pa.int32(), "rule": pa.string(), "queries": pa.int32(), "ndcg_change": pa.float64()}
)


class _Expansion(NamedTuple):
    line: int  # The rule's line number.
    target: _Phrase
    boost: float


class RuleSet:
    def __init__(self, file: InputFile, collection: Collection) -> None:
        self._collection = collection
        skipped = SkipCounter()
        rules = list(iter_solr_rules(file, skipped))
        terms = sorted({term for rule in rules for side in rule.sides for term, _ in side})
        phrases = dict(zip(terms, map(tuple, iter_indexed_words(collection.tokenizer, terms)), strict=True))
        self._text_by_line = {rule.line: rule.text for rule in rules}
        self._expansions: defaultdict[_Phrase, list[_Expansion]] = defaultdict(list)
        for term in terms:
            if not phrases[term]:
                skipped.add_part("term without an indexed word", term)
        skipped.log_warning()
        for line, _, sides in rules:
            targets = [
                _Expansion(line, phrases[term], 1 if boost is None else boost)
                for term, boost in sides[-1]
                if phrases[term]
            ]
            for source in {phrases[term] for term, _ in sides[0]} - {()} if targets else ():
                self._expansions[source] += targets
        self._max_length = max(map(len, self._expansions), default=1)

    def evaluate_queries(
        self, texts: Sequence[str], judgments: Sequence[Relevance]
    ) -> tuple[FloatArray, pa.Table]:
        """Return `compute_query_metrics`, and `line, rule, queries, ndcg_change` for each rule that applies.

        `ndcg_change` is the mean, over the queries that the rule expands, of nDCG@10 with all rules minus
        nDCG@10 with all other rules.
        """
        metrics, changes_by_line = [], defaultdict(list)
        word_lists = iter_indexed_words(self._collection.tokenizer, texts)
        for words, relevance in zip(word_lists, judgments, strict=True):
            metrics.append(relevance.compute_metrics(self._rank_documents(words)))
            spans = self._iter_spans(words, None)
            for line in {expansion.line for _, expansions in spans for expansion in expansions}:
                other_ndcg = relevance.compute_metrics(self._rank_documents(words, line))[0]
                changes_by_line[line].append(metrics[-1][0] - other_ndcg)
        rows = [
            dict(
                zip(
                    _RULE_SCHEMA.names,
                    (line, self._text_by_line[line], len(changes), np.mean(changes)),
                    strict=True,
                )
            )
            for line, changes in sorted(changes_by_line.items())
        ]
        return np.array(metrics), pa.Table.from_pylist(rows, _RULE_SCHEMA)

    def _iter_spans(
        self, words: Sequence[str], omitted_line: int | None
    ) -> Iterator[tuple[_Phrase, list[_Expansion]]]:
        """Split `words` greedily into the longest phrases that have expansions, and single words."""
        start = 0
        while start < len(words):
            for stop in range(min(start + self._max_length, len(words)), start, -1):
                phrase = tuple(words[start:stop])
                if expansions := [
                    item for item in self._expansions.get(phrase, ()) if item.line != omitted_line
                ]:
                    break
            yield phrase, expansions
            start = stop

    def _rank_documents(self, words: Sequence[str], omitted_line: int | None = None) -> IntArray:
        collection, scores = self._collection, np.zeros(len(self._collection))
        for phrase, expansions in self._iter_spans(words, omitted_line):
            boosts = {target: boost for _, target, boost in sorted(expansions, key=lambda item: item.boost)}
            for word in phrase:  # Each word of the phrase is a term, which every alternative satisfies.
                postings = [
                    (*self._find_documents((word,) if target == phrase else target), boost)
                    for target, boost in (boosts or {phrase: 1}).items()
                ]
                ids, rows = np.unique(np.concatenate([ids for ids, _, _ in postings]), return_inverse=True)
                frequencies = np.bincount(
                    rows, np.concatenate([counts * boost for _, counts, boost in postings])
                )
                idf = collection.compute_idf(np.array(max(len(ids) for ids, _, _ in postings)))
                scores[ids] += idf * frequencies / (frequencies + collection.length_norms[ids])
        return select_top_scores(scores, RANKING_DEPTH)[0]

    def _find_documents(self, phrase: _Phrase) -> tuple[IntArray, IntArray]:
        """Return the documents that have every word of `phrase`, and the lowest count of those in each."""
        offsets, document_ids, counts, _ = self._collection.by_word
        slices = [
            slice(0) if word_id < 0 else slice(offsets[word_id], offsets[word_id + 1])
            for word_id in self._collection.lookup_ids(phrase)
        ]
        ids = reduce(np.intersect1d, (document_ids[cells] for cells in slices))
        word_counts = (counts[cells][document_ids[cells].searchsorted(ids)] for cells in slices)
        return ids, reduce(np.minimum, word_counts)
