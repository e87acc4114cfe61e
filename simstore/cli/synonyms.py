"""The command that mines synonyms from a source's text."""

from typing import Annotated

from typer import Argument, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method, get_default
from simstore.cli.export import AcceptedOnly, Review, ReviewEncoding
from simstore.cli.output import print_rows
from simstore.store import Store


def run_synonyms(
    source: Annotated[str, Argument(help="A corpus, or a source with documents.")],
    thesauri: Annotated[
        list[str] | None,
        Option(
            "--with", "--thesauri", metavar="THESAURUS", help="A thesaurus to take pairs from. Repeatable."
        ),
    ] = None,
    min_confidence: Annotated[
        float, Option(help="From 0 to 1. A lower value gives more pairs, and more wrong ones.")
    ] = get_default(Store.synonyms, "min_confidence"),
    format: Annotated[
        str | None,
        Option("--format", help="solr, elasticsearch, querqy or variants. Default: print the pairs."),
    ] = None,
    to: Annotated[
        str | None, Option(metavar="FILE", help="The file for the rules. Default: standard output.")
    ] = None,
    boosts: Annotated[
        bool, Option("--boosts", help="For solr and querqy: weight each synonym by its confidence.")
    ] = False,
    review: Review = None,
    accepted_only: AcceptedOnly = False,
    encoding: ReviewEncoding = None,
    workers: options.Workers = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Mine spelling variants, abbreviations and aliases from a source's text.

    Example: simstore synonyms news --review review.csv --format solr --to synonyms.txt
    """
    rows = call_method(Store.synonyms, locals())
    if format is None and to is None:
        print_rows(rows, output)
