"""Crash recovery, concurrent commands, lock contention and read-only stores, tested with real processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from simstore import LockedError
from simstore.measures.recall.measure import RecallMeasure
from tests.support.kills import FaultInjector, assert_consistent, build_scenarios, inject_faults
from tests.support.lock_holders import connect_client, forbid_changing_open_files
from tests.support.recall_oracle import ingest_entries

SIMSTORE_EXECUTABLE = str(Path(sys.executable).with_name("simstore"))


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory):
    return build_scenarios(tmp_path_factory.mktemp("scenarios"))


@pytest.mark.kill
@pytest.mark.parametrize(
    "scenario",
    [
        "ingest --replace",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("first ingest", "solve --replace", "drop", "migration", "drop with a reader")
        ),
    ],
)
def test_interrupted_command_leaves_old_or_new_state(scenarios, tmp_path, scenario):
    assert (
        inject_faults(
            FaultInjector(tmp_path, *scenarios[scenario]), round_count=1, operation_stride=4
        ).total()
        >= 2
    )


def run_concurrently(store, *commands):
    processes = [
        subprocess.Popen([SIMSTORE_EXECUTABLE, *command, "--store", store.path]) for command in commands
    ]
    return [process.wait() for process in processes]


def test_concurrent_commands_all_succeed(store, tmp_path):
    (tmp_path / "d.tsv").write_text("a\tb\nb\ta e\ne\ta\n")
    ingest_command = ["ingest", "dictionary", tmp_path / "d.tsv", "--tokenizer", "whitespace", "--name"]
    assert run_concurrently(store, [*ingest_command, "one"], [*ingest_command, "two"]) == [0, 0]
    assert run_concurrently(store, ["solve", "one"], ["solve", "two"], ["check", "--compact"]) == [0, 0, 0]
    assert sorted(model.name for model in store.models()) == ["one_recall", "two_recall"]
    assert_consistent(store)


def test_solve_waits_for_lock_and_logs_the_holder(store):
    ingest_entries(store)
    with connect_client(store) as client:
        solve_process = subprocess.Popen(
            [SIMSTORE_EXECUTABLE, "solve", "toy", "--store", store.path], stderr=subprocess.PIPE, text=True
        )
        assert any(f"Waiting for process {client.pid}" in line for line in solve_process.stderr)
    solve_process.communicate()
    assert solve_process.returncode == 0
    assert_consistent(store)


def test_result_saved_after_lock_timeout_is_published_by_rerun(store, monkeypatch):
    ingest_entries(store)
    store.solve("toy", name="expected")
    monkeypatch.setenv("SIMSTORE_WAIT", "0")
    forbid_changing_open_files(monkeypatch)
    with connect_client(store), pytest.raises(LockedError, match="result is saved"):
        store.solve("toy")
    store.solve("toy", name="between", top=1)
    monkeypatch.setattr(RecallMeasure, "build_model", lambda *_: pytest.fail("The model was rebuilt."))
    store.solve("toy")
    assert (store.matrix("toy_recall").matrix != store.matrix("expected").matrix).nnz == 0
    assert_consistent(store)


def test_read_only_store_serves_queries_and_rejects_writes(store):
    ingest_entries(store)
    store.solve("toy")
    # Root ignores permissions unless it drops the capability CAP_DAC_OVERRIDE.
    command_prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run_command(*command):
        return subprocess.run(
            [*command_prefix, SIMSTORE_EXECUTABLE, *command, "--store", store.path],
            capture_output=True,
            text=True,
        )

    subprocess.run(["chmod", "-R", "a-w", store.path], check=True)
    try:
        assert "\nf " in run_command("neighbors", "f").stdout
        assert run_command("check").returncode == 0
        assert "Permission denied" in run_command("drop", "toy_recall").stderr
    finally:
        subprocess.run(["chmod", "-R", "u+w", store.path], check=True)
