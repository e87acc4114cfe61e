"""Builds a source's vectors from a model's settings: expansion, categories, weighting and SVD."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError, format_option, format_parameter
from simstore.measures.base import BuildContext, Settings
from simstore.measures.counts import Counts, list_count_parameters
from simstore.measures.parameters import (
    Parameter,
    make_choice_parser,
    make_float_parser,
    make_integer_parser,
    parse_boolean,
)
from simstore.measures.vector.categories import build_category_matrix
from simstore.measures.vector.vectors import WordVectors
from simstore.measures.weighting import WEIGHTS, Margins, apply_weighting, normalize_rows
from simstore.sources.embeddings.tables import Embeddings, load_embeddings
from simstore.types import CsrArray

DIM = Parameter("dim", None, "Reduce the vectors to this many dimensions, by SVD.", make_integer_parser(1))
_COMMON_PARAMETERS = [
    Parameter(
        "smoothing", 0.75, "For weight=ppmi: the exponent of the context totals.", make_float_parser(0, 1)
    ),
    Parameter("attributes", None, "A thesaurus whose categories replace the contexts.", str),
    Parameter(
        "level",
        None,
        "For attributes=: the categories' depth below a root; by default, the nodes of the word's senses.",
        make_integer_parser(1),
    ),
]
_EXPANSION_PARAMETERS = [
    Parameter(
        "expand", False, "Use the recursive expansion of the definitions, as recall does.", parse_boolean
    ),
    Parameter(
        "a", 0.9, "For expand=true: the decay factor of each expansion step.", make_float_parser(0, 0.999)
    ),
    Parameter(
        "keep", 300, "For expand=true: how many of a word's largest weights to keep.", make_integer_parser(1)
    ),
]
_BYTES_PER_COMPONENT = 32  # The peak memory of loading embeddings, for each vector component.
_DENSE_BYTES_PER_COMPONENT = 20  # The float32 vector, and its row of A.parquet.


def list_vector_parameters(kind: str, default_weight: str) -> list[Parameter]:
    """Return the parameters of `build_weighted_vectors` on a source of the kind `kind`."""
    weight = Parameter(
        "weight",
        default_weight,
        f"How counts become weights: {', '.join(WEIGHTS)}.",
        make_choice_parser(*WEIGHTS),
    )
    expansion_parameters = _EXPANSION_PARAMETERS if kind == "dictionary" else []
    return [weight, *list_count_parameters(kind), *_COMMON_PARAMETERS, *expansion_parameters]


def build_weighted_vectors(
    build_context: BuildContext, counts: Counts, settings: Settings, *, normalize: bool
) -> WordVectors:
    """Return the cached vectors of `counts`. With `normalize`, each sums to 1 under any weighting."""
    weight, thesaurus, level = settings["weight"], settings["attributes"], settings["level"]
    if level is not None and thesaurus is None:
        raise SimstoreError(
            f"The parameter level={level} requires attributes, because it selects a thesaurus's categories. "
            f"Add {format_parameter('attributes', 'THESAURUS')}."
        )
    smoothing = settings["smoothing"] if weight == "ppmi" else 1
    expansion = (settings["a"], settings["keep"]) if settings.get("expand") else None
    normalize = normalize or weight == "probability"

    def compute_vectors() -> WordVectors:
        matrix, contexts = counts.matrix, counts.contexts
        if expansion:  # It also applies the weighting.
            from simstore.measures.recall.expanded_vectors import build_expanded_vectors  # Loads numba.

            matrix = build_expanded_vectors(matrix, *expansion, weight, smoothing, build_context.workers)
        if thesaurus is not None:
            matrix, contexts = _aggregate_by_category(build_context, counts, matrix, thesaurus, level)
        matrix, contexts = _drop_empty_contexts(matrix, contexts)
        if not expansion:
            matrix = apply_weighting(matrix, weight, smoothing, Margins.from_counts(matrix))
        if not matrix.nnz:
            raise SimstoreError(
                f"No word of {build_context.source.name!r} has a weight above 0 under weight={weight}. "
                f"Use {format_parameter('weight', 'count')}, or ingest more text."
            )
        vectors = WordVectors.from_sparse(counts.words, contexts, matrix)
        if not normalize:
            return vectors
        # A context's `total` is measured after normalisation, and its `share` before.
        matrix, (_, shares) = normalize_rows(matrix), vectors.context_statistics
        return replace(vectors, matrix=matrix, context_statistics=np.array([matrix.sum(axis=0), shares]))

    key = counts, weight, smoothing, thesaurus, level, expansion, normalize
    return build_context.get_or_compute(key, compute_vectors)


def reduce_dimensions(
    build_context: BuildContext, vectors: WordVectors, dimension_count: int | None
) -> WordVectors:
    """Return the cached truncated SVD of `vectors`, or `vectors` if `dimension_count` is None."""
    if dimension_count is None:
        return vectors
    from simstore.numeric.svd import reduce_rows  # Loads SciPy's solvers.

    def compute_vectors() -> WordVectors:
        rows = reduce_rows(vectors.matrix, dimension_count, build_context.workers)
        return WordVectors.from_dense(vectors.words, rows)

    return build_context.get_or_compute((vectors, dimension_count), compute_vectors)


def load_embedding_vectors(build_context: BuildContext) -> WordVectors:
    """Return the cached vectors of a `vectors` source, as a sparse matrix."""
    return build_context.get_or_compute(
        "vectors",
        lambda: WordVectors.from_dense(*load_source_embeddings(build_context, _BYTES_PER_COMPONENT)),
    )


def load_source_embeddings(
    build_context: BuildContext, bytes_per_component: int = _DENSE_BYTES_PER_COMPONENT
) -> Embeddings:
    """Load a `vectors` source, if the memory limit allows a build that needs `bytes_per_component`."""
    source = build_context.source
    build_context.workers.require_memory(
        bytes_per_component * source.summary["words"] * source.summary["dimensions"],
        f"Loading {source.name!r}",
        f"Ingest it with a smaller {format_option('limit')}",
    )
    return load_embeddings(build_context.database, source)


def _drop_empty_contexts(matrix: CsrArray, contexts: pa.Array) -> tuple[CsrArray, pa.Array]:
    is_used = np.zeros(matrix.shape[1], bool)
    is_used[matrix.indices] = True
    if is_used.all():
        return matrix, contexts
    indices = (np.cumsum(is_used) - 1).astype(matrix.indices.dtype)[matrix.indices]
    shape = matrix.shape[0], int(is_used.sum())
    return type(matrix)((matrix.data, indices, matrix.indptr), shape=shape), contexts.filter(is_used)


def _aggregate_by_category(
    build_context: BuildContext, counts: Counts, matrix: CsrArray, thesaurus: str, level: int | None
) -> tuple[CsrArray, pa.Array]:
    """Return `matrix` summed by category, and the categories. A context counts fully in every category."""
    membership, categories = build_category_matrix(build_context, thesaurus, counts.context_labels, level)
    matrix = matrix @ membership
    if not matrix.nnz:
        raise SimstoreError(
            f"The thesaurus {thesaurus!r} has none of the contexts of {build_context.source.name!r}. "
            "Set the parameter attributes to a thesaurus of the same language."
        )
    matrix.sort_indices()
    return matrix, categories
