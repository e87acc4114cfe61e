"""Path expansion, decompression, decoding, and JSON and XML parsing."""

import gzip
import hashlib
import io
import pickle

import pytest

from simstore.errors import InputError, SimstoreError, use_interface
from simstore.io.files import compute_checksum, derive_source_name, list_input_files, open_input_file
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.structured import iter_xml_elements, read_json_lines
from tests.support.file_variants import build_zip, write_file


def read_lines(tmp_path, content, **options):
    file = open_input_file(write_file(tmp_path, "f.txt", content), ReadOptions.from_arguments(**options))
    return [line for _, line in file.iter_lines()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932", "euc-jp"])
@pytest.mark.parametrize("line", ["犬", "地震", "ねこ", "レベル", "猫,犬,1", "ﾊﾟﾝを買う", "dog 犬", "表\\ソ"])
def test_encoding_is_detected_in_very_short_files(tmp_path, line, encoding):
    assert read_lines(tmp_path, f"{line}\n".encode(encoding)) == [line]


@pytest.mark.parametrize("line", ["café,crème brûlée", "don’t say “cat”", "a fiancée’s résumé"])
def test_cp1252_is_not_detected_as_japanese(tmp_path, line):
    assert read_lines(tmp_path, line.encode("cp1252")) == [line]


@pytest.mark.parametrize("encoding", ["cp932", "euc-jp"])
def test_mostly_ascii_japanese_is_not_detected_as_cp1252(tmp_path, encoding):
    lines = ["word,neighbor,score,why,verdict", "猫,犬,0.5,,reject", "犬,パン,0.25,,accept", "パン,猫,0.1,,"]
    assert read_lines(tmp_path, "\r\n".join(lines).encode(encoding)) == lines


def test_encoding_is_detected_after_a_long_ascii_prefix(tmp_path):
    lines = read_lines(tmp_path, ("plain words\n" * 60_000 + "髙橋さんの①番の猫\n").encode("cp932"))
    assert (len(lines), lines[-1]) == (60_001, "髙橋さんの①番の猫")


def test_utf16_characters_can_span_chunk_boundaries(tmp_path):
    assert set(read_lines(tmp_path, ("𠮷野家の上\r\n" * 60_000).encode("utf-16"))) == {"𠮷野家の上"}


@pytest.mark.parametrize("valid_line_count", [3, 100_000])
def test_decoding_error_reports_the_line_number(tmp_path, valid_line_count):
    with pytest.raises(InputError, match=rf"line {valid_line_count + 1}: is not valid utf-8.*`encoding`"):
        read_lines(tmp_path, "猫と犬がいる。\n".encode() * valid_line_count + b"\xff\x81\n" + "猫\n".encode())


def test_shift_jis_is_decoded_as_cp932(tmp_path):
    assert read_lines(tmp_path, "①髙".encode("cp932"), encoding="Shift_JIS") == ["①髙"]


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_unknown_encoding_is_rejected(name):
    with pytest.raises(SimstoreError, match=f"Unknown `encoding` {name!r}"):
        ReadOptions.from_arguments(encoding=name)


def test_utf16_without_bom_requires_the_encoding_option(tmp_path):
    content = "cat\tanimal\n".encode("utf-16-le")
    with pytest.raises(InputError, match="Try encoding='utf-16-le'"):
        read_lines(tmp_path, content)
    with use_interface("cli"), pytest.raises(InputError, match="Try --encoding utf-16-le"):
        read_lines(tmp_path, content)
    assert read_lines(tmp_path, content, encoding="utf-16-le") == ["cat\tanimal"]


def test_lines_split_only_at_cr_and_lf(tmp_path):
    assert read_lines(tmp_path, "a\r\nb\rc\n\nd\x0c\u2028e") == ["a", "b", "c", "", "d\x0c\u2028e"]


def test_three_megabyte_line_is_read(tmp_path):
    assert read_lines(tmp_path, "猫と犬。" * 250_000) == ["猫と犬。" * 250_000]


def test_blocks_contain_complete_lines_and_their_first_line_number(tmp_path):
    file = open_input_file(
        write_file(tmp_path, "f.txt", "".join(f"行{number}\n" for number in range(1, 100_001)))
    )
    blocks = list(file.iter_blocks(1000))
    assert len(blocks) > 1
    assert all(block.startswith(f"行{number}\n") and block.endswith("\n") for number, block in blocks)


def test_directories_and_archives_expand_in_name_order(tmp_path):
    for name in ["b.txt", "a/c.txt", ".DS_Store", ".git/x", "LICENSE.txt", "~$b.xlsx"]:
        write_file(tmp_path, name, name)
    write_file(tmp_path, "z.zip", build_zip({"2.txt": "two", "1.txt.gz": gzip.compress(b"one")}))
    files = pickle.loads(pickle.dumps(list_input_files([tmp_path, tmp_path / "b.txt"])))
    assert [file.head for file in files] == ["a/c.txt\n", "b.txt\n", "one\n", "two\n"]


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress("三毛猫\n".encode("cp932")))))
    file = open_input_file("-")
    assert list(file.iter_lines()) == list(file.iter_lines()) == [(1, "三毛猫")]


def test_checksum_covers_the_decompressed_content(tmp_path):
    files = list_input_files(write_file(tmp_path, "a.gz", gzip.compress(b"cat\n")))
    assert compute_checksum(files) == hashlib.sha256(b"cat\n").hexdigest()


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("d/news.txt.gz", "news"),
        ("wn-1.0.xml", "wn-1.0"),
        ("d/辞書/", "辞書"),
        ("-", "stdin"),
        ("a.b/..", None),
    ],
)
def test_derive_source_name_strips_directories_and_suffixes(path, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert derive_source_name([path, "other"]) == (name or tmp_path.name)


def test_missing_empty_and_truncated_inputs_are_rejected(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        list_input_files(tmp_path / "none.tsv")
    with pytest.raises(InputError, match="contains no data files"):
        list_input_files(tmp_path)
    with pytest.raises(InputError, match=r"f\.txt: cannot be decompressed"):
        read_lines(tmp_path, gzip.compress(b"cat\n" * 100)[:-9])


@pytest.mark.parametrize(
    "content", [b"%PDF-1.7\n1 0 obj", b"\x89PNG\r\n", build_zip({"word/document.xml": "<a/>"})]
)
def test_documents_and_images_are_rejected(tmp_path, content):
    with pytest.raises(InputError, match="not plain text"):
        read_lines(tmp_path, content)


def test_json_lines_preserve_number_text_and_report_the_invalid_line(tmp_path):
    values = read_json_lines(open_input_file(write_file(tmp_path, "f", '[1e5, 1.10]\n\n{"a": }\n')))
    assert next(values) == (1, ["1e5", "1.10"])
    with pytest.raises(InputError, match="line 3: is not valid JSON"):
        next(values)


@pytest.mark.parametrize("entity", ['SYSTEM "{secret}"', '"text"'])
def test_xml_entity_declarations_are_rejected(tmp_path, entity):
    entity = entity.format(secret=write_file(tmp_path, "secret", "secret").as_uri())
    file = open_input_file(write_file(tmp_path, "f.xml", f"<!DOCTYPE a [<!ENTITY e {entity}>]><a>&e;</a>"))
    with pytest.raises(InputError, match="entities, which are never loaded"):
        list(iter_xml_elements(file, {"a"}))


def test_external_dtd_is_not_loaded(tmp_path):
    dtd = write_file(tmp_path, "a.dtd", '<!ATTLIST a loaded CDATA "yes">').as_uri()
    file = open_input_file(write_file(tmp_path, "f.xml", f'<!DOCTYPE a SYSTEM "{dtd}"><a/>'))
    assert [element.attrib for element in iter_xml_elements(file, {"a"})] == [{}]


def test_skip_counter_merges_counts_and_keeps_three_examples():
    skipped, other = SkipCounter(), SkipCounter()
    for word in "abc":
        skipped.add("no definition", word)
    other.add("no definition", "d", 2)
    skipped.update(other)
    assert skipped.to_summary() == {"skipped": 5, "skipped, no definition": "5 (a; b; c; …)"}
