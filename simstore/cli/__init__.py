"""The `simstore` command. A command parses its arguments, calls its `Store` method and prints."""

from simstore.cli.application import app, main

__all__ = ["app", "main"]
