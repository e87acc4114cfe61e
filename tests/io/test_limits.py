"""The CLI rejects input that exceeds a limit, in a process with limited memory and CPU time."""

import gzip
import json
import subprocess
import sys

import pytest

from simstore.io import limits
from tests.support.file_variants import build_workbook, build_zip, write_file

# One process runs all the commands. The kernel terminates it if it exceeds a resource limit.
LIMITED_PROCESS_SCRIPT = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from typer.testing import CliRunner
from simstore.cli import app
results = {name: CliRunner().invoke(app, argv, catch_exceptions=False) for name, argv in json.load(sys.stdin)}
json.dump({name: [result.exit_code, result.stderr] for name, result in results.items()}, sys.stdout)
"""
MEGABYTE_OF_TSV = ("cat\t" + "a" * 995 + "\n").encode() * 1000


def forge_declared_size(size, archive):
    """Return `archive` with its last member's declared uncompressed size set to `size`."""
    offset = archive.rindex(b"PK\1\2") + 24
    return archive[:offset] + size.to_bytes(4, "little") + archive[offset + 4 :]


def build_sparse_workbook(column, row):
    """Return a workbook whose only cells are A1 and the one at `column`, `row`."""
    format_cell = '<row r="{1}"><c r="{0}{1}" t="inlineStr"><is><t>a</t></is></c></row>'.format
    return build_workbook(a=f"<sheetData>{format_cell('A', 1)}{format_cell(column, row)}</sheetData>")


def build_entity_bomb():
    entities = "".join(f'<!ENTITY a{level + 1} "{f"&a{level};" * 10}">' for level in range(10))
    return f'<!DOCTYPE x [<!ENTITY a0 "ha">{entities}]><LexicalResource>&a10;</LexicalResource>'


def build_oversized_line():
    return b"".join([gzip.compress(b"a" * 10**6)] * (limits.MAX_LINE_LENGTH // 10**6 + 1))


SIZE_MESSAGE, NESTING_MESSAGE = (
    "decompresses to more than the limit of 100 MB",
    "nested deeper than the limit of 200",
)
# File name to (source kind, content builder, expected message).
CASES = {
    "line.txt.gz": ("corpus", build_oversized_line, "line 1: is longer than the limit of 50,000,000"),
    "line.tsv.gz": ("dictionary", build_oversized_line, "line 1: is longer than the limit of 50,000,000"),
    "wide.csv": ("dictionary", lambda: "a," * 10**7, "line 1: has more than the limit of 100,000 columns"),
    "10GB.txt.gz": ("corpus", lambda: gzip.compress(MEGABYTE_OF_TSV) * 10_000, SIZE_MESSAGE),
    "10GB.tsv.gz": ("dictionary", lambda: gzip.compress(MEGABYTE_OF_TSV) * 10_000, SIZE_MESSAGE),
    "4GB.zip": (
        "gold",
        lambda: forge_declared_size(4 * 10**9, build_zip({"a.tsv": "a\tb\t1"})),
        SIZE_MESSAGE,
    ),
    "4GB.xlsx": (
        "dictionary",
        lambda: forge_declared_size(4 * 10**9, build_workbook(a=[["a", "b"]])),
        SIZE_MESSAGE,
    ),
    "corner.xlsx": (
        "dictionary",
        lambda: build_sparse_workbook("XFD", 1_048_576),
        "limit of 20,000,000 cells",
    ),
    "deep.jsonl": ("corpus", lambda: '{"text":' + "[" * 10**6 + "]" * 10**6 + "}", NESTING_MESSAGE),
    "deep.json": ("dictionary", lambda: "[" * 201 + "]" * 201, NESTING_MESSAGE),
    "deep.xml": ("thesaurus", lambda: "<LexicalResource>" + "<a>" * 10**6, NESTING_MESSAGE),
    "entity_bomb.xml": ("dictionary", build_entity_bomb, "declares XML entities"),
}


@pytest.fixture(scope="module")
def results_by_file(tmp_path_factory):
    directory = tmp_path_factory.mktemp("limits")
    commands = [
        (
            name,
            [
                "ingest",
                kind,
                str(write_file(directory, name, build_content())),
                "--store",
                str(directory / "store"),
            ],
        )
        for name, (kind, build_content, _) in CASES.items()
    ]
    process = subprocess.run(
        [sys.executable, "-c", LIMITED_PROCESS_SCRIPT],
        input=json.dumps(commands),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert process.returncode == 0, process.stderr
    assert not (directory / "store").exists()
    return json.loads(process.stdout)


@pytest.mark.parametrize("name", CASES)
def test_input_that_exceeds_a_limit_is_rejected(results_by_file, name):
    exit_code, message = results_by_file[name]
    assert exit_code == 1
    assert name in message
    assert CASES[name][2] in " ".join(message.split())
