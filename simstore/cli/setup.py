"""The `setup` command, and the union of thesauri that it is built on."""

from typing import Annotated

from typer import Argument, Option

from simstore.apps.setup import SetupLanguage
from simstore.cli import options
from simstore.cli.dispatch import call_method, get_default
from simstore.cli.output import print_rows, print_summary
from simstore.store import Store


def run_setup(
    language: Annotated[SetupLanguage, Argument(case_sensitive=False, help="The language of the models.")],
    corpus: Annotated[
        str | None, Option(metavar="SOURCE", help="Also learn from this ingested corpus.")
    ] = None,
    non_commercial: Annotated[
        bool, Option("--non-commercial", help="Also use 分類語彙表, whose licence forbids commercial use.")
    ] = False,
    encoder: Annotated[
        str, Option(metavar="MODEL", help="A Hugging Face model id, a directory, or `none`.")
    ] = get_default(Store.setup, "encoder"),
    replace: options.Replace = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Build the models `similar` and `related` from open resources, and make `similar` the default.

    Example: simstore setup japanese
    """
    print_rows(call_method(Store.setup, locals()), output)


def run_ingest_union(
    sources: Annotated[list[str], Argument(help="Two or more thesauri of the store.")],
    name: Annotated[str, Option("--name", help="The name of the new thesaurus.")],
    replace: options.Replace = False,
    store: options.StorePath = None,
) -> None:
    """Join thesauri into one graph, in which they are connected through their shared words.

    Example: simstore ingest union wnja_thesaurus sudachi --name joined
    """
    print_summary(call_method(Store.ingest_union, locals()))
