"""The command that writes a model for other programs."""

from typing import Annotated

from typer import Argument, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method
from simstore.store import Store

_REVIEW_PANEL = "Reviewing pairs"
Review = Annotated[
    str | None,
    Option(
        metavar="FILE.csv",
        help="A sheet of the pairs, for a reviewer's verdicts.",
        rich_help_panel=_REVIEW_PANEL,
    ),
]
AcceptedOnly = Annotated[
    bool, Option("--accepted-only", help="Exclude pairs that have no verdict.", rich_help_panel=_REVIEW_PANEL)
]
ReviewEncoding = Annotated[
    str | None, Option(help="The review sheet's encoding. Default: detected.", rich_help_panel=_REVIEW_PANEL)
]


def run_export(
    format: Annotated[
        str,
        Option("--format", help="solr, elasticsearch, querqy, csv, matrix, mtx (Matrix Market) or word2vec."),
    ],
    model: Annotated[str | None, Argument(help="The model. Default: the store's default model.")] = None,
    to: Annotated[
        str | None, Option(metavar="FILE", help="The output file. Default: standard output.")
    ] = None,
    words: Annotated[str | None, Option(metavar="FILE", help="Export only these words.")] = None,
    among: options.Among = None,
    k: Annotated[
        int | None, Option("-k", help="The number of neighbours for each word. Default: 10.")
    ] = None,
    min_score: options.MinScore = None,
    mutual: Annotated[
        bool, Option("--mutual", help="Keep a pair only if each word is among the other's k nearest.")
    ] = False,
    min_count: options.MinCount = None,
    counts: options.Counts = None,
    dim: Annotated[
        int | None, Option(help="For word2vec: the dimensions to reduce sparse vectors to. Default: 300.")
    ] = None,
    review: Review = None,
    accepted_only: AcceptedOnly = False,
    encoding: ReviewEncoding = None,
    store: options.StorePath = None,
) -> None:
    """Write a model as synonym rules, pairs, a matrix or word vectors.

    Example: simstore export dictionary_recall --format solr -k 3 --mutual --to synonyms.txt
    """
    call_method(Store.export, locals())
