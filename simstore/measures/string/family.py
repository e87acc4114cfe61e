"""Published spelling models: their table, their SQL and their explanations."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
import pyarrow as pa

from simstore.formula.sql import render_sql
from simstore.measures.base import Family, ModelReader, Tables
from simstore.measures.sql_templates import render_branch_sql
from simstore.measures.string.alignment import Alignment
from simstore.measures.string.scorer import SpellingScorer, convert_to_reading
from simstore.parallel import WorkerPool
from simstore.storage.records import Model
from simstore.types import Rows, WordPair


def build_spelling_tables(scorer: SpellingScorer, workers: WorkerPool) -> Tables:
    """Return the vocabulary's readings if `scorer` uses them, since SQL cannot compute a reading."""
    if not scorer.uses_readings:
        return {}
    readings = pa.array(scorer.get_texts(workers), pa.string())
    return {"_readings": pa.table({"word_id": np.arange(len(readings), dtype=np.int32), "reading": readings})}


class SpellingFamily(Family):
    """Aligns the two strings at query time. `Model.details` has the `Alignment`."""

    name = "spelling"
    open_vocabulary = True
    one_branch_per_model = True
    explains_with_shared_contexts = False

    def load_scorer(self, reader: ModelReader) -> SpellingScorer:
        words, _ = reader.load_vocabulary()
        uses_readings = reader.model.parameters["reading"]
        readings = reader.load_table("_readings")["reading"].to_pylist() if uses_readings else None
        return SpellingScorer(words, Alignment.from_details(reader.model.details), uses_readings, readings)

    def render_pair_sql(self, models: Sequence[Model]) -> str:
        [model] = models
        alignment = Alignment.from_details(model.details)
        if model.parameters["reading"]:
            texts = render_branch_sql("spelling_readings", model_id=model.id)
        else:
            texts = f"select a as x, b as y from _miss where model_id = {model.id}"
        return render_branch_sql(
            "spelling",
            model_id=model.id,
            texts=texts,
            count_matches="_edit_matches" if alignment.allows_substitution else "_lcs_length",
            score=render_sql(alignment.formula),
        )

    def explain_pair(self, reader: ModelReader, a: str, b: str, k: int) -> pa.Table:
        """Return the whole alignment, regardless of `k`, with a row for each run of one edit operation."""
        if reader.model.parameters["reading"]:
            a, b = convert_to_reading(a), convert_to_reading(b)
        operations = Alignment.from_details(reader.model.details).list_operations(a, b)
        return Rows({"operation": "string", "text1": "string", "text2": "string"}, operations).to_arrow()

    def summarize_pairs(self, reader: ModelReader, pairs: Sequence[WordPair]) -> list[str]:
        """Name each pair's longest common substring."""
        matches = ((a, SequenceMatcher(None, a, b).find_longest_match()) for a, b in pairs)
        return [f"spelling: {a[start : start + size]}" if size else "" for a, (start, _, size) in matches]
