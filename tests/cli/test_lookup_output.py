"""The output formats of the lookup commands, and the errors of the sql command."""

import io
import json
import math

import pyarrow.parquet as pq
import pytest

from tests.support.applications import SPECIAL_WORDS, get_lookup_store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return get_lookup_store(tmp_path_factory.getbasetemp())


def test_every_output_format_preserves_words_as_text(cli):
    arguments = "neighbors", "cpu", "--model", "special_recall", "--self", "-k", 20, "--output"
    expected = sorted(SPECIAL_WORDS)
    assert [row["neighbor"] for row in json.loads(cli(*arguments, "json").stdout)] == expected
    table = pq.read_table(io.BytesIO(cli(*arguments, "parquet").stdout_bytes))
    assert table["neighbor"].to_pylist() == expected
    assert [line.split("\t")[2] for line in cli(*arguments, "tsv").stdout.splitlines()[1:]] == expected
    assert [line.split()[2] for line in cli(*arguments, "table").stdout.splitlines()[2:]] == expected
    assert ",'=1+1," in cli(*arguments, "csv").stdout


def test_json_output_is_valid_for_non_finite_numbers(cli):
    result = cli("sql", "select '-inf'::double as a, 'nan'::double as b, [1.5] as c", "--output", "json")
    assert json.loads(result.stdout, parse_constant=pytest.fail) == [{"a": -math.inf, "b": None, "c": [1.5]}]


def test_sql_rejects_writes_by_default_and_invalid_queries(cli):
    assert "--write" in cli("sql", "create table user_table as select 1").stderr
    assert cli("sql", "selec 1").exit_code == cli("sql", " ").exit_code == 1
