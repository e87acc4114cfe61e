"""Random sequences of commands keep a store intact, consistent across interfaces and reproducible."""

import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from simstore import SimstoreError, Store
from tests.support.database import fetch_rows
from tests.support.lifecycle import TEXTS, approximate_scores, ingest_text, score_all_pairs

SOURCE_NAMES = ["first", "second"]
MODEL_NAMES = ["one", "two", "three"]
BLEND_NAMES = ["outer", "inner"]
SOLVE_OPTIONS = [
    {"measure": "cosine", "parameters": {"weight": "count"}},
    {"measure": "cosine", "parameters": {"weight": "log"}, "words": ["cat", "owl"]},
    {"measure": "cosine", "parameters": {"weight": "binary"}, "words": 3},
    {"measure": "edit"},
]
STATE_QUERIES = [
    "select source, word, count from words",
    "select model, source, measure, parameters, top, words, listed_words, is_stale from models",
    "select model, word, rank, neighbor, round(score, 6) from neighbors",
    "select (select count(*) from _model_words), (select count(*) from _neighbors)",
]


class StoreMachine(RuleBasedStateMachine):
    """Mirrors a store as the commands that would build it afresh."""

    def __init__(self):
        super().__init__()
        self.directory = tempfile.TemporaryDirectory()
        self.store = Store(Path(self.directory.name) / "store")
        self.texts = {}  # By source name.
        self.solves = {}  # (source name, options) by model name.
        self.blends = {}  # The part names by blend name.
        self.clusterings = {}  # The `word, cluster` rows by model name.
        self.scores = {}  # By model name, until the model is rebuilt.
        self.stale_names = set()
        self.run_counts = Counter()  # By command.

    def teardown(self):
        try:
            if self.stale_names:
                self.refresh_models(None)
                self.check_store()
        finally:
            self.directory.cleanup()

    def list_models(self):
        return sorted([*self.solves, *self.blends])

    def list_dependents(self, name):
        direct = {model for model, (source, _) in self.solves.items() if source == name}
        direct |= {blend for blend, parts in self.blends.items() if name in parts}
        return direct.union(*map(self.list_dependents, direct))

    def record_build(self, name):
        self.scores.pop(name, None)
        self.stale_names = (self.stale_names - {name}) | self.list_dependents(name)

    @initialize()
    def create_store(self):
        self.write_source("first", TEXTS[0])
        for name, options in [("one", SOLVE_OPTIONS[1]), ("two", SOLVE_OPTIONS[3])]:
            self.build_model(name, "first", options)
        self.build_blend("inner", ["one", "two"])

    @rule(data=st.data())
    def run_command(self, data):
        """Run one of the applicable commands that have run least often, so a short run covers all."""
        preconditions = {
            "replace_source": self.texts,
            "ingest_source": len(self.texts) < len(SOURCE_NAMES),
            "solve_model": self.texts,
            "blend_models": len(self.solves) > 1,
            "cluster_words": self.solves,
            "append_text": any(len(texts) < len(TEXTS) for texts in self.texts.values()),
            "refresh_models": self.stale_names,
            "drop_object": self.texts,
        }
        counts = {command: self.run_counts[command] for command, holds in preconditions.items() if holds}
        command = data.draw(
            st.sampled_from([name for name in counts if counts[name] == min(counts.values())])
        )
        self.run_counts[command] += 1
        getattr(self, command)(data)

    def ingest_source(self, data):
        name = next(name for name in SOURCE_NAMES if name not in self.texts)
        self.write_source(name, data.draw(st.sampled_from(TEXTS)))

    def replace_source(self, data):
        self.write_source(
            data.draw(st.sampled_from(sorted(self.texts))), data.draw(st.sampled_from(TEXTS[::-1]))
        )

    def write_source(self, name, text):
        ingest_text(self.store, text, name, replace=name in self.texts)
        self.texts[name] = [text]
        self.stale_names |= self.list_dependents(name)

    def append_text(self, data):
        choices = [(name, text) for name, texts in self.texts.items() for text in TEXTS if text not in texts]
        name, text = data.draw(st.sampled_from(choices))
        ingest_text(self.store, text, name, append=True)
        self.texts[name].append(text)
        self.stale_names |= self.list_dependents(name)

    def solve_model(self, data):
        name, options = data.draw(st.sampled_from(MODEL_NAMES)), data.draw(st.sampled_from(SOLVE_OPTIONS))
        self.build_model(name, data.draw(st.sampled_from(sorted(self.texts))), options)

    def build_model(self, name, source, options):
        self.store.solve(source, name=name, top=2, replace=True, workers=1, **options)
        self.solves[name] = source, options
        self.record_build(name)

    def blend_models(self, data):
        name = data.draw(st.sampled_from(BLEND_NAMES))
        candidates = [model for model in self.list_models() if model not in (name, "outer")]
        self.build_blend(name, data.draw(st.permutations(candidates))[:2])

    def build_blend(self, name, parts):
        self.store.blend(*parts, name=name, top=2, replace=True, workers=1)
        self.blends[name] = parts
        self.record_build(name)
        if self.stale_names.intersection(parts):
            self.stale_names.add(name)

    def cluster_words(self, data):
        name = data.draw(st.sampled_from(self.list_models()))
        rows = self.store.cluster(["cat", "dog", "fox"], model=name, name="topics", clusters=2, replace=True)
        self.clusterings[name] = sorted((row["word"], row["cluster"]) for row in rows.to_pylist())

    def drop_object(self, data):
        name = data.draw(st.sampled_from([*self.list_models(), *self.texts]))
        if dependents := self.list_dependents(name):
            with pytest.raises(SimstoreError, match="depend on it"):
                self.store.drop(name)
        assert set(self.store.drop(name, cascade=True)) == {name, *dependents}
        for dropped_name in (name, *dependents):
            for mapping in (self.texts, self.solves, self.blends, self.clusterings, self.scores):
                mapping.pop(dropped_name, None)
            self.stale_names.discard(dropped_name)

    def refresh_models(self, _data):
        assert set(self.store.refresh(workers=1)["model"].to_pylist()) == self.stale_names
        for name in self.stale_names:
            self.scores.pop(name, None)
        self.stale_names = set()
        with tempfile.TemporaryDirectory() as directory:
            fresh_store = Store(Path(directory) / "store")
            for name, texts in self.texts.items():
                ingest_text(fresh_store, "".join(texts), name)
            for name, (source, options) in self.solves.items():
                fresh_store.solve(source, name=name, top=2, workers=1, **options)
            for name, parts in sorted(self.blends.items()):
                fresh_store.blend(*parts, name=name, top=2, workers=1)
            assert read_state(self.store) == read_state(fresh_store)
            self.scores = score_all_pairs(fresh_store)  # `check_store` compares them.

    @invariant()
    def check_store(self):
        with self.store.reading():
            assert self.store.check().num_rows == 0
            models = self.store.models()
            assert sorted(model.name for model in models) == self.list_models()
            assert {model.name for model in models if model.stale} == self.stale_names
            assert sum(model.is_default for model in models) == bool(models)
            for name, scores in score_all_pairs(self.store).items():
                assert scores == approximate_scores(self.scores.setdefault(name, scores)), name
            assert fetch_rows(self.store, "select model, word, cluster from clusters order by all") == [
                (name, *row) for name, rows in sorted(self.clusterings.items()) for row in rows
            ]


def read_state(store):
    with store.reading():
        return [fetch_rows(store, f"{query} order by all") for query in STATE_QUERIES]


def test_random_commands_keep_the_store_consistent():
    run_state_machine_as_test(
        seed(0)(StoreMachine), settings=settings(max_examples=3, stateful_step_count=10)
    )
