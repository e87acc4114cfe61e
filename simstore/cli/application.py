"""The Typer application: its list of commands, its error handling and the entry point."""

import errno
import gc
import logging
import signal
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from simstore import __version__
from simstore.cli import (
    documents,
    evaluate,
    explore,
    export,
    group,
    ingest,
    manage,
    query,
    search,
    setup,
    solve,
    start,
    synonyms,
    texts,
)
from simstore.cli.output import print_notice
from simstore.errors import SimstoreError, use_interface
from simstore.progress import log

type Command = Callable[..., None]

# In the order of `--help`. A mapping is a group of subcommands.
COMMANDS: dict[str, Command | dict[str, Command]] = {
    "setup": setup.run_setup,
    "demo": start.run_demo,
    "fetch": start.run_fetch,
    "ingest": {
        "dictionary": ingest.run_ingest_dictionary,
        "corpus": ingest.run_ingest_corpus,
        "documents": documents.run_ingest_documents,
        "thesaurus": ingest.run_ingest_thesaurus,
        "union": setup.run_ingest_union,
        "vectors": ingest.run_ingest_vectors,
        "encoder": ingest.run_ingest_encoder,
        "gold": ingest.run_ingest_gold,
        "variants": ingest.run_ingest_variants,
    },
    "solve": solve.run_solve,
    "blend": solve.run_blend,
    "neighbors": query.run_neighbors,
    "senses": query.run_senses,
    "similarity": query.run_similarity,
    "resolve": query.run_resolve,
    "explain": query.run_explain,
    "compare": query.run_compare,
    "evaluate": evaluate.run_evaluate,
    "tune": evaluate.run_tune,
    "sweep": evaluate.run_sweep,
    "search": documents.run_search,
    "expand": search.run_expand,
    "match": search.run_match,
    "join": texts.run_join,
    "concordance": texts.run_concordance,
    "cluster": group.run_cluster,
    "classify": group.run_classify,
    "synonyms": synonyms.run_synonyms,
    "export": export.run_export,
    "tokenize": ingest.run_tokenize,
    "explore": explore.run_explore,
    "sql": query.run_sql,
    "info": manage.run_info,
    "measures": manage.run_measures,
    "default": manage.run_default,
    "refresh": solve.run_refresh,
    "drop": manage.run_drop,
    "check": manage.run_check,
}
_GROUP_HELP = {"ingest": "Read files into the store as a source."}


class _NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_notice(record.getMessage())


class _RootGroup(TyperGroup):
    """Prints log records and expected errors to stderr, without a traceback."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for name in COMMANDS if name in self.commands]

    def invoke(self, ctx: Any) -> Any:
        handler, previous_level = _NoticeHandler(), log.level
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        try:
            with use_interface("cli"):
                return super().invoke(ctx)
        except SimstoreError as error:
            print_notice(f"Error: {error}")
        except MemoryError:
            print_notice(
                "Error: out of memory. The store is intact. Try --memory, --words or a smaller --top."
            )
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            print_notice(f"Error: {error}. Check the path, its permissions and the free disk space.")
        finally:
            log.removeHandler(handler)
            log.setLevel(previous_level)
        raise typer.Exit(1)


def _print_version(requested: bool) -> None:
    if requested:
        print(f"simstore {__version__}")
        raise typer.Exit


def _parse_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """How alike are two words, why, and which measure suits your task? Start with `simstore demo`."""


def create_app(command_name: str | None = None) -> typer.Typer:
    """Create the application. If `command_name` is a command, register only that one, which starts faster."""
    root = typer.Typer(
        cls=_RootGroup,
        callback=_parse_global_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for name in [command_name] if command_name in COMMANDS else COMMANDS:
        command = COMMANDS[name]
        if isinstance(command, dict):
            subcommands = typer.Typer(no_args_is_help=True, help=_GROUP_HELP[name])
            for subcommand_name, subcommand in command.items():
                subcommands.command(subcommand_name)(subcommand)
            root.add_typer(subcommands, name=name)
        else:
            root.command(name)(command)
    return root


app = create_app()


def main() -> None:
    """Run the command in `sys.argv`."""
    # Results are UTF-8 whatever the locale, since other programs read them.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    gc.set_threshold(200_000)  # Imports and readers allocate many objects and create few cycles.
    interrupted = False

    def handle_interrupt(signal_number: int, frame: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, handle_interrupt)
    try:
        create_app(sys.argv[1] if len(sys.argv) > 1 else None)()
    except BaseException:
        # DuckDB and numba convert a KeyboardInterrupt into their own exception types.
        if interrupted:
            sys.exit(128 + signal.SIGINT)
        raise
    finally:
        gc.freeze()  # Skips the collection of loaded libraries at exit, which is a fifth of a short run.
