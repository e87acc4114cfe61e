"""The thesaurus that a model is being built from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import make_unknown_name_error
from simstore.measures.base import BuildContext
from simstore.measures.taxonomy.senses import SenseRule
from simstore.numeric.ragged import find_run_starts
from simstore.sources.thesaurus import tables
from simstore.sources.thesaurus.relations import get_undirected_relation
from simstore.sources.thesaurus.sense_priorities import load_sense_priorities
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.vocabulary import load_source_words


@dataclass(frozen=True)
class ThesaurusSource:
    """Loads the tables of `context.source`, each once for all the builds of a command."""

    context: BuildContext

    def get_or_compute[T](self, key: str, compute: Callable[[], T]) -> T:
        """Cache `compute()`. All keys share one entry of the build cache, which has room for only a few."""
        cache: dict[str, T] = self.context.get_or_compute("thesaurus", dict)
        if key not in cache:
            cache[key] = compute()
        return cache[key]

    def load_words(self) -> pa.Array:
        return self._load_cached("words", lambda database, source: load_source_words(database, source.id))

    def load_nodes(self) -> pa.Table:
        """Return `node_id, label, depth, height`."""
        return self._load_cached("nodes", tables.load_nodes)

    def load_node_names(self) -> pa.Array:
        return self._load_cached("node_names", tables.load_node_names)

    def load_senses(self, rule: SenseRule = "max") -> pa.Table:
        """Return the rows of `_senses`, with the weights that `rule` uses."""
        weighted = rule == "weighted"
        return self.get_or_compute(f"senses, {weighted=}", partial(self._build_senses, weighted))

    def load_parent_links(self) -> pa.Table:
        """Return the hierarchy as rows of `_model_links`."""
        return self._load_cached("parent_links", tables.load_parent_links)

    def load_undirected_edges(self) -> pa.Table:
        """Return `first, second, weight` for a graph whose vertices are the words and then the nodes."""
        word_count = len(self.load_words())
        return self._load_cached("edges", partial(tables.load_undirected_edges, word_count=word_count))

    def build_links(self, length_by_relation: Mapping[str, float], default_length: float) -> pa.Table:
        """Return rows of `_model_links`: in each direction, the shortest finite link between two nodes.

        A length in `length_by_relation` also applies to the inverse of that relation.
        """
        links = self._load_bidirectional_links()
        relations = links["relation"].combine_chunks().dictionary_encode()
        overrides = {get_undirected_relation(name): length for name, length in length_by_relation.items()}
        relation_lengths = [
            overrides.get(get_undirected_relation(name), default_length)
            for name in relations.dictionary.to_pylist()
        ]
        lengths = np.array(relation_lengths, np.float64)[relations.indices.to_numpy()]

        node_ids, target_ids = links["node_id"].to_numpy(), links["target_id"].to_numpy()
        indices = np.lexsort((lengths, target_ids, node_ids))
        indices = indices[find_run_starts(node_ids[indices], target_ids[indices])]
        indices = indices[np.isfinite(lengths[indices])]
        links = links.take(indices)
        # The reverse of a link "hypernym" is labelled "hypernym of".
        reversed_labels = pc.binary_join_element_wise(links["relation"], "of", " ")
        return pa.table(
            {
                "node_id": links["node_id"],
                "target_id": links["target_id"],
                "relation": pc.if_else(links["is_reversed"], reversed_labels, links["relation"]),
                "length": lengths[indices],
            }
        )

    def check_relations(self, names: Iterable[str]) -> None:
        """Raise `SimstoreError` if the thesaurus has neither one of `names` nor its inverse."""
        relations = sorted(pc.unique(self._load_bidirectional_links()["relation"]).to_pylist())
        for name in names:
            if get_undirected_relation(name) not in map(get_undirected_relation, relations):
                raise make_unknown_name_error(f"{self.context.source.name} link type", name, relations)

    def _build_senses(self, weighted: bool) -> pa.Table:
        senses = tables.load_senses(self.context.database, self.context.source, weighted=weighted)
        priorities = self._load_cached("priorities", load_sense_priorities)
        sorted_keys, keys = (
            table["word_id"].to_numpy().astype(np.int64) << 32 | table["node_id"].to_numpy()
            for table in (priorities, senses)
        )
        return senses.append_column(
            "priority", priorities["priority"].take(np.searchsorted(sorted_keys, keys))
        )

    def _load_bidirectional_links(self) -> pa.Table:
        return self._load_cached("bidirectional_links", tables.load_bidirectional_links)

    def _load_cached[T](self, key: str, load: Callable[[Database, Source], T]) -> T:
        return self.get_or_compute(key, lambda: load(self.context.database, self.context.source))
