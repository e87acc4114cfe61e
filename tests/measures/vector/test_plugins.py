"""The plug-in of docs/plugins.md, registered and installed, and the operations that a formula supports."""

import math
import os
import re
import runpy
import subprocess
import sys
import tomllib
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import simstore
from simstore import SimstoreError, VectorMeasure, acos, exp, ln, maximum, sqrt, where
from simstore.measures import registry
from simstore.measures.vector.search import top_k
from tests.support import vector_oracle as oracle
from tests.support.dask_cluster import start_local_cluster
from tests.support.database import fetch_rows
from tests.support.paths import PROJECT_ROOT

PLUGIN_DOC = (PROJECT_ROOT / "docs/plugins.md").read_text("utf-8")
DOC_FILES = dict(re.findall(r"^```\w+ file=(\S+)\n(.*?)^```", PLUGIN_DOC, re.MULTILINE | re.DOTALL))
COUNTS = oracle.generate_counts(2)
WORDS = oracle.make_words(len(COUNTS))


@pytest.fixture(autouse=True)
def empty_plugin_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


@pytest.fixture
def site_packages(tmp_path):
    """A directory with two installed distributions: the documented plug-in, and one that fails to load."""
    site_directory = tmp_path / "site"
    project = tomllib.loads(DOC_FILES["pyproject.toml"])["project"]
    [(group, entries)] = project["entry-points"].items()
    for name, entry_points in {"simstore_tversky": entries, "broken": {"broken": "missing:measure"}}.items():
        metadata_directory = site_directory / f"{name}-1.0.dist-info"
        metadata_directory.mkdir(parents=True)
        (metadata_directory / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (metadata_directory / "entry_points.txt").write_text(
            "\n".join([f"[{group}]", *map(" = ".join, entry_points.items())])
        )
    (site_directory / "tversky.py").write_text(DOC_FILES["tversky.py"], "utf-8")
    return site_directory


def compute_tversky(counts, alpha, beta=0.2):
    sets = [set(np.flatnonzero(row)) for row in counts]
    return np.array(
        [[len(x & y) / (len(x & y) + alpha * len(x - y) + beta * len(y - x)) for y in sets] for x in sets]
    )


def assert_scores_without_plugin(store, expected, both_versions):
    """Check every pair in Python and in SQL, and the stored neighbours."""
    assert store.model().measure not in registry.get_measures()
    assert store.similarities(list(product(WORDS, WORDS)))["score"].to_numpy() == oracle.approx_scores(
        expected
    )
    table = f"unnest({WORDS}) as xs(x), unnest({WORDS}) as ys(y)"
    [rows] = both_versions(store, [f"select similarity(x, y) from {table} order by x, y"])
    assert np.ravel(rows) == oracle.approx_scores(expected)
    oracle.assert_stored_neighbors(store, store.model().name, expected)


def test_installed_plugin_model_is_queryable_without_plugin(store, site_packages, both_versions, cli):
    oracle.write_counts(store, COUNTS)
    command = "solve", "c", "--measure", "tversky", "--set", "alpha=0.6", "--top", "3"
    process = subprocess.run(
        [Path(sys.executable).with_name("simstore"), *command],
        env=os.environ | {"PYTHONPATH": str(site_packages), "SIMSTORE": str(store.path)},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0 and "broken (missing:measure) did not load" in process.stderr, (
        process.stderr
    )
    assert_scores_without_plugin(store, compute_tversky(COUNTS, 0.6), both_versions)
    assert not store.model().symmetric
    assert cli("explain", "w001", "w003").exit_code == 0
    assert "α |X − Y|" in fetch_rows(store, "select formula from measures where measure = 'tversky'")[0][0]
    result = cli(*command, "--replace")
    assert result.exit_code == 1 and "tversky" in result.stderr


@pytest.mark.dask
def test_dask_workers_run_prefilter_without_plugin(store, site_packages, tmp_path, monkeypatch):
    simstore.register(runpy.run_path(str(site_packages / "tversky.py"))["tversky"])
    counts = oracle.generate_counts(3, 200, 40)
    oracle.write_counts(store, counts)
    pass_sizes = oracle.force_prefilter(monkeypatch)
    with start_local_cluster(tmp_path, worker_count=1) as (address, _):
        store.solve("c", "tversky", top=3, scheduler=address)
    assert pass_sizes == [1]
    oracle.assert_stored_neighbors(store, "c_tversky", compute_tversky(counts, 0.8))


def test_operators_agree_in_numpy_llvm_and_sql(store, both_versions, monkeypatch):
    def compute_term(x, y, context):
        return where(x >= y, exp(-abs(x - y)), (x / y) ** 1.5) + (x <= 1) * context.share + 2**-context.total

    def finish_score(shared, x, y):
        rarity = y.sum(lambda weight, context: ln(1 + weight / context.total))
        return sqrt(shared) * acos(1 / (1 + shared)) / maximum(x.norm - 1, rarity) * x.contexts

    def compute_expected_score(x, y):
        totals = COUNTS.sum(axis=0)
        shared = sum(
            (math.exp(b - a) if a >= b else (a / b) ** 1.5) + (a <= 1) * total / totals.sum() + 2**-total
            for a, b, total in zip(x, y, totals, strict=True)
            if a and b
        )
        denominator = max(math.hypot(*x) - 1, np.log(1 + y / totals).sum())
        return math.sqrt(shared) * math.acos(1 / (1 + shared)) / denominator * len(totals)

    expected = np.array([[compute_expected_score(x, y) for y in COUNTS] for x in COUNTS])
    oracle.write_counts(store, COUNTS)
    simstore.register(VectorMeasure(name="odd", weight="count", term=compute_term, finish=finish_score))
    with monkeypatch.context() as patch:
        patch.setattr(top_k, "MAX_NUMPY_COST", 0)
        store.solve("c", "odd", top=3)
    registry._registered.clear()
    assert_scores_without_plugin(store, expected, both_versions)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"term": lambda x, y, context: min(x, y)}, "Invalid formula in the measure 'mine'"),
        ({"term": lambda x, y, context: math.log(x)}, "Invalid formula in the measure 'mine'"),
        ({"term": lambda x, y, context: np.log(x)}, "Invalid formula in the measure 'mine'"),
        ({"term": lambda x, y, context: "one"}, "Invalid formula in the measure 'mine'"),
        ({"term": lambda x, y, context: where(x == y, 1, 0)}, "Invalid formula in the measure 'mine'"),
        ({"term": lambda x, y: x * y}, "Invalid formula in the measure 'mine'"),
        ({"finish": lambda shared, x, y: shared / x.length}, "length"),
        (
            {"finish": lambda shared, x, y: x.sum(lambda weight, context: shared)},
            "only its weight and context arguments",
        ),
        ({"weight": "pmi"}, "ppmi"),
        ({"options": {"dim": 1}}, "Invalid option name 'dim'.*Rename"),
        ({"name": "cosine"}, "Invalid measure name 'cosine'.*not a built-in name"),
    ],
)
def test_invalid_declaration_raises_before_solve(changes, message):
    fields = {"name": "mine", "term": lambda x, y, context: 1, "finish": lambda shared, x, y: shared}
    with pytest.raises(SimstoreError, match=message):
        simstore.register(VectorMeasure(**fields | changes))
