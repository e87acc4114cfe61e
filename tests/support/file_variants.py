"""Serialize a table in the formats, encodings and layouts of real files.

A table is a list of rows. The first row is the header, and numbers are floats.
"""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from compression import zstd
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq

_JAPANESE_HEADERS = {
    "headword": "見出し語",
    "definition": "語釈",
    "word": "単語",
    "word1": "単語１",
    "word2": "単語２",
    "score": "類似度",
    "context": "文脈",
    "count": "頻度",
    "text": "本文",
    "path": "分類",
}


def format_delimited(rows, separator=",", end="\n", **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator=end, **dialect).writerows(rows)
    return buffer.getvalue()


def build_zip(members):
    """Return a zip archive as bytes. `members` maps names to contents."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def build_workbook(**sheets):
    """Return a minimal .xlsx file as bytes. Each keyword names a sheet, given as rows or as XML."""

    def format_cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def format_sheet(rows):
        if not isinstance(rows, str):
            row_contents = ("".join(map(format_cell, row)) for row in rows)
            rows = "".join(f'<row r="{number}">{cells}</row>' for number, cells in enumerate(row_contents, 1))
            rows = f"<sheetData>{rows}</sheetData>"
        return f"<worksheet>{rows}</worksheet>"

    namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    sheet_tags = "".join(
        f'<sheet name="{name}" sheetId="{number}" r:id="r{number}"/>' for number, name in enumerate(sheets, 1)
    )
    sheet_relationships = "".join(
        f'<Relationship Id="r{number}" Type="{namespace}/worksheet" Target="worksheets/sheet{number}.xml"/>'
        for number in range(1, len(sheets) + 1)
    )
    root_relationship = f'<Relationship Id="r" Type="{namespace}/officeDocument" Target="xl/workbook.xml"/>'
    return build_zip(
        {
            "_rels/.rels": f"<Relationships>{root_relationship}</Relationships>",
            "xl/workbook.xml": f'<workbook xmlns:r="{namespace}"><sheets>{sheet_tags}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": f"<Relationships>{sheet_relationships}</Relationships>",
        }
        | {
            f"xl/worksheets/sheet{number}.xml": format_sheet(rows)
            for number, rows in enumerate(sheets.values(), 1)
        }
    )


def _to_records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def build_parquet(rows):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(_to_records(rows)), buffer)
    return buffer.getvalue()


def _rename_header(rows, rename):
    return [list(map(rename, rows[0])), *rows[1:]]


def _use_decimal_commas(rows):
    return [
        [str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row] for row in rows
    ]


def _add_multiline_column(rows):
    return [[*rows[0], "memo"], *([*row, 'one,\n"two"'] for row in rows[1:])]


# Each function maps rows to (file name, content, *required CLI arguments).
FILE_VARIANTS = {
    "comma": lambda rows: ("t.csv", format_delimited(rows)),
    "tab": lambda rows: ("t.tsv", format_delimited(rows, "\t")),
    "semicolon": lambda rows: ("t.csv", format_delimited(rows, ";")),
    "tabs named csv": lambda rows: ("t.csv", format_delimited(rows, "\t")),
    "UTF-8 with a BOM": lambda rows: ("t.csv", format_delimited(rows).encode("utf-8-sig")),
    "UTF-16 LE": lambda rows: (
        "t.tsv",
        ("\ufeff" + format_delimited(rows, "\t", "\r\n")).encode("utf-16-le"),
    ),
    "UTF-16 BE": lambda rows: ("t.csv", ("\ufeff" + format_delimited(rows)).encode("utf-16-be")),
    "cp932": lambda rows: ("t.csv", format_delimited(rows, end="\r\n").encode("cp932")),
    "EUC-JP": lambda rows: ("t.csv", format_delimited(rows).encode("euc-jp")),
    "named encoding": lambda rows: (
        "t.csv",
        format_delimited(rows).encode("iso-2022-jp"),
        "--encoding",
        "iso-2022-jp",
    ),
    "CRLF": lambda rows: ("t.csv", format_delimited(rows, end="\r\n")),
    "CR": lambda rows: ("t.csv", format_delimited(rows, end="\r")),
    "no last line end": lambda rows: ("t.csv", format_delimited(rows).rstrip()),
    "decimal commas": lambda rows: ("t.csv", format_delimited(_use_decimal_commas(rows), ";")),
    "quoted decimal commas": lambda rows: ("t.csv", format_delimited(_use_decimal_commas(rows))),
    "title": lambda rows: ("t.csv", format_delimited([["一覧, 第2版"], *rows])),
    "title and export details": lambda rows: (
        "t.csv",
        format_delimited([["一覧", ""], ["作成", "総務部"], [], *rows]),
    ),
    "sep= line": lambda rows: ("t.csv", "sep=;\n" + format_delimited(rows, ";")),
    "empty rows": lambda rows: (
        "t.csv",
        format_delimited([[], rows[0], [], rows[1], ["", ""], ["  "], *rows[2:], []]),
    ),
    "header in capitals": lambda rows: ("t.csv", format_delimited(_rename_header(rows, str.upper))),
    "header in Japanese": lambda rows: (
        "t.csv",
        format_delimited(_rename_header(rows, lambda name: _JAPANESE_HEADERS[name])),
    ),
    "repeated header": lambda rows: ("t.csv", format_delimited([*rows[:2], rows[0], *rows[2:]])),
    "columns reversed": lambda rows: ("t.csv", format_delimited([row[::-1] for row in rows])),
    "row numbers": lambda rows: (
        "t.csv",
        format_delimited([[number or "No.", *row] for number, row in enumerate(rows)]),
    ),
    "empty last column": lambda rows: ("t.csv", format_delimited([[*row, ""] for row in rows])),
    "spaces round cells": lambda rows: (
        "t.csv",
        format_delimited([[f" {cell} " for cell in row] for row in rows]),
    ),
    "all quoted": lambda rows: ("t.tsv", format_delimited(rows, "\t", quoting=csv.QUOTE_ALL)),
    "quoted line breaks": lambda rows: ("t.csv", format_delimited(_add_multiline_column(rows))),
    "quoted line breaks in TSV": lambda rows: ("t.tsv", format_delimited(_add_multiline_column(rows), "\t")),
    "xlsx": lambda rows: ("t.xlsx", build_workbook(一覧=[["題名"], [], *rows], Sheet2=[])),
    "xlsx with --sheet": lambda rows: (
        "t.xlsx",
        build_workbook(表紙=[["題名"]], 一覧=rows),
        "--sheet",
        "一覧",
    ),
    "JSON Lines": lambda rows: ("t.jsonl", "\n".join(map(json.dumps, _to_records(rows)))),
    "JSON array": lambda rows: ("t.json", json.dumps(_to_records(rows), indent=2, ensure_ascii=False)),
    "Parquet": lambda rows: ("t.parquet", build_parquet(rows)),
    "gzip": lambda rows: ("t.csv.gz", gzip.compress(format_delimited(rows).encode("cp932"))),
    "bzip2": lambda rows: ("t.csv.bz2", bz2.compress(format_delimited(rows).encode())),
    "xz": lambda rows: ("t.csv.xz", lzma.compress(format_delimited(rows).encode())),
    "Zstandard": lambda rows: ("t.csv.zst", zstd.compress(format_delimited(rows).encode())),
    "zip": lambda rows: (
        "t.zip",
        build_zip({"t.csv": format_delimited(rows), "__MACOSX/._t.csv": "\0", "README": "About"}),
    ),
    "unpacked but named gz": lambda rows: ("t.csv.gz", format_delimited(rows)),
    "suffix in capitals": lambda rows: ("T.CSV", format_delimited(rows)),
    "awkward path": lambda rows: ('辞書 (copy 2)/it\'s "a" *[1]?.csv', format_delimited(rows)),
}


def write_file(directory, name, content):
    """Write `content`, a `str` or `bytes`, to `directory / name`, and return that path."""
    path = directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
