"""Find the merged cells of an OpenDocument spreadsheet, which calamine does not report."""

import zipfile
from collections.abc import Iterator

type CellRange = tuple[tuple[int, int], tuple[int, int]]  # The 0-based (row, column) of two corners.

CONTENT_MEMBER = "content.xml"
_TABLE_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def iter_merged_ranges(archive: zipfile.ZipFile, sheet_name: str) -> Iterator[CellRange]:
    """Yield the first column of each range of `sheet_name` that spans several rows."""
    from defusedxml.ElementTree import iterparse

    with archive.open(CONTENT_MEMBER) as stream:
        row_index = 0
        merged_ranges: list[CellRange] = []
        for _, element in iterparse(stream):
            if element.tag == f"{_TABLE_NAMESPACE}table-row":
                column_index = 0
                for cell in element:
                    if (span := int(cell.get(f"{_TABLE_NAMESPACE}number-rows-spanned", 1))) > 1:
                        merged_ranges.append(
                            ((row_index, column_index), (row_index + span - 1, column_index))
                        )
                    column_index += int(cell.get(f"{_TABLE_NAMESPACE}number-columns-repeated", 1))
                row_index += int(element.get(f"{_TABLE_NAMESPACE}number-rows-repeated", 1))
                element.clear()
            elif element.tag == f"{_TABLE_NAMESPACE}table":
                if element.get(f"{_TABLE_NAMESPACE}name") == sheet_name:
                    yield from merged_ranges
                    return
                row_index, merged_ranges = 0, []
