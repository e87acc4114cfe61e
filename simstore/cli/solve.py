"""Commands that build models."""

from typing import Annotated

from typer import Argument, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method, get_default
from simstore.cli.output import print_rows
from simstore.store import Store


def run_solve(
    source: Annotated[str, Argument(help="The source to solve.")],
    measure: options.Measures = None,
    name: Annotated[str | None, Option(help="The model's name. Default: SOURCE_MEASURE.")] = None,
    top: Annotated[
        int, Option(help="The number of neighbours to store for each word. 0 stores none.")
    ] = get_default(Store.solve, "top"),
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A parameter of the measure. Repeatable.")
    ] = None,
    words: Annotated[
        str | None,
        Option(metavar="FILE|N", help="Store neighbours only for these words, or the N most frequent."),
    ] = None,
    replace: options.Replace = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Build a model of a source under a measure, and store each word's neighbours.

    Example: simstore solve wnja --measure recall --set a=0.8
    """
    parameters = options.parse_assignments(assignments)
    selection = int(words) if words and words.isdecimal() else words
    print_rows(call_method(Store.solve, locals(), parameters=parameters, words=selection), output)


def run_blend(
    models: Annotated[list[str], Argument(metavar="MODEL...", help="Two or more models.")],
    name: Annotated[str, Option(help="The blend's name.")],
    weights: Annotated[
        str | None, Option(metavar="W,W,...", help="One weight for each model, in order. Default: equal.")
    ] = None,
    fit: Annotated[
        str | None, Option(metavar="GOLD", help="Learn the weights from these rated pairs.")
    ] = None,
    top: Annotated[
        int | None, Option(help="The number of neighbours to store. Default: the parts' largest, up to 100.")
    ] = None,
    seed: options.Seed = get_default(Store.blend, "seed"),
    replace: options.Replace = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Combine models into one, with equal, given or fitted weights.

    Example: simstore blend wnja_recall news_cosine --name best --fit ratings
    """
    print_rows(call_method(Store.blend, locals()), output)


def run_refresh(
    models: Annotated[list[str] | None, Argument(help="The models. Default: every stale model.")] = None,
    workers: options.Workers = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Rebuild models from their recorded parameters.

    Example: simstore refresh
    """
    print_rows(call_method(Store.refresh, locals(), names=models), output)
