"""Commands that cluster and classify words and texts."""

from typing import Annotated

from typer import Argument, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method, get_default
from simstore.cli.output import print_rows
from simstore.errors import SimstoreError
from simstore.store import Store

_RESULT_PANEL = "Saving the result"


def run_cluster(
    model: options.Model = None,
    words: Annotated[str | None, Option(metavar="FILE", help="The words to cluster. Default: all.")] = None,
    documents: Annotated[
        str | None, Option(metavar="SOURCE", help="Cluster these documents, in place of words.")
    ] = None,
    clusters: Annotated[
        int | None,
        Option(metavar="N", help="The number of clusters. Default: √n for n words, √(n/2) for n documents."),
    ] = None,
    linkage: Annotated[
        str, Option(help="paris or average; with --words also complete or single.")
    ] = get_default(Store.cluster, "linkage"),
    k: Annotated[
        int | None, Option("-k", help="Without --words: the neighbours that link each word. Default: 50.")
    ] = None,
    min_count: options.MinCount = None,
    counts: options.Counts = None,
    svg: Annotated[
        str | None, Option(metavar="FILE", help="Write the dendrogram as SVG.", rich_help_panel=_RESULT_PANEL)
    ] = None,
    newick: Annotated[
        str | None,
        Option(metavar="FILE", help="Write the tree in Newick notation.", rich_help_panel=_RESULT_PANEL),
    ] = None,
    as_thesaurus: Annotated[
        str | None,
        Option(metavar="NAME", help="Store the tree as a thesaurus.", rich_help_panel=_RESULT_PANEL),
    ] = None,
    name: Annotated[
        str, Option(help="The clustering's name in the view `clusters`.", rich_help_panel=_RESULT_PANEL)
    ] = get_default(Store.cluster, "name"),
    save: Annotated[
        bool, Option(help="Store the rows in the view `clusters`.", rich_help_panel=_RESULT_PANEL)
    ] = get_default(Store.cluster, "save"),
    replace: options.Replace = False,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    columns: options.Columns = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Cluster a list of words, the whole vocabulary, or documents.

    Example: simstore cluster --words words.txt --clusters 3 --svg tree.svg
    """
    rows = call_method(Store.cluster, locals())
    if "-" not in (svg, newick):
        print_rows(rows, output)


def run_classify(
    labels: Annotated[
        str, Option(metavar="FILE", help="A table of words, texts or document ids, and labels.")
    ],
    word: Annotated[list[str] | None, Argument(metavar="[WORD]...", help="The words to label.")] = None,
    words: Annotated[
        str | None, Option(metavar="FILE", help="The words to label. Default: all that have no label.")
    ] = None,
    texts: Annotated[
        str | None, Option(metavar="FILE", help="The texts to label: a table, or lines.")
    ] = None,
    documents: Annotated[str | None, Option(metavar="SOURCE", help="The documents to label.")] = None,
    id: Annotated[
        str | None, Option("--id", metavar="COLUMN", help="The id column of --texts. Default: detected.")
    ] = None,
    column: Annotated[str | None, Option(help="The text column of --texts. Default: detected.")] = None,
    model: options.Model = None,
    k: Annotated[int, Option("-k", help="The number of labelled items that vote.")] = get_default(
        Store.classify, "k"
    ),
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    columns: options.Columns = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Label words or texts by their nearest labelled words or texts.

    Example: simstore classify 猫 電車 --labels labels.csv
    """
    if word and words is not None:
        raise SimstoreError("Expected either words as arguments or --words FILE, not both.")
    print_rows(call_method(Store.classify, locals(), words=word or words), output)
