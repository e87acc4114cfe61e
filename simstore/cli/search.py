"""Commands that expand a search query and match sentences."""

from typing import Annotated

from typer import Argument, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method, get_default
from simstore.cli.output import print_line, print_notice, print_rows
from simstore.errors import SimstoreError
from simstore.store import Store


def run_expand(
    query: Annotated[str, Argument(help="A search query, as a user would type it.")],
    model: options.Model = None,
    k: Annotated[int, Option("-k", help="The maximum number of alternatives for each word.")] = get_default(
        Store.expand, "k"
    ),
    min_weight: Annotated[
        float, Option(help="Exclude alternatives with a lower weight, from 0 to 1.")
    ] = get_default(Store.expand, "min_weight"),
    among: options.Among = None,
    broader: Annotated[bool, Option("--broader", help="List hypernyms from a thesaurus.")] = False,
    thesaurus: Annotated[
        str | None,
        Option(metavar="SOURCE", help="The thesaurus for --broader. Default: the model's, else all."),
    ] = None,
    lucene: Annotated[bool, Option("--lucene", help="Print a Lucene query in place of rows.")] = False,
    field: Annotated[str | None, Option(help="For --lucene: the field to search.")] = None,
    require_all: Annotated[
        bool, Option("--require-all", help="For --lucene: join the words with AND in place of OR.")
    ] = False,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """List weighted alternatives for each word of a search query.

    Example: simstore expand "過去10年でもっとも被害のあった地震は?" --lucene
    """
    if lucene and output != "table":
        raise SimstoreError("--lucene prints a query, and --output formats rows. Remove one of them.")
    if lucene:
        print_line(call_method(Store.lucene_query, locals()))
    elif field or require_all:
        raise SimstoreError("--field and --require-all apply only to a Lucene query. Add --lucene.")
    else:
        print_rows(call_method(Store.expand, locals()), output)


def run_match(
    text: Annotated[str, Argument(help="The query sentence.")],
    examples: Annotated[
        str,
        Option(metavar="FILE", help="One sentence per line, or a table with an optional translation column."),
    ],
    model: options.Model = None,
    k: Annotated[int, Option("-k", help="The number of examples to show.")] = get_default(Store.match, "k"),
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    columns: options.Columns = None,
    workers: options.Workers = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Rank example sentences by aligning their words with similar words of a text.

    Example: simstore match "猫に餌をやる" --examples sentences.txt
    """
    matches = call_method(Store.match, locals())
    if not matches.values:
        print_notice("No example has a word that is similar to a word of the text.")
    print_rows(matches, output)
