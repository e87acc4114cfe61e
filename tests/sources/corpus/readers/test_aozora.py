"""Aozora Bunko: the boundaries of works, and inline markup."""

import itertools

import pytest

from simstore.io.files import open_input_file
from simstore.io.skipped import SkipCounter
from simstore.sources.corpus.readers import formats
from simstore.sources.corpus.readers.aozora_markup import remove_markup
from tests.support.corpora import fetch_frequencies, write_text_file
from tests.support.file_variants import build_zip

RULE = "-" * 55
HEADERS = [
    "題名\n作者\n\n",
    f"題名\n副題\n作者\n\n{RULE}\n【テキスト中に現れる記号について】\n\n《》：ルビ\n（例）馬《うま》\n{RULE}\n\n",
]
COLOPHONS = [
    "\n底本：「本」書房\n",
    "\n底本：「本」書房\n　　　1990（平成2）年1月1日発行\n初出：「雑誌」\n※注記です。\n注記の続きです。\n\n"
    "入力：甲\n校正：乙\n2000年1月1日公開\n青空文庫作成ファイル：\n"
    "このファイルは、インターネットの図書館、青空文庫で作られました。\n",
    "\n［＃本文終わり］\n入力：甲\n校正：乙\n",
    "\n［＃本文終わり］\n訳者による解説です。\n\n",
    "\n［＃本文終わり］\n翻訳の底本：原書\n利用は自由です。\n底本：「本」\n翻訳者：丙\n2000年1月1日公開\n",
]


def read_lines(tmp_path, text):
    """Return the non-blank lines that the reader yields, checking their line numbers and the row counts."""
    file, skipped = open_input_file(write_text_file(tmp_path / "a.txt", text)), SkipCounter()
    blocks = formats.iter_blocks(file, formats.resolve_format(file), 20, skipped)
    lines = [line for block in blocks for line in block.iter_lines()]
    assert all(text.split("\n")[number - 1][:2] == line[:2] for number, line in lines)
    assert skipped.stored_row_count == len(lines)
    assert skipped.read_row_count == sum(map(bool, text.split("\n")))
    assert skipped.read_row_count == len(lines) + skipped.skipped_row_count + skipped.header_row_count
    return [line for _, line in lines]


def test_every_body_of_concatenated_works_is_read(tmp_path):
    bodies = ["　猫《ねこ》が走る。\n", "　犬が歩く。［＃改ページ］\n"]
    for first, second in itertools.product(itertools.product(HEADERS, COLOPHONS), repeat=2):
        text = bodies[0].join(first) + bodies[1].join(second)
        assert read_lines(tmp_path, text) == ["　猫が走る。", "　犬が歩く。"], text


def test_plain_text_with_a_source_line_is_read_in_full(tmp_path):
    lines = ["見出し", "", "猫が走る。", "底本：古い本を使った。", "犬が歩く。"]
    assert read_lines(tmp_path, "\n".join(lines)) == list(filter(None, lines))


@pytest.mark.parametrize("colophon", COLOPHONS)
def test_source_line_and_rules_in_a_body_are_text(tmp_path, colophon):
    lines = ["猫が走る。", RULE, "鳥が飛ぶ。", RULE, "底本：古い本", "犬が歩く。"]
    text = HEADERS[0] + "［＃改丁］\n" + "\n".join(lines) + colophon
    assert read_lines(tmp_path, text) == lines


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("いろ／＼としみ／″＼", "いろいろとしみじみ"),
        ("ところ／″＼をちょい／＼", "ところどころをちょいちょい"),
        ("時｜代《よ》る／″＼", "時代る代る"),
        ("〔cafe' franc,ais Stras&e〕 cafe'", "〔café français Straße〕 cafe'"),
        ("東［＃割り注］西［＃改行］南［＃割り注終わり］北", "東（西　南）北"),
        ("※［＃始め二重山括弧、1-1-52］猫※［＃終わり二重山括弧、1-1-53］", "《猫》"),
        ("※［＃「字」、12-3］※［＃「字」、U+D800］※［＃「字」、U+000A］", "〓〓〓"),
        ("猫［＃「※［＃「字」、12-3］」に傍点］", "猫"),
    ],
)
def test_markup_is_converted(text, expected):
    assert remove_markup(text, SkipCounter()) == expected


def test_archive_with_an_illustration_is_read_and_every_omission_is_counted(store, tmp_path):
    text = HEADERS[0] + "　猫《ねこ》が走る。\n［＃挿絵（fig1.png）入る］\n" + COLOPHONS[2]
    path = tmp_path / "work.zip"
    path.write_bytes(build_zip({"fig1.png": b"\x89PNG\r\n", "work.txt": text.encode("cp932")}))
    summary = store.ingest_corpus(path).summary
    assert fetch_frequencies(store) == {"猫": 1, "走る": 1}
    counts = {key[9:]: value.split()[0] for key, value in summary.items() if key.startswith("skipped, ")}
    assert counts == {"image": "1", "title or legend": "2", "colophon": "3", "ruby": "1", "annotation": "1"}
    assert store.tokenize(path, workers=1)["word"].to_pylist() == ["猫", "走る"]
