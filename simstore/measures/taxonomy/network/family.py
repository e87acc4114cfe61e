"""Published network models: their scorer, their SQL and their explanations."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from simstore.measures.base import ModelReader, Tables
from simstore.measures.sql_templates import render_branch_sql
from simstore.measures.taxonomy.family import ThesaurusFamily, render_aggregation_sql, render_sense_ctes
from simstore.measures.taxonomy.sense_scorer import SenseScorer
from simstore.measures.taxonomy.senses import SenseRule, Senses
from simstore.measures.taxonomy.tables import Links, load_node_labels
from simstore.storage.records import Model
from simstore.types import Rows


def create_network_scorer(words: pa.Array, tables: Tables, rule: SenseRule) -> SenseScorer:
    """Return the scorer of a model, from its `_senses`, `_model_nodes` and `_model_links`."""
    from simstore.measures.taxonomy.network.scorer import NetworkScorer  # Imports numba.

    senses, links = Senses.from_table(tables["_senses"]), Links.from_table(tables["_model_links"])
    return NetworkScorer(words, senses, rule, len(tables["_model_nodes"]), links)


class NetworkFamily(ThesaurusFamily):
    """Stores the links, and searches for a path at query time."""

    name = "network"
    explains_with_shared_contexts = False

    def load_scorer(self, reader: ModelReader) -> SenseScorer:
        words, _ = reader.load_vocabulary()
        tables = {name: reader.load_table(name) for name in ("_senses", "_model_nodes", "_model_links")}
        return create_network_scorer(words, tables, reader.model.parameters["senses"])

    def render_pair_sql(self, models: Sequence[Model]) -> str:
        [model] = models
        if model.parameters["senses"] == "max":
            # One search starts from all senses at once, and every sense pair receives its score.
            search_key = "0 as x, 0 as y"
            node_scores = "select start as x, goal as y, score from _endpoints, _search_scores"
        else:
            search_key = "_x_senses.node_id as x, _y_senses.node_id as y"
            node_scores = "select x, y, score from _search_scores"
        return render_branch_sql(
            "network_pair",
            model_id=model.id,
            sense_ctes=render_sense_ctes(models, "_miss"),
            search_key=search_key,
            node_scores=node_scores,
            aggregation=render_aggregation_sql(models),
        )

    def explain_pair(self, reader: ModelReader, a: str, b: str, k: int) -> pa.Table:
        """Return the `k` best sense pairs, each with one shortest path."""
        from scipy.sparse.csgraph import dijkstra

        labels, links = load_node_labels(reader), reader.load_table("_model_links")
        adjacency = Links.from_table(links).to_csr(len(labels))
        rows = []
        for node, goal, score in self.load_scorer(reader).rank_sense_pairs(a, b, k):
            # The search starts at the goal, so a node's predecessor is its next step towards the goal.
            _, next_nodes = dijkstra(adjacency, indices=goal, return_predecessors=True, limit=1e-9 - score)
            path = labels[node]
            while next_nodes[node] >= 0:
                start, stop = adjacency.indptr[node : node + 2]
                node = next_nodes[node]
                link = int(start + np.searchsorted(adjacency.indices[start:stop], node))
                path += f" –{links['relation'][link]}→ {labels[node]}"
            rows.append((score, path if node == goal else f"{path} (no path) {labels[goal]}"))
        return Rows({"score": "double", "path": "string"}, rows).to_arrow()
