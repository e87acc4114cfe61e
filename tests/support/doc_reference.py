"""Writes the generated part of the CLI, Python and measure references. Run it with `make docs`."""

import inspect
import re
from typing import Literal, get_args, get_origin

import typer

from simstore import Store
from simstore.cli import app
from simstore.measures import registry
from tests.support.paths import PROJECT_ROOT

DOCS = PROJECT_ROOT / "docs"
MARKER = "<!-- The rest of this page is written by `make docs`. -->\n"


def format_cell(text):
    return str(text or "").replace("|", "\\|")


def format_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(map(format_cell, line)) + " |\n" for line in lines)


def iter_commands(group, prefix="simstore"):
    for name in group.list_commands(None):
        command = group.commands[name]
        if hasattr(command, "commands"):
            yield from iter_commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def render_cli_reference():
    for name, command in iter_commands(typer.main.get_command(app)):
        text, _, example = inspect.cleandoc(command.help).partition("Example:")
        assert example, f"{name} shows no example"
        rows = []
        for parameter in command.params:
            is_option = parameter.param_type_name == "option"
            annotation = parameter.type_descriptor.annotation
            choices = "|".join(get_args(annotation)) if get_origin(annotation) is Literal else ""
            option = f"{', '.join(parameter.opts)} {parameter.metavar or choices}".strip()
            label = option if is_option else parameter.name.upper()
            if parameter.name not in ("store", "output"):
                rows.append(
                    [
                        f"`{label}`",
                        parameter.help,
                        "" if parameter.default in (None, False) else parameter.default,
                    ]
                )
        yield f"## {name}\n\n{text.strip()}\n\n    {' '.join(example.split())}\n"
        if rows:
            yield format_table(["argument", "meaning", "default"], rows)


def format_docstring(docstring):
    """Convert a docstring's Args, Returns and Raises sections to Markdown."""
    paragraphs = []
    for paragraph in docstring.split("\n\n"):
        heading, _, body = paragraph.partition(":\n")
        entries = [" ".join(entry.split()) for entry in re.split(r"\n(?= {4}\S)", body)]
        if heading == "Args":
            arguments = (entry.split(": ", 1) for entry in entries)
            paragraphs.append("\n".join(f"- `{name}`: {text}" for name, text in arguments))
        elif heading in ("Returns", "Raises"):
            paragraphs.append(f"**{heading}:** {' '.join(entries)}")
        else:
            paragraphs.append(" ".join(paragraph.split()))
    return "\n\n".join(paragraphs)


def render_python_reference():
    for name, method in vars(Store).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            _, *parameters = inspect.signature(method).parameters.values()
            signature = inspect.Signature([item.replace(annotation=item.empty) for item in parameters])
            yield f"## {name}\n\n`Store.{name}{signature}`\n\n{format_docstring(inspect.getdoc(method))}\n"


def render_measure_reference():
    measure_rows, measures_by_parameter = [], {}
    for measure in registry.get_builtin_measures().values():
        parameters = {item.name: item for kind in measure.kinds for item in measure.list_parameters(kind)}
        defaults = ", ".join(
            name if item.default is None else f"{name}={str(item.default).lower()}"
            for name, item in parameters.items()
        )
        measure_rows.append(
            [f"`{measure.name}`", ", ".join(measure.kinds), measure.formula, defaults, measure.citation]
        )
        for name, item in parameters.items():
            measures_by_parameter.setdefault((name, item.help), []).append(f"`{measure.name}`")
    yield "## Measures\n\n" + format_table(
        ["measure", "runs on", "score", "parameters", "source"], measure_rows
    )
    yield "## Parameters\n\n" + format_table(
        ["`--set`", "meaning", "measures"],
        [
            [f"`{name}`", text, ", ".join(names)]
            for (name, text), names in sorted(measures_by_parameter.items())
        ],
    )


PAGES = {
    "cli.md": render_cli_reference,
    "python.md": render_python_reference,
    "measures.md": render_measure_reference,
}


def render_page(name):
    introduction, _, _ = (DOCS / name).read_text("utf-8").partition(MARKER)
    return introduction + MARKER + "\n" + "\n".join(PAGES[name]())


if __name__ == "__main__":
    for name in PAGES:
        (DOCS / name).write_text(render_page(name), "utf-8")
