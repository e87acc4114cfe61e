"""Builds a model's rows of `_word_variants`."""

from functools import lru_cache

import pyarrow as pa

from simstore.io.garbage_collection import disable_gc
from simstore.text.variants import build_variants

_SCHEMA = pa.schema({"variant": pa.string(), "word": pa.string(), "word_id": pa.int32(), "kind": pa.string()})


def build_variant_table(model_words: pa.Table) -> pa.Table:
    """Return the variants of the known words among `model_words`, the model's rows of `_model_words`."""
    known_words = model_words.filter(model_words["known"])
    return _build_table(*(tuple(known_words[name].to_pylist()) for name in ("word", "word_id")))


@lru_cache(maxsize=1)  # Consecutive models of one source have the same words.
@disable_gc()
def _build_table(known_words: tuple[str, ...], ids: tuple[int, ...]) -> pa.Table:
    word_ids = dict(zip(known_words, ids, strict=True))
    variants = build_variants(word_ids)
    words = [variant.word for variant in variants.values()]
    columns = [
        list(variants),
        words,
        [word_ids[word] for word in words],
        [kind for _, kind in variants.values()],
    ]
    return pa.table(columns, schema=_SCHEMA).sort_by("variant")
