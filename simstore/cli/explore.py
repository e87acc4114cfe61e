"""The command that serves the explorer."""

from typing import Annotated

from typer import Option

from simstore.cli import options
from simstore.cli.output import print_notice
from simstore.store import Store


def run_explore(
    port: Annotated[
        int, Option(min=0, max=65535, help="The port on 127.0.0.1. 0 selects a free port.")
    ] = 8765,
    open_browser: Annotated[bool, Option("--open", help="Open the explorer in the default browser.")] = False,
    store: options.StorePath = None,
) -> None:
    """Browse the store: words, their neighbours, why they are similar, and the evaluation report.

    Example: simstore explore --open
    """
    import webbrowser

    from simstore.explorer.app import create_server

    opened_store = Store(store)
    opened_store.models()  # Raises now if the store is missing or unreadable, and migrates an old one.
    http_server = create_server(opened_store.path, port)
    url = f"http://{http_server.host}:{http_server.port}/"
    print(url, flush=True)
    print_notice(f"Exploring {opened_store.path}. Stop with Ctrl+C.")
    if open_browser:
        webbrowser.open(url)
    http_server.serve_forever()
