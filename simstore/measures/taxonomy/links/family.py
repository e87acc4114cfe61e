"""Published link models: their scorer and their SQL."""

from collections.abc import Sequence

import pyarrow as pa

from simstore.formula.expression import Expr
from simstore.measures.base import ModelReader, Scorer, Tables
from simstore.measures.sql_templates import render_branch_sql
from simstore.measures.taxonomy.family import (
    ThesaurusFamily,
    render_formula,
    render_rounded_score,
    render_sense_ctes,
)
from simstore.measures.taxonomy.senses import Senses
from simstore.measures.taxonomy.tables import Links
from simstore.storage.records import Model

# The variables of `LinkScorer`, as aggregates over `_node_flags`.
_VARIABLE_SQL = {
    "same": "sum(x_sense * y_sense)::double",
    "joined": "sum(x_adjacent * y_sense)::double",
    "shared": "sum(x_adjacent * y_adjacent)::double",
    "linked": "sum(x_adjacent + y_adjacent)::double",
}


def create_link_scorer(words: pa.Array, tables: Tables, formula: Expr) -> Scorer:
    """Return the scorer of a model, from its `_senses`, `_model_nodes` and `_model_links`."""
    from simstore.measures.taxonomy.links.scorer import LinkScorer  # Imports SciPy.

    senses, links = Senses.from_table(tables["_senses"]), Links.from_table(tables["_model_links"])
    return LinkScorer(words, senses, len(tables["_model_nodes"]), links, formula)


class LinkFamily(ThesaurusFamily):
    """Stores the links that the measure follows, and counts nodes at query time."""

    name = "links"

    def load_scorer(self, reader: ModelReader) -> Scorer:
        words, _ = reader.load_vocabulary()
        tables = {name: reader.load_table(name) for name in ("_senses", "_model_nodes", "_model_links")}
        return create_link_scorer(words, tables, Expr.from_json(reader.model.details["formula"]))

    def render_pair_sql(self, models: Sequence[Model]) -> str:
        [model] = models
        return render_branch_sql(
            "links_pair",
            model_id=model.id,
            node_flag_ctes=_render_node_flag_ctes(model, "_miss"),
            score=render_rounded_score(render_formula(model, **_VARIABLE_SQL)),
        )

    def render_shared_contexts_sql(self, models: Sequence[Model]) -> str:
        """List the links between the words for `link`, and their shared nodes and parents for `edr`."""
        [model] = models
        if "type" in model.parameters:
            return render_branch_sql(
                "links_shared_links", model_id=model.id, sense_ctes=render_sense_ctes(models, "_pair")
            )
        return render_branch_sql(
            "links_shared_nodes",
            model_id=model.id,
            node_flag_ctes=_render_node_flag_ctes(model, "_pair"),
            w_alpha=repr(model.parameters["w_alpha"]),
            w_beta=repr(model.parameters["w_beta"]),
        )


def _render_node_flag_ctes(model: Model, input_relation: str) -> str:
    sense_ctes = render_sense_ctes([model], input_relation)
    return render_branch_sql("links_node_flags", model_id=model.id, sense_ctes=sense_ctes)
