"""Commands that fill a new store."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method
from simstore.cli.output import print_notice, print_rows, print_summary
from simstore.store import Store


def run_demo(replace: options.Replace = False, store: options.StorePath = None) -> None:
    """Build a small Japanese store from bundled, model-written data, and run some SQL on it.

    Example: simstore demo --store demo-store
    """
    print_notice(f"Building the demo in {Store(store).path}. Its data is model-written.")
    for query, result in call_method(Store.demo, locals()).items():
        print(f"\n{query};\n")
        print_rows(result)
    lookup, explore = _format_next_command(store, "neighbors", "犬"), _format_next_command(store, "explore")
    print_notice(f"\nNext: `{lookup}`, or `{explore}` for a browser.")


def run_fetch(
    resource: Annotated[str | None, Argument(help="The resource. If omitted, all are listed.")] = None,
    name: Annotated[str | None, Option(help="The source's name. Default: the resource's name.")] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="A directory that serves the same files as the publisher.")
    ] = None,
    update: Annotated[bool, Option("--update", help="Download the files even if they are cached.")] = False,
    replace: options.Replace = False,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """List open resources with their licences, or download one and ingest it.

    Example: simstore fetch wnja
    """
    if resource is None:
        print_rows(call_method(Store.resources, locals()), output)
        return
    for source in call_method(Store.fetch, locals()):
        print_summary(source)
    command = "evaluate" if source.kind == "gold" else "solve"
    print_notice(f"Next: {_format_next_command(store, command, source.name)}")


def _format_next_command(store: Path | None, command: str, *arguments: str) -> str:
    suffix = f" --store {shlex.quote(str(store))}" if store else ""
    return (
        " ".join(
            ["simstore", command, *(text if text.isalnum() else shlex.quote(text) for text in arguments)]
        )
        + suffix
    )
