"""`WorkerPool` gives the same results and messages on every backend, also when a Dask worker is killed."""

import numpy as np
import pytest

from simstore import SimstoreError, parallel
from simstore.errors import format_option, use_interface
from simstore.parallel import WorkerPool
from tests.support.dask_cluster import start_local_cluster
from tests.support.database import get_database


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start_local_cluster(tmp_path_factory.mktemp("cluster")) as address_and_processes:
        yield address_and_processes


@pytest.fixture
def corpus_path(tmp_path):
    """3,000 lines of 8 words from a Zipf distribution."""
    weights = 1 / np.arange(1, 3001)
    word_ids = np.random.default_rng(0).choice(3000, (3000, 8), p=weights / weights.sum())
    path = tmp_path / "text.txt"
    path.write_text("\n".join(" ".join(f"w{word_id}" for word_id in line) for line in word_ids))
    return path


@pytest.mark.parametrize(
    "backend", ["serial", "threads", "processes", pytest.param("dask", marks=pytest.mark.dask)]
)
@pytest.mark.parametrize(("interface", "template"), [("cli", "--min-count {}"), ("python", "min_count={}")])
def test_tasks_format_messages_for_the_calling_interface(request, backend, interface, template):
    scheduler = request.getfixturevalue("cluster")[0] if backend == "dask" else None
    pool = WorkerPool.from_options(1 if backend == "serial" else 2, scheduler=scheduler)
    with use_interface(interface):
        results = pool.map(format_option, "min_count", range(8), "Test", holds_gil=backend == "processes")
    assert list(results) == [template.format(value) for value in range(8)]


@pytest.mark.dask
def test_cluster_results_match_local_results_after_a_worker_is_killed(
    store, corpus_path, cluster, monkeypatch
):
    address, worker_processes = cluster
    for name, scheduler in (("local", None), ("remote", address)):
        store.ingest_corpus(corpus_path, name=name, tokenizer="whitespace", min_count=1, scheduler=scheduler)
        store.solve(name, "cosine", top=5, scheduler=scheduler)
    store.solve("local", "recall", top=5, parameters={"contexts": 200})

    def kill_worker_after_first_block(results, label, total):
        for result in results:
            yield result
            if label == "Finding neighbours":
                assert total > 3
                worker_processes[0].kill()

    monkeypatch.setattr(parallel, "track_progress", kill_worker_after_first_block)
    store.solve("remote", "recall", top=5, parameters={"contexts": 200}, scheduler=address)
    assert worker_processes[0].wait(5) == -9

    database = get_database(store)
    query = "select * exclude (source) from cooccurrences where source = ? order by all"
    assert database.fetch_table(query, ["remote"]) == database.fetch_table(query, ["local"])
    for measure in ("cosine", "recall"):
        actual, expected = (store.matrix(f"{name}_{measure}").matrix for name in ("remote", "local"))
        assert expected.nnz > 10_000
        assert (actual != expected).nnz == 0


def test_invalid_scheduler_address_raises_before_the_store_is_created(store, corpus_path):
    with pytest.raises(SimstoreError, match="Cannot connect to a Dask scheduler at 'nonsense://'"):
        store.ingest_corpus(corpus_path, tokenizer="whitespace", scheduler="nonsense://")
    assert not store.path.exists()


@pytest.mark.parametrize(("interface", "template"), [("cli", "--{}"), ("python", "`{}`")])
def test_resource_errors_name_the_option(interface, template):
    workers, memory = template.format("workers"), template.format("memory")
    with use_interface(interface):
        with pytest.raises(SimstoreError, match=f"Invalid {workers} 0: expected 1 or more"):
            WorkerPool.from_options(0)
        with pytest.raises(SimstoreError, match=f"Invalid {memory} 'lots': expected a size"):
            WorkerPool.from_options(memory="lots")
        with pytest.raises(SimstoreError, match=rf"about 2 GB .* is 0\.5 GB\. Lower k, or raise {memory}"):
            WorkerPool.from_options(memory="500MB").require_memory(2e9, "Searching", "Lower k")
