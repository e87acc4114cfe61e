"""Options that several commands accept."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from simstore.errors import SimstoreError

OutputFormat = Literal["table", "csv", "tsv", "json", "parquet"]
FILE_PANEL, TOKENIZER_PANEL = "Reading files", "Tokenizing"

StorePath = Annotated[
    Path | None,
    Option("--store", metavar="DIR", help="The store's directory. Default: $SIMSTORE, else ./store."),
]
Output = Annotated[OutputFormat, Option("--output", case_sensitive=False, help="The output format.")]
Model = Annotated[str | None, Option("--model", "-m", help="The model. Default: the store's default model.")]
Models = Annotated[list[str] | None, Option("--model", "-m", help="A model. Repeatable. Default: all.")]
Measures = Annotated[
    list[str] | None,
    Option("--measure", help="A measure, or `all`. Repeatable. Default: by the source's kind."),
]
Replace = Annotated[bool, Option("--replace", help="Overwrite an existing object of the same name.")]
Among = Annotated[
    str | None, Option("--among", metavar="FILE_OR_SOURCE", help="Select neighbours only from these words.")
]
MinScore = Annotated[float | None, Option("--min-score", help="Exclude neighbours with a lower score.")]
MinCount = Annotated[float | None, Option("--min-count", help="Exclude words with a lower frequency.")]
Counts = Annotated[
    str | None,
    Option("--counts", metavar="SOURCE", help="The corpus for --min-count. Default: the model's source."),
]
Seed = Annotated[int, Option("--seed", min=0, help="The seed of all random sampling.")]
Workers = Annotated[int | None, Option("--workers", help="The number of cores to use. Default: all.")]
Memory = Annotated[
    str | None,
    Option(
        "--memory", metavar="SIZE", help="The memory limit, such as 8GB. Default: 80% of the free memory."
    ),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask scheduler.")
]

Format = Annotated[
    str | None, Option("--format", help="The file format. Default: detected.", rich_help_panel=FILE_PANEL)
]
Encoding = Annotated[
    str | None,
    Option(
        "--encoding", help="The text encoding, such as cp932. Default: detected.", rich_help_panel=FILE_PANEL
    ),
]
Sheet = Annotated[
    str | None, Option("--sheet", help="A workbook's sheet, by name or number.", rich_help_panel=FILE_PANEL)
]
Columns = Annotated[
    str | None,
    Option(
        "--columns",
        help="The table columns to read: comma-separated names or 1-based numbers.",
        rich_help_panel=FILE_PANEL,
    ),
]

Tokenizer = Annotated[
    str | None,
    Option(
        "--tokenizer",
        help="japanese, english or whitespace. Default: detected.",
        rich_help_panel=TOKENIZER_PANEL,
    ),
]
Pos = Annotated[
    str | None,
    Option(
        "--pos",
        help="The parts of speech to keep: noun, content or all. Default: content.",
        rich_help_panel=TOKENIZER_PANEL,
    ),
]
Exact = Annotated[bool, Option("--exact", help="Use no spelling variant, dictionary form or phrase.")]
Phrases = Annotated[
    bool,
    Option(
        "--phrases",
        help="Discover compounds and collocations, and keep each as one word.",
        rich_help_panel=TOKENIZER_PANEL,
    ),
]
KeepCase = Annotated[
    bool, Option("--keep-case", help="Do not fold case: Apple and apple are different words.")
]
Stopwords = Annotated[
    str | None,
    Option(
        "--stopwords",
        metavar="FILE",
        help="Words to drop, in place of the built-in list.",
        rich_help_panel=TOKENIZER_PANEL,
    ),
]
Lexicon = Annotated[
    list[str] | None,
    Option(
        "--lexicon",
        metavar="SOURCE_OR_FILE",
        help="Words to keep unsplit. Repeatable.",
        rich_help_panel=TOKENIZER_PANEL,
    ),
]


def parse_assignments(assignments: Iterable[str] | None) -> dict[str, str]:
    """Convert the KEY=VALUE arguments of `--set` to a dictionary."""
    parameters: dict[str, str] = {}
    for assignment in assignments or ():
        key, separator, value = (part.strip() for part in assignment.partition("="))
        if not separator or key in parameters:
            raise SimstoreError(
                f"Invalid --set {assignment}: expected KEY=VALUE, such as a=0.8, once for each key."
            )
        parameters[key] = value
    return parameters
