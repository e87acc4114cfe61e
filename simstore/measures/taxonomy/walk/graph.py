"""The weighted, undirected graph that a walk runs on."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import block_array, csr_array

from simstore.measures.base import BuildContext
from simstore.measures.taxonomy.source import ThesaurusSource
from simstore.sources.thesaurus.sense_edges import load_weighted_sense_edges
from simstore.types import CsrArray

_KANJI_PATTERN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")


class WalkGraph(NamedTuple):
    words: pa.Array
    vertex_names: pa.Array  # The words, then the nodes, then the kanji.
    edges: CsrArray  # Shape (vertex_count, vertex_count); symmetric.


def build_graph(context: BuildContext, *, has_kanji: bool, weights_senses: bool) -> WalkGraph:
    """Return the graph of the thesaurus `context.source`. Each sense and each link is an edge."""
    thesaurus = ThesaurusSource(context)
    words, edges = thesaurus.load_words(), thesaurus.load_undirected_edges()
    if weights_senses:
        senses = load_weighted_sense_edges(context.database, context.source, len(words))
        edges = pa.concat_tables([senses, edges.filter(edges["first"].to_numpy() >= len(words))])
    vertex_names = pa.concat_arrays([words, thesaurus.load_node_names()])
    rows, columns, weights = (edges[name].to_numpy() for name in ("first", "second", "weight"))
    upper_triangle = csr_array((weights, (rows, columns)), shape=(len(vertex_names), len(vertex_names)))
    graph = WalkGraph(words, vertex_names, upper_triangle + upper_triangle.T)
    return _add_kanji(graph) if has_kanji else graph


def _add_kanji(graph: WalkGraph) -> WalkGraph:
    """Return `graph` with a vertex for each kanji, and an edge of weight 1 to each word that contains it."""
    occurrences = [
        (word_id, kanji)
        for word_id, word in enumerate(graph.words.to_pylist())
        for kanji in dict.fromkeys(_KANJI_PATTERN.findall(word))
    ]
    if not occurrences:
        return graph
    word_ids, characters = zip(*occurrences, strict=True)
    distinct_kanji, columns = np.unique(characters, return_inverse=True)
    incidence = csr_array(
        (np.ones(len(columns)), (word_ids, columns)), shape=(len(graph.vertex_names), len(distinct_kanji))
    )
    names = pa.array([f"{kanji} (kanji)" for kanji in distinct_kanji], pa.string())
    edges = block_array([[graph.edges, incidence], [incidence.T, None]], format="csr")
    return WalkGraph(graph.words, pa.concat_arrays([graph.vertex_names, names]), edges)
