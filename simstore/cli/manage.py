"""Commands that inspect and maintain a store."""

from typing import Annotated

from typer import Argument, Exit, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method
from simstore.cli.output import print_notice, print_rows
from simstore.storage import ObjectType
from simstore.store import Store


def run_info(
    name: Annotated[str | None, Argument(help="A source or model to describe in full.")] = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """List the sources and models.

    Example: simstore info wnja_recall
    """
    print_rows(call_method(Store.info, locals()), output)


def run_measures(output: options.Output = "table", store: options.StorePath = None) -> None:
    """List the measures, with their parameters and formulas.

    Example: simstore measures --output json
    """
    print_rows(call_method(Store.measures, locals()), output)


def run_default(
    model: Annotated[str | None, Argument(help="The model to use when a command names none.")] = None,
    store: options.StorePath = None,
) -> None:
    """Show or set the default model.

    Example: simstore default news_cosine
    """
    print(call_method(Store.default, locals()))


def run_drop(
    name: Annotated[str, Argument(help="A source or model.")],
    cascade: Annotated[
        bool, Option("--cascade", help="Also drop the models that are built from it.")
    ] = False,
    type: Annotated[ObjectType | None, Option(help="Which to drop, if the name is both.")] = None,
    store: options.StorePath = None,
) -> None:
    """Drop a source or a model.

    Example: simstore drop news --cascade
    """
    print_notice(f"Dropped {', '.join(call_method(Store.drop, locals()))}.")


def run_check(
    compact: Annotated[bool, Option("--compact", help="Release the disk space of dropped objects.")] = False,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Find missing or damaged files, and say how to repair them.

    Example: simstore check --compact
    """
    faults = call_method(Store.check, locals())
    if faults.values or output != "table":
        print_rows(faults, output)
    if faults.values:
        raise Exit(1)
    print_notice("The store is intact.")
