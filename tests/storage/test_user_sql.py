"""A user's SQL cannot change simstore's own objects or files, and can do everything else."""

import pytest

from simstore import SimstoreError, Store
from tests.support.database import fetch_rows
from tests.support.kills import assert_consistent, read_state
from tests.support.recall_oracle import ingest_entries

DAMAGING_QUERIES = [
    "drop view evaluations",
    "create or replace macro similarity(a, b, model := null) as 1",
    'drop macro table "NEAREST"',
    "alter view models rename to mine",
    "create temp view models as select 1",
    "create macro nfc_normalize(x) as 'a'",
    "drop table _neighbors",
    "create or replace table _neighbors as from _neighbors",
    "alter table _models add column note varchar",
    "create unique index mine on _sources (kind)",
    "delete from _neighbors where rank = 1",
    "update simstore.main._NEIGHBORS set score = 0 where rank = 2",
    "insert into _words from _words",
    "truncate _migrations",
    "with deleted as (delete from _chars returning *) select count(*) from deleted",
    "prepare p as delete from _needs; execute p",
    "drop sequence _model_ids",
    "select setval('_model_ids', 1)",
    "drop view evaluations; commit",
    "/* 猫 */ COMMIT; delete from _neighbors",
    "delete from _neighbors; end; begin",
    "rollback; drop view evaluations",
]
OVERWRITING_QUERIES = [
    "copy (select '猫') to 'store/models/toy_recall/S.parquet'",
    "copy models to './elsewhere/../store/models.parquet' (format csv)",
    "copy models to 'link/toy_recall/A.parquet'",
    "copy models to 'file_link.parquet' (use_tmp_file false)",
    'copy models to "store/simstore.duckdb"',
    "copy models to 'store/simstore.duckdb.wal'",
    "copy models to '~/store/evaluations.parquet'",
    "copy models to 'file://{directory}/store/evaluations.parquet'",
    "set variable v = 'store'; copy models to (getvariable('v') || '/models.parquet')",
    "copy (pivot models on measure using count(*)) to 'store/models.parquet'",
    "with copied as (copy models to 'store/models.parquet') from copied",
    "explain analyze copy models to 'store/models.parquet'",
    "explain (analyze) copy models to 'store/models.parquet'",
    "prepare p as copy models to 'store/models.parquet'; execute p",
    "copy models to 'store' (partition_by name, overwrite)",
    "copy models to '.' (partition_by name, overwrite)",
    "copy models to 'other/models.parquet'",
    "export database 'store' (format parquet)",
    "export database simstore to 'link'",
    "attach 'store/simstore.duckdb' as again",
    "attach if not exists 'other/simstore.duckdb' as other (read_write)",
    "set log_query_path = 'store/models.parquet'",
]


def read_files(store):
    return {file: file.read_bytes() for file in store.path.rglob("*") if file.is_file()}


def test_damaging_queries_are_rolled_back(solved_store):
    expected_state = read_state(solved_store)
    for query in DAMAGING_QUERIES:
        with pytest.raises(SimstoreError, match=r"simstore depends on|already runs in one transaction"):
            solved_store.sql(f"create table user_table (x int); {query}", write=True)
    assert read_state(solved_store) == expected_state
    assert not fetch_rows(solved_store, "from duckdb_tables() where table_name = 'user_table'")
    assert_consistent(solved_store)


def test_user_objects_can_be_built_from_private_tables(solved_store):
    result = solved_store.sql(
        """create table mine as from _neighbors; -- commit
        delete from mine where rank > 0; create index by_word on mine (word_id);
        create schema other; create view other.models as select 'commit;'; use other;
        select count(*) as row_count from main.mine where rank = ?""",
        [0],
        write=True,
    )
    assert [(result["row_count"][0].as_py(),)] == fetch_rows(solved_store, "select listed_words from models")
    assert_consistent(solved_store)


@pytest.mark.parametrize("write", [False, True])
def test_store_files_cannot_be_overwritten(solved_store, tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "other").mkdir()
    (tmp_path / "other/simstore.duckdb").touch()
    (tmp_path / "link").symlink_to("store/models")
    (tmp_path / "file_link.parquet").symlink_to("store/models.parquet")
    expected_files = read_files(solved_store)
    for query in OVERWRITING_QUERIES:
        with pytest.raises(SimstoreError, match="store's own files"):
            solved_store.sql(query.format(directory=tmp_path), write=write)
    with pytest.raises(SimstoreError, match="store's own files"):
        solved_store.sql("copy (select ?) to ?", ["x", "store/models.parquet"], write=write)
    assert read_files(solved_store) == expected_files


@pytest.mark.parametrize("write", [False, True])
def test_other_files_can_be_read_and_written(solved_store, tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    result = solved_store.sql(
        """copy (from 'store/models/toy_recall/S.parquet' limit 2) to 'store/mine.csv';
        copy models to 'store_models.parquet'; copy models to 'parts' (partition_by name, overwrite);
        export database 'exported'; attach 'mine.duckdb' as mine (read_write); from 'store/mine.csv'""",
        write=write,
    )
    assert result.num_rows == 2
    solved_store.sql("copy (select ? as word) to ? (header false)", ["store", "out.csv"], write=write)
    assert (tmp_path / "out.csv").read_text() == "store\n"
    assert (tmp_path / "exported/schema.sql").exists()


@pytest.mark.parametrize("character", ["?", "\\", "\udcff"], ids=ascii)
def test_unsupported_path_character_is_named(tmp_path, character):
    (tmp_path / f"why{character}").mkdir()
    (tmp_path / "link").symlink_to(f"why{character}")
    for directory_name in (f"why{character}", "link"):
        with pytest.raises(SimstoreError) as error:
            ingest_entries(Store(tmp_path / directory_name / "store"))
        assert f"character {character!r}" in str(error.value)


def test_other_path_characters_are_supported(tmp_path):
    store = Store(tmp_path / "#%20&=:;'\"*[a]{b}$~ 猫\n" / "store")
    store.path.parent.mkdir()
    ingest_entries(store)
    store.solve("toy", top=1)
    store.check(compact=True)
    assert_consistent(store)
