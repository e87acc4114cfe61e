"""Printing results to stdout, and notices to stderr."""

import sys

from simstore.cli.options import OutputFormat
from simstore.errors import SimstoreError
from simstore.io import row_output
from simstore.io.row_output import escape_control_characters
from simstore.storage.records import Source
from simstore.types import ArrowTable, Rows

_WRITERS = {
    "table": row_output.write_aligned,
    "csv": row_output.write_csv,
    "tsv": row_output.write_tsv,
    "json": row_output.write_json,
}
_BATCH_SIZE = 1 << 16  # Rows.


def print_notice(message: str) -> None:
    print("\n".join(map(escape_control_characters, message.split("\n"))), file=sys.stderr)


def print_line(text: str) -> None:
    print(escape_control_characters(text))


def print_rows(result: Rows | ArrowTable, output: OutputFormat = "table") -> None:
    if output == "parquet":
        import pyarrow.parquet as pq

        if sys.stdout.isatty():
            raise SimstoreError("Parquet is binary. Redirect it to a file: --output parquet > rows.parquet")
        pq.write_table(result.to_arrow() if isinstance(result, Rows) else result, sys.stdout.buffer)
    elif isinstance(result, Rows):
        _WRITERS[output](list(result.columns), result.values, sys.stdout)
    else:
        batches = ([column.to_pylist() for column in batch] for batch in result.to_batches(_BATCH_SIZE))
        records = (record for columns in batches for record in zip(*columns, strict=True))
        _WRITERS[output](result.column_names, records, sys.stdout)
    sys.stdout.flush()


def print_summary(source: Source) -> None:
    """Print what an ingest read and skipped."""
    print_line(f"Ingested {source.name} ({source.kind})")
    for key, value in source.summary.items():
        if isinstance(value, list):
            value = ", ".join(map(str, value))
        elif isinstance(value, int | float) and not isinstance(value, bool):
            value = f"{round(value, 2):,}"
        print_line(f"  {key.replace('_', ' ')}: {value}")
