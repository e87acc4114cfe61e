"""`evaluate` with labels: scores an existing clustering, or each model's clustering of the labelled words."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from simstore.apps.classification.labels import CLUSTER_COLUMN, LABEL_COLUMN, read_assignments
from simstore.apps.clustering.cluster import MAX_DENSE_WORDS, cluster_words
from simstore.errors import InputError, SimstoreError, format_option
from simstore.evaluation.clustering import score_clustering
from simstore.evaluation.evaluate import write_report
from simstore.evaluation.results import Result, build_results_table, drop_id_columns
from simstore.io.atomic import check_distinct_paths
from simstore.io.files import derive_source_name, open_input_file
from simstore.query.compare import select_models
from simstore.query.resolver import filter_in_vocabulary, has_open_vocabulary, spell_words
from simstore.storage.database import Database
from simstore.storage.evaluations import write_results
from simstore.storage.records import Model
from simstore.text.normalization import normalize_word
from simstore.types import AnyPath, TableInput


def evaluate_clusterings(
    database: Database,
    labels: TableInput | None,
    clustering: TableInput | None = None,
    *,
    model: str | Sequence[str] | None = None,
    report: AnyPath | None = None,
    other_options: Mapping[str, object] | None = None,
) -> pa.Table:
    """Return the rows added to `evaluations`. `Store.evaluate` documents the parameters.

    `other_options` are the keywords of the other evaluations, none of which may be set.
    """
    if labels is None:
        raise SimstoreError(
            f"{format_option('clustering')} is scored against labels. Add {format_option('labels')}."
        )
    for keyword in (keyword for keyword, value in (other_options or {}).items() if value):
        subject = "A gold set" if keyword == "golds" else format_option(keyword)
        raise SimstoreError(f"{subject} does not apply with {format_option('labels')}. Omit one.")
    check_distinct_paths([report], [*filter(_is_path, (labels, clustering)), database.file])
    gold = _derive_name(labels, "labels")
    label_by_key = read_assignments(open_input_file(labels), LABEL_COLUMN)
    label_by_key = {key: normalize_word(label) for key, label in label_by_key.items()}
    with database.open_connection():
        models = select_models(database, model)
        if clustering is None:
            results = list(_score_models(database, models or [database.get_model()], gold, label_by_key))
        else:
            results = list(_score_stored_clusterings(database, models, clustering, gold, label_by_key))
            if not results:
                results = _score_table(database, clustering, gold, label_by_key)
    table = build_results_table(results)
    write_results(database, table, [])
    return write_report(database, drop_id_columns(table), report)


def _score_models(
    database: Database, models: Sequence[Model], gold: str, labels: Mapping[str, str]
) -> Iterator[Result]:
    """Cluster the labelled words that each model has into as many clusters as they have labels."""
    if len(labels) > MAX_DENSE_WORDS:
        raise SimstoreError(
            f"{format_option('labels')} has {len(labels):,} words, and the limit is {MAX_DENSE_WORDS:,}. "
            f"Cluster the whole vocabulary, and name the result with {format_option('clustering')}."
        )
    for model in models:
        word_by_key = dict(zip(labels, spell_words(database, model, list(labels), exact=False), strict=True))
        words = set(word_by_key.values())
        if not has_open_vocabulary(model):
            words = filter_in_vocabulary(database, model, words)
        clusters: dict[str, Hashable] = {}
        if words:
            label_count = len({labels[key] for key, word in word_by_key.items() if word in words})
            rows = cluster_words(
                database,
                sorted(words),
                model=model.name,
                clusters=min(label_count, len(words)),
                save=False,
                warn_unassigned=False,
            )
            # A word that is linked to no cluster counts as a cluster of its own, and not as uncovered.
            cluster_by_word = {row["word"]: row["cluster"] or row["word"] for row in rows.to_pylist()}
            clusters = {key: cluster_by_word[word] for key, word in word_by_key.items() if word in words}
        yield from score_clustering(model.name, gold, labels, clusters, model.id)


def _score_stored_clusterings(
    database: Database, models: Sequence[Model], name: TableInput, gold: str, labels: Mapping[str, str]
) -> Iterator[Result]:
    """Score the clustering `name` of each model that has one."""
    sql = "select word, cluster from clusters where model = ? and name = ? and cluster is not null"
    for model in models:
        if isinstance(name, str) and (cluster_by_word := dict(database.fetch_rows(sql, [model.name, name]))):
            words = zip(labels, spell_words(database, model, list(labels), exact=False), strict=True)
            clusters = {key: cluster_by_word[word] for key, word in words if word in cluster_by_word}
            yield from score_clustering(f"{model.name}:{name}", gold, labels, clusters, model.id)


def _score_table(database: Database, table: TableInput, gold: str, labels: Mapping[str, str]) -> list[Result]:
    if isinstance(table, str) and table != "-" and not Path(table).expanduser().exists():
        raise SimstoreError(
            f"Invalid {format_option('clustering', table)}: it is neither a file nor the name of a stored "
            "clustering. The view `clusters` has the names."
        )
    file, name = open_input_file(table), _derive_name(table, "clustering")
    if any(model.name == name for model in database.list_models()):
        raise InputError(file, f"the name {name!r} is already used by a model. Rename the file.")
    cluster_by_key = read_assignments(file, CLUSTER_COLUMN)
    # `cluster` prints normalized words, whereas ids are exact.
    spellings = {key: key if key in cluster_by_key else normalize_word(key) for key in labels}
    clusters = {key: cluster_by_key[word] for key, word in spellings.items() if word in cluster_by_key}
    if not clusters:
        raise InputError(
            file, f"has none of the words or ids of {format_option('labels')}. Check both tables."
        )
    return score_clustering(name, gold, labels, clusters, None)


def _is_path(table: object) -> bool:
    return isinstance(table, str | os.PathLike)


def _derive_name(table: TableInput, default: str) -> str:
    return derive_source_name(table) if isinstance(table, str | os.PathLike) and table != "-" else default
