"""An append counts each record once, or is rejected. The oracle counts the words of the expected records."""

import json
import random
from collections import Counter

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from simstore.errors import InputError
from tests.support.corpora import SAMPLE_DIRECTORY, fetch_counts, fetch_frequencies, write_text_file
from tests.support.database import get_database

RECORDS = [" ".join(f"r{record}w{word}" for word in range(9)) for record in range(60)]
GREETINGS = ["yes", "thank you very much", "good morning to you", "see you tomorrow"]


def write_records(path, records, newline="\n", encoding="utf-8"):
    if path.suffix == ".parquet":
        pq.write_table(pa.table({"text": records}), path)
    elif path.suffix == ".json":
        write_text_file(path, json.dumps([{"text": record} for record in records]))
    else:
        if path.suffix == ".csv":
            records = ["id,text", *(f'{index},"{record}"' for index, record in enumerate(records))]
        path.write_text("\n".join(records), encoding, newline=newline)
    return path


def ingest(store, paths, append=True):
    return store.ingest_corpus(paths, name="c", append=append, tokenizer="whitespace", workers=1)


def count_words(records):
    return Counter(" ".join(records).split())


@pytest.mark.parametrize(
    ("old_name", "new_name"),
    [("a.json", "a.json"), ("a.parquet", "b.parquet"), ("a.csv", "a.csv"), ("a.txt", "b.json")],
)
def test_grown_file_adds_only_its_new_records(store, tmp_path, old_name, new_name):
    ingest(store, write_records(tmp_path / old_name, RECORDS[:2]), append=False)
    records = [RECORDS[2], *RECORDS[:2], RECORDS[0]]
    summary = ingest(store, write_records(tmp_path / new_name, records)).summary
    assert fetch_frequencies(store) == count_words(records)
    assert (summary["rows stored"], summary["skipped, record already counted"]) == (2, "2")


def test_file_that_is_saved_again_adds_nothing(store, tmp_path):
    records = ["yes", "no\nmaybe", "yes"]
    source = ingest(store, write_records(tmp_path / "a.csv", records), append=False)
    for path in (
        write_records(tmp_path / "a.csv", records, "\r\n"),
        write_records(tmp_path / "b.txt", records, encoding="utf-16"),
        write_records(tmp_path / "c.parquet", sorted(records)),
    ):
        assert ingest(store, path).id == source.id


def test_random_versions_of_two_files_count_each_record_once(store, tmp_path):
    rng = random.Random(0)
    versions = [[RECORDS[0], "yes"], [RECORDS[1], "yes"]]
    ingest(store, [write_records(tmp_path / f"{n}.txt", versions[n]) for n in (0, 1)], append=False)
    paths = []
    for step, record in enumerate(RECORDS[2:10]):
        records = rng.choice(versions)
        records += [f"{record}\nextra{step}", rng.choice(GREETINGS)]
        rng.shuffle(records)
        paths.append(write_records(tmp_path / f"v{step}{rng.choice(['.txt', '.csv', '.json'])}", records))
        if step % 3 == 1:
            ingest(store, rng.sample(paths, len(paths)))
            assert fetch_frequencies(store) == count_words(versions[0] + versions[1])
    all_records = versions[0] + versions[1] + RECORDS[10:11]
    ingest(store, write_records(tmp_path / "merged.txt", all_records))
    assert fetch_frequencies(store) == count_words(all_records)


def test_overlapping_versions_are_rejected(store, tmp_path):
    source = ingest(store, write_records(tmp_path / "a.txt", RECORDS[10:40]), append=False)
    edited_records = ["edited", *RECORDS[11:41]]
    for records in (edited_records, RECORDS[38:], RECORDS[:12]):
        with pytest.raises(InputError, match=r"shares \d+ of its \d+ records with a.txt.*replace=True"):
            ingest(store, write_records(tmp_path / "b.csv", records))
    assert ingest(store, write_records(tmp_path / "excerpt.txt", RECORDS[15:20])) == source


def test_grown_last_line_is_rejected(store, tmp_path):
    ingest(store, write_records(tmp_path / "a.txt", ["cat dog"]), append=False)
    with pytest.raises(InputError, match="has grown: its first 7 bytes"):
        ingest(store, write_records(tmp_path / "a.txt", ["cat dog fox"]))


@pytest.mark.parametrize(
    ("old_records", "new_name", "new_records"),
    [
        ([*GREETINGS, "cats run"], "b.txt", [*GREETINGS, "dogs walk"]),
        ([*RECORDS[:3], *GREETINGS], "a.txt", [*GREETINGS, *RECORDS[3:6]]),
        ([*GREETINGS, *RECORDS[:3]], "b.txt", GREETINGS),
        (["yes"], "b.txt", ["yes", *RECORDS[:3]]),
        (["yes", "no", "yes", "no"], "b.txt", ["no", "no", "yes", "yes", "yes"]),
        (RECORDS[:9] + RECORDS[-2:], "b.txt", RECORDS[10:19] + RECORDS[-2:]),
    ],
    ids=["greetings", "same name", "only greetings", "one word", "stock answers", "boilerplate"],
)
def test_new_file_that_repeats_sentences_is_counted_in_full(
    store, tmp_path, old_records, new_name, new_records
):
    ingest(store, write_records(tmp_path / "a.txt", old_records), append=False)
    ingest(store, write_records(tmp_path / new_name, new_records))
    assert fetch_frequencies(store) == count_words(old_records + new_records)


@pytest.mark.parametrize("file_name", ["cats.ipadic.cabocha", "cats.ja.conllu", "cats.aozora.txt"])
def test_grown_file_of_another_format_equals_a_single_ingest(store, tmp_path, file_name):
    text = (SAMPLE_DIRECTORY / file_name).read_text("utf-8") + "\n"
    grown_path = write_text_file(tmp_path / "grown", text.replace("猫", "虎") + text)
    store.ingest_corpus(grown_path, name="single")
    store.ingest_corpus(SAMPLE_DIRECTORY / file_name, name="appended")
    store.ingest_corpus(grown_path, name="appended", append=True)
    assert fetch_counts(store, "window:5", "appended") == fetch_counts(store, "window:5", "single")


def test_grown_count_table_adds_only_its_new_rows(store, tmp_path):
    store.ingest_corpus(write_text_file(tmp_path / "a.tsv", "a\tx\t1\nb\ty\t2\n"))
    grown_path = write_text_file(tmp_path / "b.csv", "a,x,4\nz,y,0\nb,y,2.0\na,x,1\n")
    store.ingest_corpus(grown_path, name="a", append=True)
    assert fetch_counts(store, "counts") == {("a", "x"): 5, ("b", "y"): 2}


def test_files_without_fingerprints_are_compared_by_name_and_prefix(store, tmp_path):
    ingest(store, write_records(tmp_path / "a.txt", RECORDS[:2]), append=False)
    with duckdb.connect(get_database(store).file) as connection:
        connection.execute("delete from _corpus_records; update _corpus_files set file_id = null")
    with pytest.raises(InputError, match="has the name of a counted file"):
        ingest(store, write_records(tmp_path / "a.txt", RECORDS[:2], "\r\n"))
    with pytest.raises(InputError, match="has grown"):
        ingest(store, write_records(tmp_path / "b.txt", RECORDS[:3]))
    ingest(store, write_records(tmp_path / "b.txt", RECORDS[2:4]))
    ingest(store, write_records(tmp_path / "b.txt", RECORDS[2:5]))
    assert fetch_frequencies(store) == count_words(RECORDS[:5])
