"""The `cluster` command: hierarchical clustering of a word list or of a model's vocabulary."""

import math
from collections.abc import Iterable, Sequence
from typing import get_args

import numpy as np
import pyarrow as pa

from simstore.apps.clustering import Linkage
from simstore.apps.clustering.newick import write_newick
from simstore.apps.clustering.result import Clustering, WeightMatrix
from simstore.apps.clustering.thesaurus import build_thesaurus
from simstore.apps.clustering.tree import SPARSE_LINKAGES, Tree
from simstore.apps.selection import Selection
from simstore.errors import SimstoreError, format_command, format_option, make_unknown_name_error
from simstore.io.atomic import OutputPath, check_distinct_paths, open_atomic
from simstore.io.options import ReadOptions
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.query.weights import compute_weight_matrix, load_neighbor_graph, lookup_word_ids
from simstore.query.word_lists import load_word_list
from simstore.sources.thesaurus.tables import write_thesaurus
from simstore.storage.catalog import list_model_sources
from simstore.storage.clusters import check_new_clustering, write_clustering
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.storage.sources import check_new_source
from simstore.types import CsrArray, FloatArray, WordList

MAX_DENSE_WORDS = 5000  # The longest word list for which every pair is scored.
_DEFAULT_K = 50


def cluster_words(
    database: Database,
    words: WordList | None = None,
    *,
    model: str | None = None,
    clusters: int | None = None,
    linkage: str = "paris",
    k: int | None = None,
    min_count: float | None = None,
    counts: str | None = None,
    svg: OutputPath = None,
    newick: OutputPath = None,
    as_thesaurus: str | None = None,
    name: str = "latest",
    replace: bool = False,
    save: bool = True,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    columns: str | Iterable[str | int] | None = None,
    warn_unassigned: bool = True,
) -> pa.Table:
    """Return `word, cluster`. Cluster 1 is the largest, and each cluster lists its most central words first.

    `words` (a list, or a file that is read with `format`, `encoding`, `sheet` and `columns`) is clustered
    from the exact scores of all its pairs. Without it, the vocabulary is clustered from each word's first
    `k` stored neighbours. `clusters` defaults to the square root of the word count.

    With `save`, the rows are stored in the view `clusters` under `name`. `svg` and `newick` are output files
    for the tree, and `as_thesaurus` is the name of a new source to store it as.
    """
    linkage = _parse_linkage(linkage, has_words=words is not None)
    if words is not None and k is not None:
        raise SimstoreError(
            f"{format_option('k', k)} applies only to the whole vocabulary: {format_option('words')} is "
            "clustered from all its pairs. Remove one of them."
        )
    check_distinct_paths([svg, newick], [words, database.file])
    requested_words = None
    if words is not None:
        requested_words = load_word_list(words, ReadOptions.from_arguments(format, encoding, sheet, columns))
    with database.open_connection():
        model_record = database.get_model(model)
        if save:
            check_new_clustering(database, model_record, name, replace)
        if as_thesaurus is not None:
            check_new_source(database, as_thesaurus, replace)
            _check_not_model_source(database, model_record, as_thesaurus)
        selection = Selection.from_filters(database, model_record, requested_words, None, min_count, counts)
    members = sorted(selection.words)  # The result must not depend on the order of `words`.
    if clusters is not None and not 1 <= clusters <= len(members):
        raise SimstoreError(
            f"Invalid {format_option('clusters', clusters)}: expected a number from 1 to the "
            f"{len(members):,} words."
        )

    cluster_count = clusters or round(math.sqrt(len(members)))
    weights: WeightMatrix
    if requested_words is None:
        weights = _load_sparse_weights(database, model_record, members, k)
        tree = Tree.from_graph(weights, linkage)
        roots = tree.cut_clusters(cluster_count, min_component_size=len(members) / cluster_count / 4)
    else:
        weights = _compute_dense_weights(database, model_record, members)
        tree = Tree.from_weights(weights, linkage)
        roots = tree.cut_clusters(cluster_count, min_component_size=1)
    clustering = Clustering.from_roots(members, weights, tree, roots, assign_all=clusters is None)
    unassigned_count = len(members) - sum(len(cluster.words) for cluster in clustering.clusters)
    if unassigned_count and warn_unassigned:
        log.warning(
            "Words that are not connected to any cluster, and so have none: %s. Without %s, they form "
            "additional clusters.",
            f"{unassigned_count:,}",
            format_option("clusters"),
        )

    if svg is not None:
        with open_atomic(svg) as stream:
            clustering.write_svg(model_record.name, stream)
    if newick is not None:
        with open_atomic(newick) as stream:
            write_newick(members, tree, stream)
    if as_thesaurus is not None:
        settings = {"clustered": model_record.name, "linkage": linkage}
        thesaurus = build_thesaurus(members, tree)
        write_thesaurus(database, thesaurus, name=as_thesaurus, settings=settings, replace=replace)
        log.info(
            "Stored the tree as the thesaurus %r. Build a model of it with %s.",
            as_thesaurus,
            format_command("solve", as_thesaurus),
        )
    table = clustering.to_table(requested_words or members)
    if save:
        write_clustering(database, model_record, name, table, replace)
    return table.select(["word", "cluster"])


def _parse_linkage(name: str, has_words: bool) -> Linkage:
    linkages: dict[str, Linkage] = {linkage: linkage for linkage in get_args(Linkage)}
    if (linkage := linkages.get(name.lower())) is None:
        raise make_unknown_name_error("linkage", name.lower(), linkages)
    if not has_words and linkage not in SPARSE_LINKAGES:
        raise SimstoreError(
            f"{format_option('linkage', linkage)} needs the scores of all pairs. "
            f"Add {format_option('words')}, or use {' or '.join(SPARSE_LINKAGES)}."
        )
    return linkage


def _check_not_model_source(database: Database, model: Model, name: str) -> None:
    if any(source.name == name for source in list_model_sources(database, model.id)):
        raise SimstoreError(
            f"Invalid {format_option('as_thesaurus', name)}: {model.name} is built from that source. "
            "Use another name."
        )


def _load_sparse_weights(database: Database, model: Model, words: Sequence[str], k: int | None) -> CsrArray:
    """Return the symmetrised stored-neighbour graph of `words`, of shape (len(words), len(words))."""
    if k is not None and model.top and not 1 <= k <= model.top:
        raise SimstoreError(
            f"Invalid {format_option('k', k)}: expected 1 to {model.top}, because {model.name} was solved "
            f"with {format_option('top', model.top)}."
        )
    with database.open_connection():
        graph = load_neighbor_graph(database, model, k or _DEFAULT_K)
        word_ids = lookup_word_ids(database, model, words)
    graph = graph[word_ids][:, word_ids]
    return (graph + graph.T) / 2


def _compute_dense_weights(database: Database, model: Model, words: Sequence[str]) -> FloatArray:
    """Return the symmetrised weights of all pairs of `words`, with a zero diagonal."""
    if len(words) > MAX_DENSE_WORDS:
        raise SimstoreError(
            f"{format_option('words')} has {len(words):,} words, and the limit for scoring all pairs is "
            f"{MAX_DENSE_WORDS:,}. Cluster the whole vocabulary, and join the view `clusters` to your list."
        )
    weights = compute_weight_matrix(database, model, words, words, WorkerPool.from_options())
    np.fill_diagonal(weights, 0)
    return (weights + weights.T) / 2
