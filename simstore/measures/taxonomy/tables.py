"""Conversions of the tables that thesaurus models store. Migration 008 describes their columns."""

from typing import NamedTuple, Self

import pyarrow as pa

from simstore.measures.base import ModelReader
from simstore.types import CsrArray, FloatArray, IntArray


class Links(NamedTuple):
    """The rows of `_model_links`, sorted by `node_ids` and `target_ids`. Each shape is (link_count,)."""

    node_ids: IntArray
    target_ids: IntArray
    lengths: FloatArray

    @classmethod
    def from_table(cls, table: pa.Table) -> Self:
        return cls(*(table[name].to_numpy() for name in ("node_id", "target_id", "length")))

    def to_csr(self, node_count: int) -> CsrArray:
        """Return the lengths as an adjacency matrix whose entries are in the order of the rows."""
        from scipy.sparse import csr_array

        return csr_array((self.lengths, (self.node_ids, self.target_ids)), shape=(node_count, node_count))


def build_node_table(nodes: pa.Table, components: IntArray | None = None) -> pa.Table:
    """Return rows of `_model_nodes`, from a source's `nodes` and optionally their connected `components`."""
    column = pa.nulls(len(nodes), pa.int32()) if components is None else pa.array(components, pa.int32())
    return nodes.select(["node_id", "label"]).append_column("component", column)


def load_node_labels(reader: ModelReader) -> list[str]:
    """Return the label of each node of a published model, by node id."""
    return list(reader.load_table("_model_nodes")["label"].to_pylist())
