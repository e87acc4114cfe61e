"""A blend's stored tables, `_blend_parts` and `_blend_knots`, and the queries that read them."""

from collections.abc import Sequence
from importlib.resources import files
from string import Template

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.measures.base import Family, ModelReader, Scorer, Tables
from simstore.measures.blend.parts import Part
from simstore.measures.blend.scales import Curve
from simstore.measures.blend.scorer import BlendScorer
from simstore.measures.blend.terms import Term
from simstore.measures.context import StoredModel
from simstore.storage.records import Model
from simstore.types import WordPair


def build_term_tables(parts: Sequence[Part], terms: Sequence[Term]) -> Tables:
    """Return the rows of `_blend_parts` and `_blend_knots`. The column `place` is the part's index.

    A term with n knots has n + 1 rows, one for each segment from `low` to `high`; the outer two are infinite.
    """
    part_rows, segment_tables = [], []
    for index, (part, term) in enumerate(zip(parts, terms, strict=True)):
        part_rows.append(
            {"place": index, "part": part.model.name, "weight": term.weight, "absent": term.missing_value}
        )
        knots = term.scale.knots
        columns = {
            "place": np.full(len(knots) + 1, index),
            "low": np.append(-np.inf, knots),
            "high": np.append(knots, np.inf),
        }
        for name, values in (("scaled", term.scale.values), ("value", term.curve.values)):
            columns[name] = np.append(values[0], values)
            columns[f"{name}_slope"] = np.r_[0, np.diff(values) / np.diff(knots), 0]
        segment_tables.append(pa.table(columns))
    return {"_blend_parts": pa.Table.from_pylist(part_rows), "_blend_knots": pa.concat_tables(segment_tables)}


def _load_terms(reader: ModelReader) -> list[Term]:
    all_segments, terms = reader.load_table("_blend_knots"), []
    for row in reader.load_table("_blend_parts").to_pylist():
        segments = all_segments.filter(pc.field("place") == row["place"])[1:]  # Each starts at a knot.
        scale, curve = (
            Curve(segments["low"].to_numpy(), segments[name].to_numpy()) for name in ("scaled", "value")
        )
        terms.append(Term(scale, curve, row["weight"], row["absent"]))
    return terms


class BlendFamily(Family):
    """Answers queries on a blend from its parts' scores."""

    name = "blend"
    explains_with_shared_contexts = False

    def scores_any_word(self, model: Model) -> bool:
        return bool(model.details.get("open_vocabulary"))

    def list_parts(self, model: Model) -> Sequence[str]:
        return list(model.parameters["parts"])

    def load_scorer(self, reader: ModelReader) -> Scorer:
        if self.scores_any_word(reader.model):  # The parts of a phrase are not among `requested_words`.
            reader = StoredModel(reader.database, reader.model)
        parts = [Part(*reader.load_model(name)) for name in self.list_parts(reader.model)]
        words, _ = reader.load_vocabulary()
        return BlendScorer(
            words, parts, _load_terms(reader), reader.database, self.scores_any_word(reader.model)
        )

    def render_pair_sql(self, models: Sequence[Model]) -> str:
        return f"""{_render_part_values_sql(models, "_miss", "_parts")}
            select model_id, round(sum(value) / sum(abs_weight), 12) as score
            from _part_values group by model_id having count(_part_values.score) > 0"""

    def render_shared_contexts_sql(self, models: Sequence[Model]) -> str:
        """Return one row for each contributing part, with the part's name as `context`."""
        scores = "(select _s.* from _pair as _p, _scores(_p.a, _p.b, _name) as _s)"
        return f"""{_render_part_values_sql(models, "_pair", scores)}
            select part as context, value / sum(abs_weight) over () as contribution
            from _part_values qualify count(score) over () > 0"""

    def explain_pair(self, reader: ModelReader, a: str, b: str, k: int) -> pa.Table:
        """Return a row for every part, ignoring `k`. `score` is null if the part does not cover the pair."""
        model = reader.model
        blends = f"(select {model.id} as model_id)"
        return reader.fetch_table(
            f"""{_render_part_values_sql([model], blends, "_scores(?, ?, ?)")}
            select
                part, score, scaled, weight,
                value / sum(abs_weight) over () as contribution,
                value / nullif(sum(value) over (), 0) as share
            from (select part, weight, place from _blend_parts where model_id = {model.id})
            left join _part_values using (part, weight, place)
            order by contribution desc nulls last, place""",
            [a, b, model.name],
        )

    def summarize_pairs(self, reader: ModelReader, pairs: Sequence[WordPair]) -> list[str]:
        """Join the distinct, non-empty summaries of the parts with semicolons."""
        by_part = [reader.open_model(name).summarize_pairs(pairs) for name in self.list_parts(reader.model)]
        return ["; ".join(dict.fromkeys(filter(None, summaries))) for summaries in zip(*by_part, strict=True)]


def _render_part_values_sql(models: Sequence[Model], blends_relation: str, scores_relation: str) -> str:
    """Return the `with` clause of sql/branches/blend.sql, which defines `_part_values` for `models`."""
    template = Template(files("simstore.sql").joinpath("branches/blend.sql").read_text("utf-8"))
    model_ids = ", ".join(str(model.id) for model in models)
    return template.substitute(blends=blends_relation, scores=scores_relation, model_ids=model_ids)
