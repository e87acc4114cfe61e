"""Commands on rows of text."""

from typing import Annotated

from typer import Argument, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method, get_default
from simstore.cli.output import print_notice, print_rows
from simstore.store import Store


def run_join(
    left: Annotated[str, Argument(help="A table, or a file with one text on each line.")],
    right: Annotated[str, Argument(help="The table in which to find each left row's matches.")],
    on: Annotated[
        str | None, Option(metavar="COLUMN", help="The text column, by name or number. Default: detected.")
    ] = None,
    right_on: Annotated[
        str | None, Option(metavar="COLUMN", help="The right table's text column. Default: as --on.")
    ] = None,
    id: Annotated[
        str | None,
        Option(
            "--id", metavar="COLUMN", help="The left table's id column. Default: detected, or row numbers."
        ),
    ] = None,
    right_id: Annotated[
        str | None, Option(metavar="COLUMN", help="The right table's id column. Default: likewise.")
    ] = None,
    model: options.Model = None,
    k: Annotated[int, Option("-k", help="The maximum number of matches for each left row.")] = get_default(
        Store.join, "k"
    ),
    min_score: Annotated[
        float, Option(help="Exclude matches with a lower score, from 0 to 1.")
    ] = get_default(Store.join, "min_score"),
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    right_sheet: Annotated[
        str | None, Option(help="The right workbook's sheet.", rich_help_panel=options.FILE_PANEL)
    ] = None,
    workers: options.Workers = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Match each row of a table with the rows of another whose text is closest in meaning.

    Example: simstore join tickets.csv faq.csv --on subject --right-on question --min-score 0.3
    """
    print_rows(call_method(Store.join, locals()), output)


def run_concordance(
    word: Annotated[str, Argument(help="A word or a phrase. Every inflected form is found.")],
    documents: Annotated[str, Option(metavar="SOURCE", help="A source from `ingest documents`.")],
    other: Annotated[str | None, Argument(help="A second word: show the documents that have both.")] = None,
    k: Annotated[int, Option("-k", help="The maximum number of rows.")] = get_default(Store.concordance, "k"),
    width: Annotated[int, Option(help="The characters of context on each side.")] = get_default(
        Store.concordance, "width"
    ),
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Show a word, or a pair of words, in the documents that have it.

    Example: simstore concordance 猫 犬 --documents faq
    """
    rows = call_method(Store.concordance, locals())
    if not rows.values:
        print_notice("No document has both words." if other else "No document has the word.")
    elif len(rows.values) == k:
        print_notice(f"Stopped at {k:,} rows. Raise -k for any others.")
    print_rows(rows, output)
