"""Naming, replacing and dropping sources and models, and the preservation of user-defined objects."""

import json
import shutil

import duckdb
import pyarrow.parquet as pq
import pytest

from simstore import SimstoreError, Store, __version__
from simstore.storage import migrations
from tests.support.database import fetch_rows, get_database
from tests.support.kills import assert_consistent, revert_recent_migrations
from tests.support.recall_oracle import TOY_ENTRIES, ingest_entries


@pytest.fixture
def toy(store):
    ingest_entries(store)
    store.solve("toy", top=3, parameters={"a": 0.5})
    return store


def test_failed_commands_do_not_create_a_store(store, cli):
    for command in (
        ["info"],
        ["solve", "toy"],
        ["sql", "select 1"],
        ["check"],
        ["ingest", "dictionary", "no.tsv"],
    ):
        result = cli(*command)
        assert result.exit_code == 1 and result.stderr.startswith("Error: ")
    assert not store.path.exists()


def test_duplicate_name_is_rejected(toy):
    for create_duplicate in (
        lambda: ingest_entries(toy),
        lambda: toy.solve("toy"),
        lambda: toy.solve("toy", name="TOY_recall"),
    ):
        with pytest.raises(SimstoreError, match="already"):
            create_duplicate()
    assert toy.model().parameters["a"] == 0.5


def test_replacing_a_source_marks_models_stale_until_refresh(toy):
    toy.solve("toy", name="few", words=2, top=1)
    toy.solve("toy", name="listed", words=["e"], top=1)
    old_score = toy.similarity("a", "e")
    ingest_entries(toy, [*TOY_ENTRIES, ("e", "a a")], replace=True)
    assert pq.read_table(toy.path / "models.parquet")["is_stale"].to_pylist() == [True] * 3
    assert toy.similarity("a", "e") == old_score

    assert toy.refresh()["model"].to_pylist() == ["toy_recall", "few", "listed"]
    toy.solve("toy", name="fresh", top=3, parameters={"a": 0.5})
    assert toy.similarity("a", "e") == toy.similarity("a", "e", model="fresh") != old_score
    assert fetch_rows(
        toy, "select model, top, listed_words, is_default, is_stale from models order by created"
    )[:3] == [
        ("toy_recall", 3, 10, True, False),
        ("few", 1, 2, False, False),
        ("listed", 1, 1, False, False),
    ]
    assert_consistent(toy)


def test_drop_lists_dependents_and_requires_cascade(toy, cli):
    toy.solve("toy", name="second")
    result = cli("drop", "toy")
    assert result.exit_code == 1 and "toy_recall, second" in result.stderr and "--cascade" in result.stderr
    toy.drop("toy_recall")
    assert toy.default() == "second" and fetch_rows(toy, "select count(*) from nearest('a', k := 5)") == [
        (5,)
    ]
    assert toy.drop("toy", cascade=True) == ["toy", "second"]
    nonempty_tables = [table for table in migrations.list_tables() if fetch_rows(toy, f"from {table}")]
    assert nonempty_tables == ["_chars", "_measures"]
    assert_consistent(toy)


def test_first_model_is_default_until_another_is_selected(toy, cli):
    toy.solve("toy", name="second")
    assert cli("default").stdout == "toy_recall\n"
    assert cli("default", "second").exit_code == 0
    assert fetch_rows(toy, "select similarity('a', 'b') = similarity('a', 'b', model := 'second')") == [
        (True,)
    ]
    assert "Did you mean 'second'" in cli("default", "secnd").stderr


@pytest.mark.parametrize("name", ["../x", "a/b", ".", "", "a\nb", "x" * 300, "c:\\x"])
def test_model_name_must_be_a_valid_directory_name(toy, name):
    with pytest.raises(SimstoreError, match=r"Invalid model name .*expected a directory name"):
        toy.solve("toy", name=name)


@pytest.mark.parametrize("name", ["a'; drop table _models; --", "../x", "$level_ctes {0} *", "辞書 2"])
def test_special_characters_in_names_are_escaped(tmp_path, name):
    store = Store(tmp_path / "it's a [store] *")
    ingest_entries(store, name=name)
    [model] = store.solve(name, top=1)["model"].to_pylist()
    assert fetch_rows(store, "select source, similarity('a', 'e', model := model) > 0 from models") == [
        (name, True)
    ]
    assert store.matrix().matrix.nnz and (store.path / "models" / model).is_dir()
    assert store.check(compact=True).num_rows == 0
    assert_consistent(store)


def test_model_records_provenance_and_rebuilds_identically(toy):
    [(checksum, parameters, versions)] = fetch_rows(
        toy, "select source_checksum, parameters, versions from models"
    )
    assert checksum == toy.source("toy").checksum and json.loads(parameters)["a"] == 0.5
    assert json.loads(versions)["simstore"] == __version__ and "whitespace" in versions
    original_bytes = (toy.path / "models/toy_recall/S.parquet").read_bytes()
    toy.refresh("toy_recall")
    assert (toy.path / "models/toy_recall/S.parquet").read_bytes() == original_bytes


def test_user_objects_survive_commands_and_migration(toy):
    toy.sql(
        """create table _user_table as select 1 as model_id, 1 as source_id, 'a' as word;
        create macro user_similarity(a, b) as similarity(a, b);
        create view scored as select word, user_similarity(word, 'b') > 0 as close from _user_table;
        create schema user_schema; create table user_schema._neighbors as select 1 as model_id""",
        write=True,
    )
    (toy.path / "models/notes.txt").write_text("user notes")
    revert_recent_migrations(toy)
    ingest_entries(toy, replace=True)
    toy.refresh()
    toy.drop("toy_recall")
    toy.solve("toy")
    toy.check(compact=True)
    assert fetch_rows(toy, "from scored, user_schema._neighbors") == [("a", True, 1)]
    assert (toy.path / "models/notes.txt").read_text() == "user notes"
    toy.solve("toy", name="later")  # Compaction preserves the sequences, so this id is new.
    assert len({model.id for model in toy.models()}) == 2


def test_store_from_newer_release_is_rejected_unmodified(toy, cli):
    with duckdb.connect(get_database(toy).file) as connection:
        connection.execute("insert into _migrations values ('999_future', '9.0', now())")
    original_files = {file: file.read_bytes() for file in toy.path.rglob("*") if file.is_file()}
    entries = toy.path.parent / "entries.tsv"
    for command in (
        ["info"],
        ["drop", "toy_recall"],
        ["check", "--compact"],
        ["ingest", "dictionary", entries],
    ):
        assert "newer simstore (9.0" in cli(*command).stderr
    assert {file: file.read_bytes() for file in toy.path.rglob("*") if file.is_file()} == original_files


def test_check_reports_damaged_files_and_remedy_repairs_them(toy, cli):
    assert cli("check").exit_code == 0
    (toy.path / "models/toy_recall/A.parquet").unlink()
    (toy.path / "models.parquet").write_bytes(b"junk")
    with (toy.path / "models/toy_recall/S.parquet").open("r+b") as file:
        file.seek(40)
        file.write(b"\xff\x00\xff")
    result = cli("check", "--output", "json")
    assert result.exit_code == 1
    assert {row["file"]: row["problem"] for row in json.loads(result.stdout)} == {
        "models/toy_recall/S.parquet": "damaged",
        "models/toy_recall/A.parquet": "missing",
        "models.parquet": "damaged",
    }
    assert cli(*json.loads(result.stdout)[0]["remedy"].split()[1:]).exit_code == 0
    assert_consistent(toy)


def test_check_reports_a_corrupt_database_block(toy, cli):
    [(block,)] = fetch_rows(toy, "select max(block_id) from pragma_storage_info('_neighbors')")
    with get_database(toy).file.open("r+b") as file:
        file.seek(3 * 4096 + block * 262144 + 100)
        file.write(b"damage")
    result = cli("check")
    assert result.exit_code == 1 and "_neighbors cannot be read" in result.stdout


def test_compaction_shrinks_the_database_file(toy):
    toy.sql("create table big as select random() as x from range(1000000)", write=True)
    toy.solve("toy", name="after")
    toy.sql("drop table big", write=True)
    old_size = get_database(toy).file.stat().st_size
    toy.check(compact=True)
    assert get_database(toy).file.stat().st_size < old_size - 5e6
    assert_consistent(toy)


def test_moved_store_can_be_attached_and_queried(toy, tmp_path):
    expected = toy.similarity("a", "e")
    shutil.move(toy.path, tmp_path / "moved")
    for setting in ("use store", "set search_path = 'memory.main,store.main'"):
        with duckdb.connect() as connection:
            connection.execute(f"attach '{tmp_path}/moved/simstore.duckdb' as store (read_only); {setting}")
            assert connection.execute("select similarity('a', 'e')").fetchall() == [(expected,)]
