"""Limits on input size. Each is far above normal use, and is documented in docs/formats/files.md."""

MAX_LINE_LENGTH = 50_000_000  # Characters.
MAX_DOCUMENT_LENGTH = 500_000_000  # Characters in a JSON document, which is parsed in memory.
MAX_NESTING_DEPTH = 200  # Levels of JSON or XML.
MAX_COLUMN_COUNT = 100_000
MAX_JSON_KEY_COUNT = 1000  # Distinct keys in the records of a JSON table. Each is a column.
MAX_CELL_COUNT = 20_000_000  # Rows x columns of a worksheet, which is loaded into memory.

# A file is rejected if its decompressed size exceeds both of these. Text has a ratio of up to about 10.
MAX_UNCHECKED_BYTES = 100_000_000
MAX_COMPRESSION_RATIO = 200
