"""The review sheet preserves every verdict, in any form that a spreadsheet saves it."""

import os

import pytest

from simstore import SimstoreError, Store
from simstore.measures.context import StoredModel
from tests.support.applications import read_csv_rows, solve_complete_graph
from tests.support.file_variants import FILE_VARIANTS, build_workbook, format_delimited, write_file

HEADER = ["word", "neighbor", "score", "why", "verdict"]
WORDS = ["猫", "犬", "パン", "007", "=a1", "café", "𠮟る"]
REASON = "contexts: かわいい, あたたかい"
REVIEWED_ROWS = [
    HEADER,
    ["猫", "犬", 0.5, REASON, "reject"],
    ["犬", "パン", 0.2, REASON, "accept"],
    ["パン", "猫", 0.1, REASON, ""],
]
SHEET_VARIANTS = [
    *("cp932", "UTF-16 LE", "tabs named csv", "CR", "decimal commas", "sep= line", "title", "empty rows"),
    *("repeated header", "columns reversed", "row numbers", "quoted line breaks"),
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("review") / "store")
    solve_complete_graph(store, WORDS)
    return store


@pytest.fixture
def sheet_path(tmp_path):
    return tmp_path / "review.csv"


def write_sheet(path, rows, encoding="utf-8"):
    """Write `rows` as CSV, and return the file's content."""
    path.write_bytes(content := format_delimited(rows).encode(encoding))
    return content


def export_pairs(store, sheet_path, **options):
    pairs = store.export(format="solr", to=os.devnull, review=sheet_path, **options).to_pydict()
    return set(zip(pairs["word"], pairs["neighbor"], strict=True))


def test_export_preserves_verdicts_and_notes_and_appends_new_pairs(store, sheet_path):
    initial_pairs = export_pairs(store, sheet_path, words=["猫"], k=3)
    header, accepted, rejected, pending = read_csv_rows(sheet_path)
    assert header == HEADER and accepted[3].startswith("contexts: c00")
    rows = [[*header, "memo"], [*pending, "後で"], [*rejected[:4], "×", ""], [*accepted[:4], "○", 'a,\n"b"']]
    write_sheet(sheet_path, rows)
    accepted_pair, rejected_pair = ((row[0], row[1].lstrip("'")) for row in (accepted, rejected))
    assert export_pairs(store, sheet_path, words=["猫"], k=3) == initial_pairs - {rejected_pair}
    assert export_pairs(store, sheet_path) == {(a, b) for a in WORDS for b in WORDS if a != b} - {
        rejected_pair
    }
    assert read_csv_rows(sheet_path)[:4] == rows and len(read_csv_rows(sheet_path)) == 1 + 7 * 6
    assert export_pairs(store, sheet_path, accepted_only=True) == {accepted_pair}
    assert export_pairs(store, sheet_path, words=["犬"], min_score=2) == {accepted_pair}


def test_accepted_pair_with_oov_word_is_exported(cli, sheet_path):
    write_sheet(sheet_path, [HEADER, ["猫", "ﾈｺ", "", "", "OK"]])
    result = cli("export", "--format", "solr", "--review", sheet_path, "--accepted-only")
    assert result.stdout == "猫 => 猫, ネコ\n"


@pytest.mark.parametrize("variant", SHEET_VARIANTS)
def test_verdicts_round_trip_through_file_variants(store, tmp_path, variant):
    sheet_path = write_file(tmp_path, *FILE_VARIANTS[variant](REVIEWED_ROWS))
    original_content = sheet_path.read_bytes()
    for _ in range(2):
        pairs = export_pairs(store, sheet_path, words=["猫"], among=["犬", "パン"])
        assert pairs == {("猫", "パン"), ("犬", "パン")}
        assert sheet_path.read_bytes() != original_content


@pytest.mark.parametrize("file_name", ["t.xlsx", "t.csv"])
def test_workbook_is_rejected_and_unmodified(store, tmp_path, file_name):
    sheet_path = write_file(tmp_path, file_name, content := build_workbook(review=REVIEWED_ROWS))
    with pytest.raises(SimstoreError, match=r"(?i)csv"):
        export_pairs(store, sheet_path)
    assert sheet_path.read_bytes() == content


def test_verdicts_apply_to_words_that_excel_corrupts(store, sheet_path):
    all_pairs = export_pairs(store, sheet_path)
    header, *rows = read_csv_rows(sheet_path)
    assert {"'007", "'=a1"} < {row[0] for row in rows}
    for row in rows:
        row[3:] = REASON, "TRUE" if row[1] == "猫" else "FALSE"
    # Excel's default CSV encoding is cp932, which has neither é nor 𠮟.
    content = format_delimited([header, *rows], end="\r\n").replace("é", "e").replace("𠮟", "??")
    sheet_path.write_bytes(content.encode("cp932"))
    assert export_pairs(store, sheet_path) == {pair for pair in all_pairs if pair[1] == "猫"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([HEADER, ["猫", "犬", "", "", "x"]], "line 2.*invalid verdict 'x'"),
        ([*REVIEWED_ROWS, ["猫", "犬", "", "", "accept"]], "line 5.*contradicts line 2"),
        ([HEADER, ["猫", "", "", "", "accept"]], "line 2.*needs two words"),
        ([HEADER, ["猫", "?犬", "", "", "reject"]], r"line 2.*characters of the pair 猫, \?犬 were lost"),
        (REVIEWED_ROWS[1:], "no header"),
    ],
)
def test_invalid_sheet_is_rejected_and_unmodified(store, sheet_path, rows, message):
    original_content = write_sheet(sheet_path, rows)
    with pytest.raises(SimstoreError, match=message):
        export_pairs(store, sheet_path)
    assert sheet_path.read_bytes() == original_content


def test_undetectable_encoding_must_be_specified(store, sheet_path):
    original_content = write_sheet(sheet_path, REVIEWED_ROWS, "gbk")
    with pytest.raises(SimstoreError, match="encoding="):
        export_pairs(store, sheet_path)
    assert sheet_path.read_bytes() == original_content
    assert ("猫", "犬") not in export_pairs(store, sheet_path, encoding="gbk")


def test_output_cannot_overwrite_sheet(store, sheet_path):
    original_content = write_sheet(sheet_path, REVIEWED_ROWS)
    for options in ({"review": sheet_path}, {}):
        with pytest.raises(SimstoreError, match="overwrit"):
            store.export(format="csv", to=sheet_path, **options)
    assert sheet_path.read_bytes() == original_content


def test_concurrent_save_is_not_overwritten(store, sheet_path, monkeypatch):
    def save_sheet_and_summarize(reader, pairs):
        write_sheet(sheet_path, REVIEWED_ROWS)
        return [""] * len(pairs)

    monkeypatch.setattr(StoredModel, "summarize_pairs", save_sheet_and_summarize)
    with pytest.raises(SimstoreError, match="saved during"):
        export_pairs(store, sheet_path)
    assert sheet_path.read_text("utf-8") == format_delimited(REVIEWED_ROWS)


@pytest.mark.parametrize(
    ("model", "reason"),
    [("dictionary_recall", "contexts: "), ("corpus_cosine", "飼う"), ("thesaurus_wu_palmer", "under: ")],
)
def test_sheet_includes_reason(demo_store, sheet_path, model, reason):
    export_pairs(demo_store, sheet_path, model=model, words=["猫"], among=["犬"])
    assert reason in read_csv_rows(sheet_path)[1][3]
