"""Prepares the sources of a recipe. Each step does nothing if the store already has its result."""

import hashlib
from collections import defaultdict

import numpy as np

from simstore.apps.setup.recipes import ENCODER_SOURCE, GRAPH_SOURCE, Recipe
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.sources.download import fetch_resource
from simstore.sources.encoder.encoder import Encoder
from simstore.sources.encoder.ingest import ingest_encoder
from simstore.sources.resources import RESOURCES
from simstore.sources.thesaurus.graph import Thesaurus
from simstore.sources.thesaurus.relations import ANTONYM_RELATIONS
from simstore.sources.thesaurus.tables import write_thesaurus
from simstore.sources.thesaurus.union import build_union, compute_union_checksum
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.vocabulary import load_source_word_counts

_MIN_DEFINITION_COUNT = 10  # Rarer words of the definitions are often errors of tokenization.
_MAX_CORPUS_WORDS = 30_000
_NEAR_SYNONYM_RELATIONS = ("similar", "also")


def find_source(database: Database, name: str) -> Source | None:
    sources = database.list_sources() if database.exists() else []
    return next((source for source in sources if source.name == name), None)


def fetch_missing_sources(database: Database, recipe: Recipe) -> None:
    """Download the recipe's resources that the store lacks. Raises if one that it has is of another kind."""
    names = [recipe.dictionary, *recipe.thesauri]
    missing_names = [name for name in names if find_source(database, name) is None]
    for name in names:
        if name not in missing_names:
            database.get_source(name, RESOURCES[name].kind)
    for name in missing_names:
        fetch_resource(database, name)


def select_corpus_min_count(database: Database, name: str) -> float:
    """Return the corpus's own `min_count`, raised if necessary to leave at most `_MAX_CORPUS_WORDS` words."""
    corpus = database.get_source(name, "corpus")
    counts = np.sort(load_source_word_counts(database, corpus.id)["count"].to_numpy())[::-1]
    size_limit = counts[_MAX_CORPUS_WORDS] + 1 if len(counts) > _MAX_CORPUS_WORDS else 0
    return float(max(corpus.settings.get("min_count") or 0, size_limit))


def prepare_graph(database: Database, recipe: Recipe) -> None:
    """Store the union of the recipe's thesauri as `GRAPH_SOURCE`.

    With an encoder, the frequent words of the definitions and the corpus are added, each on a node of its
    own. They then have stored vectors and neighbours, although no thesaurus lists them.
    """
    members = [database.get_source(name) for name in recipe.thesauri]
    min_counts = {recipe.dictionary: float(_MIN_DEFINITION_COUNT)}
    if recipe.corpus is not None:
        min_counts[recipe.corpus] = recipe.corpus_min_count
    extra_words: set[str] = set()
    for name, min_count in min_counts.items() if recipe.encoder else ():
        table = load_source_word_counts(database, database.get_source(name).id)
        extra_words.update(table["word"].filter(table["count"].to_numpy() >= min_count).to_pylist())
    checksum = hashlib.sha256(
        repr([compute_union_checksum(members), sorted(extra_words)]).encode()
    ).hexdigest()
    if (existing := find_source(database, GRAPH_SOURCE)) and existing.checksum == checksum:
        return
    log.info("Building %s from %s.", GRAPH_SOURCE, ", ".join(recipe.thesauri))
    graph = build_union(database, members)
    widen_antonyms(graph)
    for word in sorted(extra_words.difference(word for word, _ in graph.senses)):
        graph.add_word(word, f"word:{word}")
    description = {"format": "union", "sources": ", ".join(recipe.thesauri)}
    write_thesaurus(
        database,
        graph,
        name=GRAPH_SOURCE,
        checksum=checksum,
        settings=description,
        summary=description,
        replace=True,
    )


def widen_antonyms(graph: Thesaurus) -> None:
    """Extend each antonym link to the near synonyms of both ends, so that huge is opposed to tiny."""
    near_synonyms = defaultdict[int, list[int]](list)
    for node_id, target_id, relation in graph.links:
        if relation in _NEAR_SYNONYM_RELATIONS:
            near_synonyms[node_id].append(target_id)
    for node_id, target_id, relation in [*graph.links]:
        if relation in ANTONYM_RELATIONS:
            for first in (node_id, *near_synonyms[node_id]):
                for second in (target_id, *near_synonyms[target_id]):
                    if first != second:
                        graph.links.setdefault((min(first, second), max(first, second), relation), 1.0)


def prepare_encoder(database: Database, encoder: Encoder, workers: WorkerPool) -> None:
    """Store the vectors of the words of `GRAPH_SOURCE` as `ENCODER_SOURCE`."""
    existing = find_source(database, ENCODER_SOURCE)
    # Source ids increase, so a lower id means that the graph has been replaced since.
    if (
        existing
        and existing.id > database.get_source(GRAPH_SOURCE).id
        and (existing.settings.get("encoder"), existing.settings.get("revision"))
        == (encoder.model, encoder.revision)
    ):
        return
    log.info("Building %s with %s.", ENCODER_SOURCE, encoder.model)
    ingest_encoder(
        database, encoder.model, [GRAPH_SOURCE], name=ENCODER_SOURCE, workers=workers, replace=True
    )
