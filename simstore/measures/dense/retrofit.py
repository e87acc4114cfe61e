"""`retrofit`: a pretrained encoder's vectors, moved towards each word's synsets and definitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import SimstoreError, format_command, format_parameter
from simstore.measures.base import BuildContext, BuildResult, Measure, Settings
from simstore.measures.dense.family import DENSE, build_dense_model
from simstore.measures.dense.scorer import subtract_center
from simstore.measures.parameters import Parameter
from simstore.numeric.dense import normalize_dense_rows
from simstore.sources.embeddings.tables import load_embeddings
from simstore.sources.encoder.encoder import get_encoder_settings, load_encoder
from simstore.sources.thesaurus.relations import ANTONYM_RELATIONS
from simstore.storage.records import Source
from simstore.storage.vocabulary import load_source_words
from simstore.types import CsrArray, Float32Array, IntArray

_LINK_WEIGHT = 0.7  # Of a node's linked nodes, relative to its own words.
_DEFINITION_WEIGHT = 0.7  # Of a word's definitions, relative to its encoder vector and to its synsets.
_BYTES_PER_COMPONENT = 24  # Six float32 matrices of the vocabulary's size, at the peak.
_PARAMETERS = (
    Parameter("encoder", None, "The source of a pretrained encoder. Required.", str),
    Parameter("definitions", None, "A dictionary whose definitions are also embedded.", str),
)
# Without any counts, a thesaurus's sense numbers may be only the order of its file.
_SENSES_SQL = """
select word, node,
    case when max(count) over () > 0 then sqrt((coalesce(count, 0) + 1) / sense) else 1 end as weight
from thesaurus_words
where source = ?
"""
_LINKS_SQL = f"""
select distinct least(node, target) as first, greatest(node, target) as second
from thesaurus_links
where source = ? and node <> target and relation not in {ANTONYM_RELATIONS}
"""


class _Graph(NamedTuple):
    senses: CsrArray  # Shape (word_count, node_count).
    links: CsrArray  # Shape (node_count, node_count); symmetric.


@dataclass(frozen=True, kw_only=True)
class RetrofitMeasure(Measure):
    family = DENSE
    has_required_parameters = True

    @property
    def kinds(self) -> Sequence[str]:
        return ("thesaurus",)

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return _PARAMETERS

    def build_model(self, context: BuildContext, settings: Settings) -> BuildResult:
        source, encoder_settings = _require_encoder(context, settings["encoder"])
        definitions = _load_definitions(context, settings["definitions"])
        word_lists = [load_source_words(context.database, each.id) for each in (context.source, source)]
        words = pa.chunked_array([*word_lists, *definitions["headword"].chunks], pa.string()).unique().sort()
        context.workers.require_memory(
            _BYTES_PER_COMPONENT * len(words) * source.summary["dimensions"],
            f"Retrofitting {len(words):,} words",
            "Use smaller sources",
        )
        rows = _encode_words(context, source, encoder_settings, words)
        center = _compute_center(rows)
        synset_rows = _average_synsets(_load_graph(context, words), subtract_center(rows, center))
        rows = normalize_dense_rows(rows)
        rows += synset_rows
        del synset_rows
        if len(definitions):
            rows += _DEFINITION_WEIGHT * _embed_definitions(context, encoder_settings, definitions, words)
        details = {"encoder": encoder_settings, "center": center.tolist()}
        return build_dense_model(words, normalize_dense_rows(rows), details)


def _require_encoder(context: BuildContext, name: str | None) -> tuple[Source, dict[str, str]]:
    hint = f"Create one with {format_command('ingest_encoder')}."
    if name is None:
        raise SimstoreError(
            f"retrofit requires an encoder source: add {format_parameter('encoder', 'SOURCE')}. {hint}"
        )
    source = context.require_source(name, "vectors")
    if (encoder_settings := get_encoder_settings(source)) is None:
        raise SimstoreError(
            f"Invalid {format_parameter('encoder', name)}: expected an encoder source, but its vectors were "
            f"read from a file. {hint}"
        )
    return source, encoder_settings


def _load_definitions(context: BuildContext, name: str | None) -> pa.Table:
    """Return `headword, definition`, which is empty if `name` is None."""
    if name is not None:
        context.require_source(name, "dictionary")
    return context.fetch_table(
        "select headword, definition from definitions where source = ? order by all", [name]
    )


def _encode_words(
    context: BuildContext, source: Source, encoder_settings: dict[str, str], words: pa.Array
) -> Float32Array:
    """Return the encoder's vector of each of `words`. Only those that `source` lacks are encoded."""
    stored = load_embeddings(context.database, source)
    rows = np.zeros((len(words), stored.vectors.shape[1]), np.float32)
    rows[_lookup_indices(stored.words, words)] = stored.vectors
    if len(missing_ids := np.flatnonzero(~rows.any(axis=1))):
        missing_words = words.take(missing_ids).to_pylist()
        rows[missing_ids] = load_encoder(**encoder_settings).encode_texts(missing_words, context.workers)
    return rows


def _compute_center(rows: Float32Array) -> Float32Array:
    """Return the mean of the nonzero `rows`. A single row is not centred, because it would become zero."""
    row_count = np.count_nonzero(rows.any(axis=1))
    if row_count < 2:
        return np.zeros(rows.shape[1], np.float32)
    center: Float32Array = (rows.sum(axis=0, dtype=np.float64) / row_count).astype(np.float32)
    return center


def _load_graph(context: BuildContext, words: pa.Array) -> _Graph:
    """Return the senses, and the links other than antonyms, of the nodes that have words."""
    senses = context.fetch_table(_SENSES_SQL, [context.source.name])
    links = context.fetch_table(_LINKS_SQL, [context.source.name])
    nodes = senses["node"].unique().sort()
    links = links.filter(pc.and_(pc.is_in(links["first"], nodes), pc.is_in(links["second"], nodes)))
    upper_links = _build_matrix(links["first"], nodes, links["second"], nodes)
    return _Graph(
        _build_matrix(senses["word"], words, senses["node"], nodes, senses["weight"]),
        upper_links + upper_links.T,
    )


def _average_synsets(graph: _Graph, rows: Float32Array) -> Float32Array:
    """Return the unit mean of each word's nodes. A node is the mean of its words, smoothed over its links."""
    node_rows = normalize_dense_rows(graph.senses.T @ rows)
    node_rows += _LINK_WEIGHT * normalize_dense_rows(graph.links @ node_rows)
    return normalize_dense_rows(graph.senses @ normalize_dense_rows(node_rows))


def _embed_definitions(
    context: BuildContext, encoder_settings: dict[str, str], definitions: pa.Table, words: pa.Array
) -> Float32Array:
    """Return the unit mean of each word's centred definition vectors, or zero if it has no definition."""
    texts = definitions["definition"].unique()
    rows = load_encoder(**encoder_settings).encode_texts(texts.to_pylist(), context.workers)
    rows = normalize_dense_rows(subtract_center(rows, _compute_center(rows)))
    return normalize_dense_rows(
        _build_matrix(definitions["headword"], words, definitions["definition"], texts) @ rows
    )


def _build_matrix(
    row_keys: pa.ChunkedArray,
    row_labels: pa.Array,
    column_keys: pa.ChunkedArray,
    column_labels: pa.Array,
    weights: pa.ChunkedArray | None = None,
) -> CsrArray:
    """Return a float32 matrix with an entry for each pair of keys. `weights` defaults to 1."""
    from scipy.sparse import csr_array

    values = np.ones(len(row_keys), np.float32) if weights is None else np.array(weights, np.float32)
    coordinates = _lookup_indices(row_keys, row_labels), _lookup_indices(column_keys, column_labels)
    return csr_array((values, coordinates), shape=(len(row_labels), len(column_labels)))


def _lookup_indices(keys: pa.Array | pa.ChunkedArray, labels: pa.Array) -> IntArray:
    return np.asarray(pc.index_in(keys, labels))


RETROFIT = RetrofitMeasure(
    name="retrofit",
    formula="cosine of: the centred encoder vector + the mean of its synsets + 0.7 × its definitions",
    citation="After Faruqui et al. (2015), Retrofitting Word Vectors to Semantic Lexicons",
)
