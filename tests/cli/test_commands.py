"""Each command mirrors its `Store` method."""

import inspect
import subprocess
import sys

import pytest
import typer

from simstore import Store
from simstore.cli import app
from tests.support.doc_reference import iter_commands

COMMANDS = {
    name.removeprefix("simstore "): command for name, command in iter_commands(typer.main.get_command(app))
}


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"explore"}))
def test_option_defaults_match_the_store_method(name):
    signature = inspect.signature(getattr(Store, name.replace(" ", "_")))
    for option in COMMANDS[name].params:
        if option.name in signature.parameters and option.default is not None:
            assert option.default == signature.parameters[option.name].default, option.name


@pytest.mark.parametrize("arguments", [["neighbors", "猫"], ["info"]], ids=lambda arguments: arguments[0])
def test_lookup_imports_no_numeric_library(demo_store, arguments):
    script = """if True:
        import sys
        from simstore.cli import app
        app(sys.argv[1:], standalone_mode=False)
        print(sorted({"pyarrow", "scipy", "numba"} & sys.modules.keys()))"""
    command = [sys.executable, "-c", script, *arguments, "--store", demo_store.path]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.endswith("\n[]\n")
