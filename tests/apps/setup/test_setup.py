"""`setup` on small, model-written sources, with a tiny encoder. No test downloads anything."""

import logging
import shutil
from importlib.resources import files
from itertools import product

import numpy as np
import pytest

from simstore import SimstoreError, Store
from simstore.apps.setup.command import select_blend_parts
from simstore.apps.setup.recipes import BLEND_NAMES, Recipe, list_parts
from simstore.measures.blend.presets import load_preset
from simstore.measures.blend.scales import Curve
from tests.support.database import fetch_rows
from tests.support.encoders import write_static_model
from tests.support.rated_stores import write_tsv

DATA = files("simstore") / "data"
SYNSETS = {
    "big": ("big large", "of great size"),
    "huge": ("huge vast", "of very great size"),
    "small": ("small little", "of limited size"),
    "tiny": ("tiny wee", "of very limited size"),
    "cat": ("cat feline", "a small animal that hunts a mouse"),
    "dog": ("dog hound", "a large animal that guards a house"),
    "animal": ("animal beast", "a living creature"),
}
LINKS = [
    ("big", "small", "antonym"),
    ("big", "huge", "similar"),
    ("small", "tiny", "similar"),
    ("cat", "animal", "hypernym"),
    ("dog", "animal", "hypernym"),
]
RECIPES = [
    Recipe(language, encoder, non_commercial, corpus)
    for language, non_commercial in [("japanese", False), ("japanese", True), ("english", False)]
    for encoder, corpus in product((None, "encoder"), (None, "corpus"))
]


@pytest.fixture(autouse=True)
def fetched_names(monkeypatch):
    """Replaces each download with a bundled Japanese file, and records its name."""
    names = []

    def fetch_resource(database, name):
        names.append(name)
        Store(database.path).ingest_thesaurus(DATA / "thesaurus.tsv", name=name)

    monkeypatch.setattr("simstore.apps.setup.sources.fetch_resource", fetch_resource)
    return names


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_static_model(tmp_path_factory.mktemp("setup") / "encoder")


@pytest.fixture(scope="module")
def english_store(encoder):
    store = Store(encoder.parent / "store")
    senses = [(word, node, gloss) for node, (words, gloss) in SYNSETS.items() for word in words.split()]
    store.ingest_dictionary(
        write_tsv(store, "oewn.tsv", [(word, gloss) for word, _, gloss in senses]), workers=1
    )
    tables = {
        "words.tsv": [("word", "node"), *(sense[:2] for sense in senses)],
        "links.tsv": [("node", "target", "relation"), *LINKS],
    }
    store.ingest_thesaurus([write_tsv(store, *table) for table in tables.items()], name="oewn_thesaurus")
    store.setup("english", encoder=encoder, workers=1)
    return store


def copy_store(source, target):
    shutil.copytree(source.path, target.path)


def get_model_ids(store):
    return {model.name: model.id for model in store.models()}


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.get_variant_name(recipe.language))
def test_shipped_weights_match_the_parts_and_rank_close_pairs_higher(recipe):
    for name in BLEND_NAMES:
        presets = load_preset(f"{recipe.language}/{recipe.get_variant_name(name)}")
        assert [preset.role for preset in presets] == [
            part.role for part in select_blend_parts(list_parts(recipe), name)
        ]
        assert sum(abs(preset.term.weight) for preset in presets) == pytest.approx(1, abs=1e-3)
        for preset in presets:
            assert (np.diff(preset.term.curve.knots) > 0).all()
            if preset.role in ("retrofit", "definitions"):
                assert preset.term.weight > 0


def test_recalibration_undoes_a_change_of_scale():
    [preset] = [preset for preset in load_preset("english/similar+encoder") if preset.role == "retrofit"]
    knots = preset.term.curve.knots[1:-1]
    knots, rarities = knots[knots > 0.2], preset.rarities[1:-1][knots > 0.2]
    term = preset.recalibrate(Curve(0.8 + knots / 5, rarities))
    assert term.curve(0.8 + knots / 5) == pytest.approx(preset.term.curve(knots), abs=1e-4)


def test_similar_is_the_default_and_agrees_with_sql(english_store, both_versions):
    assert english_store.default() == "similar"
    assert english_store.neighbors("dog")["neighbor"][0].as_py() == "hound"
    pairs = [("huge", "vast"), ("huge", "big"), ("huge", "tiny"), ("cat", "wee")]
    scores = english_store.similarities(pairs)["score"].to_pylist()
    sql_rows = both_versions(english_store, [f"select similarity{pair!r}" for pair in pairs])
    assert [rows[0][0] for rows in sql_rows] == pytest.approx(scores, abs=1e-4)
    assert min(scores[:2]) > scores[2]
    assert english_store.similarity("huge", "tiny", model="setup_antonyms") == 1
    assert english_store.similarity("hounds and cats", "dog", model="related") is not None


def test_rerun_builds_nothing(english_store, encoder):
    model_ids, sources = get_model_ids(english_store), english_store.sources()
    assert english_store.setup("english", encoder=encoder)["model"].to_pylist() == ["similar", "related"]
    assert (get_model_ids(english_store), english_store.sources()) == (model_ids, sources)


def test_other_options_rebuild_the_blends_and_drop_unused_parts(english_store, store, cli):
    copy_store(english_store, store)
    before = get_model_ids(store)
    result = cli("setup", "english", "--encoder", "none", "--workers", 1)
    after = get_model_ids(store)
    assert result.exit_code == 0 and "stale" not in result.stderr.lower()
    assert (before.keys() - after.keys(), after.keys() - before.keys()) == (
        {"setup_retrofit"},
        {"setup_definitions"},
    )
    assert after["setup_path"] == before["setup_path"] and after["similar"] != before["similar"]
    assert "setup_encoder" not in [source.name for source in store.sources()]
    assert not any(model.stale for model in store.models())


@pytest.mark.parametrize(
    ("language", "options", "message"),
    [
        ("french", {}, "japanese"),
        ("japanese", {}, "already has a model 'similar'"),
        ("english", {"corpus": "missing"}, "missing"),
        ("english", {"corpus": "oewn"}, "corpus"),
    ],
)
def test_invalid_request_changes_nothing(english_store, language, options, message):
    before = get_model_ids(english_store)
    with pytest.raises(SimstoreError, match=message):
        english_store.setup(language, encoder=None, **options)
    assert get_model_ids(english_store) == before


def test_japanese_setup_fetches_only_missing_sources(demo_store, store, fetched_names, caplog):
    copy_store(demo_store, store)
    store.ingest_dictionary(DATA / "dictionary.tsv", name="wnja", workers=1)
    store.ingest_thesaurus(DATA / "thesaurus.tsv", name="wnja_thesaurus")
    with caplog.at_level(logging.WARNING, "simstore"):
        store.setup("japanese", encoder=None, non_commercial=True, corpus="corpus", workers=1)
    assert fetched_names == ["sudachi", "wlsp"]
    assert "NON-COMMERCIAL" in caplog.text
    assert store.similarity("猫", "犬") > store.similarity("猫", "地震")
    listed_words = "select distinct word from neighbors where model = 'similar' order by word"
    words = "select distinct word from thesaurus_words where source = 'wlsp'"
    assert set(fetch_rows(store, listed_words)) >= set(fetch_rows(store, words))
