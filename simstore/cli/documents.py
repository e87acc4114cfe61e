"""Commands that store and search documents."""

from typing import Annotated

from typer import Argument, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method, get_default
from simstore.cli.ingest import Name, Paths
from simstore.cli.output import print_notice, print_rows, print_summary
from simstore.store import Store

Documents = Annotated[str, Argument(help="A source from `ingest documents`.")]


def run_ingest_documents(
    paths: Paths,
    name: Name = None,
    id: Annotated[
        str | None, Option("--id", metavar="COLUMN", help="The id column. Default: detected, or row numbers.")
    ] = None,
    title: Annotated[
        str | None, Option(metavar="COLUMN", help="The title column. Default: detected.")
    ] = None,
    column: Annotated[
        list[str] | None, Option(help="A text column, by name or number. Repeatable. Default: detected.")
    ] = None,
    relation: Annotated[
        list[str] | None, Option(help="A corpus relation to count. Repeatable. Default: window:5.")
    ] = None,
    min_count: Annotated[
        float | None, Option(help="The frequency cut-off for corpus models. Default: 5.")
    ] = None,
    append: Annotated[bool, Option("--append", help="Add to the documents that have this name.")] = False,
    replace: options.Replace = False,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    tokenizer: options.Tokenizer = None,
    pos: options.Pos = None,
    stopwords: options.Stopwords = None,
    lexicon: options.Lexicon = None,
    phrases: options.Phrases = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    store: options.StorePath = None,
) -> None:
    """Store rows of text as searchable documents. The source is also a corpus.

    Formats: table (tsv, csv, jsonl, parquet, xlsx), and text with one document on each line.

    Example: simstore ingest documents faq.csv --id no --title question --column answer
    """
    print_summary(call_method(Store.ingest_documents, locals()))


def run_search(
    documents: Documents,
    text: Annotated[str | None, Argument(help="The query.")] = None,
    queries: Annotated[
        str | None, Option(metavar="FILE", help="One query on each line, or a table of ids and queries.")
    ] = None,
    model: Annotated[
        str | None, Option("--model", "-m", help="A model, or `tuned`. Default: the default model, if any.")
    ] = None,
    baseline: Annotated[bool, Option("--baseline", help="Rank by plain BM25.")] = False,
    k: Annotated[int, Option("-k", help="The number of documents for each query.")] = get_default(
        Store.search, "k"
    ),
    encoding: options.Encoding = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Rank documents for a query, counting similar words as fractional matches.

    Example: simstore search faq "猫を飼いたい" -k 5
    """
    hits = call_method(Store.search, locals())
    if not len(hits):
        print_notice("No document matches.")
    print_rows(hits.drop_columns("query_id") if text and output == "table" else hits, output)
