"""Account for every input row, and report every guess, in a source's summary.

An ingest passes one `SkipCounter` to its readers, and calls `summarize_input` before it writes anything:

    files, skipped = list_input_files(paths, options), SkipCounter()
    for file in files:
        for line_number, line in file.iter_rows(skipped):  # Counts each non-blank line as read.
            if line.startswith("#"):
                skipped.count_header()
            elif word := parse_word(line):
                words.append(word)
                skipped.count_stored()
            else:
                skipped.add("no word", f"{file.name}:{line_number}")
    summary = {"words": len(words)} | summarize_input(files, skipped)

A row is the format's unit of input: a table row, a non-blank line, a sense or a vector. `summarize_input`
enforces `rows read = rows stored + rows skipped + header rows`.

- Read: `Table.iter_rows`, `Table.iter_batches`, `Table.read_columns` and `InputFile.iter_rows` count the rows
  that they read. Wrap any other iterator in `SkipCounter.iter_counted`, or call `count_read`.
- Header: `count_header` is for a header, comment or markup row. A `Table` counts its own header.
- Stored or skipped: the code that makes the last decision on a row calls `count_stored` or `add`, once.
  A `Table` calls `add` for the rows that it does not yield, and never calls `count_stored`.
- Not a row: `add_part` reports a skipped file, element, link or cell, outside the equation.
- Guesses: a file's encoding, and a table's format, separator, header and columns, are recorded when it is
  read. Record any other with `InputFile.record_guess`.
- Files that `list_input_files` leaves out of a directory or an archive are reported without any call.
"""

from collections import defaultdict
from collections.abc import Sequence

from simstore.errors import SimstoreError
from simstore.io.files import InputFile
from simstore.io.skipped import MAX_EXAMPLE_COUNT, SkipCounter, format_count


def summarize_input(files: Sequence[InputFile], skipped: SkipCounter) -> dict[str, int | str]:
    """Return the summary entries for reading `files`: guesses, row counts, skips and ignored files.

    Raises `SimstoreError` if the row counts do not balance, which is a bug in a reader.
    """
    row_counts = {
        "rows stored": skipped.stored_row_count,
        "rows skipped": skipped.skipped_row_count,
        "header rows": skipped.header_row_count,
    }
    if skipped.read_row_count != sum(row_counts.values()):
        details = ", ".join(f"{name}: {count:,}" for name, count in row_counts.items())
        raise SimstoreError(
            f"Internal error: the {skipped.read_row_count:,} rows read from {files[0]} are not all accounted "
            f"for ({details}). Nothing was stored. Report this as a bug, with a sample of the input."
        )
    summary: dict[str, int | str] = {
        **_summarize_guesses(files),
        "rows read": skipped.read_row_count,
        **row_counts,
        **skipped.to_summary(),
    }
    if ignored_paths := [path for file in files for path in file.ignored_paths]:
        summary["ignored files"] = format_count(len(ignored_paths), ignored_paths[:MAX_EXAMPLE_COUNT])
    return summary


def _summarize_guesses(files: Sequence[InputFile]) -> dict[str, str]:
    """Map each guess to its value or, if files differ, to each value followed by its files."""
    file_names: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)  # By guess name, then by value.
    for file in files:
        for name, value in file.guesses.items():
            file_names[name].setdefault(value, []).append(file.name)
    return {name: _format_guess(names_by_value) for name, names_by_value in file_names.items()}


def _format_guess(file_names_by_value: dict[str, list[str]]) -> str:
    if len(file_names_by_value) == 1:
        return next(iter(file_names_by_value))
    return "; ".join(
        f"{value} in {names[0]}" + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")
        for value, names in file_names_by_value.items()
    )
