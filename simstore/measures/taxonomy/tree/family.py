"""Published tree models: their scorer, their SQL and their explanations."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from simstore.formula.expression import Expr
from simstore.measures.base import ModelReader, Tables
from simstore.measures.sql_templates import render_branch_sql
from simstore.measures.taxonomy.family import (
    ThesaurusFamily,
    render_aggregation_sql,
    render_formula,
    render_model_case,
    render_rounded_score,
    render_sense_ctes,
)
from simstore.measures.taxonomy.senses import SenseRule, Senses, round_scores
from simstore.measures.taxonomy.tables import Links, load_node_labels
from simstore.measures.taxonomy.tree.scorer import Ancestors, TreeScorer
from simstore.numeric.ragged import build_indptr
from simstore.sources.thesaurus.hierarchy import find_ancestor_paths
from simstore.storage.records import Model
from simstore.types import Rows

_EXPLANATION_COLUMNS = {"score": "double", "common": "string", "path1": "string", "path2": "string"}


def create_tree_scorer(
    words: pa.Array, tables: Tables, rule: SenseRule, floor: float, details: Mapping[str, Any]
) -> TreeScorer:
    """Return the scorer of a model, from its `_senses` and `_ancestors` and its `Model.details`."""
    rows, node_count = tables["_ancestors"], details["nodes"]
    ancestors = Ancestors(
        build_indptr(rows["node_id"].to_numpy(), node_count),
        rows["ancestor_id"].to_numpy(),
        rows["apart"].to_numpy(),
    )
    node_values = np.zeros(node_count)
    node_values[ancestors.ancestor_ids] = rows["common"].to_numpy()
    senses, formula = Senses.from_table(tables["_senses"]), Expr.from_json(details["formula"])
    return TreeScorer(words, senses, rule, floor, ancestors, node_values, formula)


class TreeFamily(ThesaurusFamily):
    """Stores the ancestors of every node that contains a word, so a pair is one join."""

    name = "tree"
    # DuckDB binds every branch at each call, and a store often has many tree models.
    one_branch_per_model = False
    explains_with_shared_contexts = False

    def load_scorer(self, reader: ModelReader) -> TreeScorer:
        model, (words, _) = reader.model, reader.load_vocabulary()
        tables = {name: reader.load_table(name) for name in ("_senses", "_ancestors")}
        return create_tree_scorer(words, tables, model.parameters["senses"], model.floor, model.details)

    def render_pair_sql(self, models: Sequence[Model]) -> str:
        return render_branch_sql(
            "tree_pair",
            common_ancestor_ctes=_render_common_ancestor_ctes(models, "_miss"),
            aggregation=render_aggregation_sql(models),
        )

    def render_shared_contexts_sql(self, models: Sequence[Model]) -> str:
        return render_branch_sql(
            "tree_shared_contexts",
            common_ancestor_ctes=_render_common_ancestor_ctes(models, "_pair"),
            contribution=render_rounded_score("max(_common_ancestors.score)"),
        )

    def explain_pair(self, reader: ModelReader, a: str, b: str, k: int) -> pa.Table:
        """Return the `k` best sense pairs, each with its best common ancestor and the two paths from it."""
        scorer, labels = self.load_scorer(reader), load_node_labels(reader)
        parents = Links.from_table(reader.load_table("_model_links"))
        parent_indptr = build_indptr(parents.node_ids, len(labels))

        def format_path(node_ids: Sequence[int]) -> str:
            return " > ".join(labels[node_id] for node_id in node_ids)

        rows: list[tuple[float, str | None, str, str]] = []
        for x, y, score in scorer.rank_sense_pairs(a, b, k):
            common = scorer.find_common_ancestors(np.array([x]), np.array([y]))
            best_ids = common.ancestor_ids[round_scores(common.scores) == score].tolist()
            if not best_ids:
                rows.append((score, None, labels[x], labels[y]))
                continue
            x_paths, y_paths = (
                find_ancestor_paths(node, parent_indptr, parents.target_ids) for node in (x, y)
            )
            nearest = min(best_ids, key=lambda node: len(x_paths[node]) + len(y_paths[node]))
            rows.append(
                (score, labels[nearest], format_path(x_paths[nearest]), format_path(y_paths[nearest]))
            )
        return Rows(_EXPLANATION_COLUMNS, rows).to_arrow()


def _render_common_ancestor_ctes(models: Sequence[Model], input_relation: str) -> str:
    render_score = partial(
        render_formula, common="_x_ancestors.common", apart="(_x_ancestors.apart + _y_ancestors.apart)"
    )
    return render_branch_sql(
        "tree_common_ancestors",
        sense_ctes=render_sense_ctes(models, input_relation),
        score=render_model_case("_x_ancestors.model_id", models, render_score),
    )
