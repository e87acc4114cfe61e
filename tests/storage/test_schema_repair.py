"""A store whose own objects another client changed fails cleanly, and the remedy of `check` repairs it."""

import json

import duckdb
import pytest

from simstore.storage import migrations
from tests.support.database import get_database
from tests.support.kills import assert_consistent, read_state, revert_recent_migrations


def damage_store(store, query):
    with duckdb.connect(get_database(store).file) as connection:
        connection.execute(query)
    # An earlier release left this stage behind when it could not export a dropped view.
    (stage := store.path / ".staging/0123").mkdir()
    (stage / "intent.json").write_text("[]")


@pytest.mark.parametrize(
    ("query", "expected_problems"),
    [
        (
            """drop view evaluations; create or replace macro similarity(a, b, model := null) as 1;
            drop sequence _model_ids; drop table _neighbors; delete from _chars""",
            [
                "the macro similarity is altered",
                "the sequence _model_ids is missing",
                "the table _neighbors is missing",
                "the view evaluations is missing",
                "the table _chars is empty",
            ],
        ),
        ("delete from _neighbors", ["model 'toy_recall' has 0 stored neighbours"]),
    ],
    ids=["objects", "rows"],
)
def test_check_reports_damage_and_remedy_repairs_it(solved_store, cli, query, expected_problems):
    expected_state = read_state(solved_store)
    damage_store(solved_store, query)
    for command in (["info"], ["neighbors", "a"], ["similarity", "a", "e"]):
        assert cli(*command).exit_code in (0, 1)
    rows = json.loads(cli("check", "--output", "json").stdout)
    assert [row["problem"].partition(",")[0] for row in rows] == expected_problems
    assert cli(*rows[0]["remedy"].split()[1:]).exit_code == 0
    assert read_state(solved_store) == expected_state
    assert_consistent(solved_store)


def test_damaged_store_of_an_earlier_format_is_repaired(solved_store, cli):
    expected_state = read_state(solved_store)
    revert_recent_migrations(solved_store)
    damage_store(solved_store, "drop view evaluations; drop table _neighbors")
    assert "simstore check" in cli("info").stderr
    assert "simstore refresh" in cli("check").stdout
    assert cli("refresh").exit_code == 0
    assert read_state(solved_store) == expected_state


@pytest.mark.parametrize("table", ["_models", "_definitions"])
def test_lost_input_is_reported_and_not_recreated(solved_store, cli, table):
    assert table in migrations.list_tables()
    damage_store(solved_store, f"drop table {table}")
    assert cli("info").exit_code in (0, 1)
    [row] = json.loads(cli("check", "--output", "json").stdout)
    assert row["problem"] == f"the table {table} is missing" and "backup" in row["remedy"]
    assert "cannot be repaired" in cli("refresh").stderr
