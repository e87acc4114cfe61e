"""The declaration of a tree measure, and the build of its table of ancestors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError
from simstore.formula.expression import Expr, make_variable
from simstore.measures.base import BuildContext, BuildResult, Settings, Tables
from simstore.measures.frequencies import load_corpus_frequencies
from simstore.measures.parameters import Parameter
from simstore.measures.taxonomy.measure import SENSES, ThesaurusMeasure
from simstore.measures.taxonomy.senses import Senses
from simstore.measures.taxonomy.source import ThesaurusSource
from simstore.measures.taxonomy.tables import Links, build_node_table
from simstore.measures.taxonomy.tree.family import TreeFamily, create_tree_scorer
from simstore.measures.taxonomy.tree.scorer import Ancestors, merge_sense_ancestors
from simstore.numeric.ragged import build_indptr
from simstore.sources.thesaurus.hierarchy import compute_ancestors
from simstore.storage.neighbor_selection import FREQUENCY_TIES
from simstore.types import FloatArray, IntArray

# Every node's ancestors are stored, so the table grows with the square of the depth.
MAX_DEPTH = 2000
_BYTES_PER_SENSE_ANCESTOR = 80
_FREQUENCIES = Parameter(
    "frequencies",
    None,
    "A corpus whose word counts give the information content; by default it comes from node counts.",
    str,
)


class _Closure(NamedTuple):
    """Every (node, ancestor) pair of a hierarchy, sorted. A node is its own ancestor."""

    node_ids: IntArray
    ancestor_ids: IntArray
    link_counts: IntArray  # On the shortest path from the node up to the ancestor.


@dataclass(frozen=True, kw_only=True)
class TreeMeasure(ThesaurusMeasure):
    """Scores two nodes by the maximum, over their common ancestors, of `score(value, distance, max_value)`.

    `value` is the ancestor's `basis`, and `max_value` is its maximum in the thesaurus, or 1 if that is more.
    `distance` is the number of links between the nodes through the ancestor or, if `basis` is "information",
    the sum of the nodes' information contents. `score` must not increase with `distance`.
    """

    basis: Literal["depth", "height", "information"]
    score: Callable[[Expr, Expr, float], Expr]

    family = TreeFamily()

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return [SENSES, _FREQUENCIES] if self.basis == "information" else [SENSES]

    def build_model(self, context: BuildContext, settings: Settings) -> BuildResult:
        thesaurus = ThesaurusSource(context)
        nodes, senses = thesaurus.load_nodes(), thesaurus.load_senses(settings["senses"])
        closure = thesaurus.get_or_compute("closure", lambda: _compute_closure(thesaurus))
        if self.basis == "information":
            node_values = _compute_information_content(thesaurus, closure, settings["frequencies"])
            distances = node_values[closure.node_ids]
        else:
            node_values = nodes[self.basis].to_numpy().astype(np.float64)
            distances = closure.link_counts.astype(np.float64)
        # In stored formulas and in `_ancestors`, the value is named `common` and the distance `apart`.
        formula = self.score(
            make_variable("common"), make_variable("apart"), max(float(node_values.max()), 1.0)
        )
        if "apart" not in formula.variables:
            # The search orders an ancestor's words by distance, but ties must be broken by priority.
            distances[:] = 0

        has_words = np.bincount(senses["node_id"].to_numpy(), minlength=len(nodes)) > 0
        ancestors = pa.table(
            {
                "node_id": closure.node_ids.astype(np.int32),
                "ancestor_id": closure.ancestor_ids,
                "common": node_values[closure.ancestor_ids],
                "apart": distances,
            }
        )
        tables = {"_senses": senses, "_ancestors": ancestors.filter(has_words[closure.node_ids])}
        details = {"formula": formula.to_json(), "nodes": len(nodes)} | FREQUENCY_TIES

        notes = []
        if not len(thesaurus.load_parent_links()):
            notes.append("The thesaurus has no hierarchy, so only words on the same node are similar.")
        elif self.basis == "height" and (inner_count := np.count_nonzero(has_words & (node_values > 0))):
            notes.append(
                f"{self.name} expects words only on leaves, but {inner_count:,} inner nodes have words."
            )

        def build_tables() -> Tables:
            return tables | {
                "_model_nodes": build_node_table(nodes),
                "_model_links": thesaurus.load_parent_links(),
            }

        return BuildResult(
            scorer=create_tree_scorer(
                thesaurus.load_words(), tables, settings["senses"], self.floor, details
            ),
            build_tables=build_tables,
            symmetric=True,
            details=details,
            notes=notes,
        )


def _compute_closure(thesaurus: ThesaurusSource) -> _Closure:
    def require_memory(byte_count: float) -> None:
        thesaurus.context.workers.require_memory(
            byte_count,
            f"Listing the ancestors of every node of {thesaurus.context.source.name!r}",
            "Use a shallower hierarchy or the measure network",
        )

    depths = thesaurus.load_nodes()["depth"].to_numpy()
    if depths.max() > MAX_DEPTH:
        raise SimstoreError(
            f"The hierarchy of {thesaurus.context.source.name!r} has depth {depths.max():,}, and tree "
            f"measures accept at most {MAX_DEPTH:,}. Use the measure network or walk, which have no limit."
        )
    # A search also lists the ancestors of every sense.
    require_memory(
        _BYTES_PER_SENSE_ANCESTOR * float(depths[thesaurus.load_senses()["node_id"].to_numpy()].sum())
    )
    parents = Links.from_table(thesaurus.load_parent_links())
    return _Closure(*compute_ancestors(depths, parents.node_ids, parents.target_ids, require_memory))


def _compute_information_content(
    thesaurus: ThesaurusSource, closure: _Closure, corpus_name: str | None
) -> FloatArray:
    """Return, for each node, −ln of the fraction of nodes (or of corpus tokens) that are at or below it."""
    node_count = len(thesaurus.load_nodes())
    if corpus_name is None:
        return np.log(node_count / np.bincount(closure.ancestor_ids, minlength=node_count))
    frequencies = load_corpus_frequencies(thesaurus.context, corpus_name, thesaurus.load_words())
    # A word that is not in the corpus counts once, so that no information content is infinite.
    frequencies = np.where(frequencies > 0, frequencies, 1)
    node_ancestors = Ancestors(
        build_indptr(closure.node_ids, node_count), closure.ancestor_ids, np.zeros(len(closure.node_ids))
    )
    word_ancestors = merge_sense_ancestors(Senses.from_table(thesaurus.load_senses()), node_ancestors)
    subtree_frequencies = np.bincount(
        word_ancestors.ancestor_ids,
        np.repeat(frequencies, np.diff(word_ancestors.indptr)),
        minlength=node_count,
    )
    inverse_probabilities = frequencies.sum() / np.maximum(subtree_frequencies, frequencies.min())
    return np.asarray(np.log(np.maximum(inverse_probabilities, 1)))
