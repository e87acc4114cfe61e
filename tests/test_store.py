"""The signatures and docstrings of `Store`, and errors worded for a Python caller."""

import inspect
import re
from typing import Literal, get_args, get_origin, get_type_hints

import pytest

from simstore import SimstoreError, Store

METHODS = {
    name: member for name, member in vars(Store).items() if inspect.isfunction(member) and name[0] != "_"
}
CHOICE_PARAMETERS = {"format", "tokenizer", "pos", "direction", "linkage", "which", "type", "kinds"}


def test_public_attributes_are_the_documented_methods(store):
    assert {name for name in dir(store) if not name.startswith("_")} == {*METHODS, "path"}


@pytest.mark.parametrize("name", METHODS)
def test_method_has_typed_and_documented_parameters(name):
    method = METHODS[name]
    _, *parameters = inspect.signature(method).parameters.values()
    hints = get_type_hints(method)
    assert list(hints) == [*(parameter.name for parameter in parameters), "return"]
    assert all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters)
    arguments_section = inspect.getdoc(method).partition("Args:\n")[2].partition("\n\n")[0]
    assert re.findall(r"^ {4}(\w+): ", arguments_section, re.MULTILINE) == list(hints)[:-1]
    for keyword in CHOICE_PARAMETERS & hints.keys():
        assert Literal in map(get_origin, [hints[keyword], *get_args(hints[keyword])]), keyword


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("similarities", [[("猫", "犬")]]),
        ("cluster", []),
        ("classify", [{"猫": "animal"}]),
        ("match", ["猫", ["犬"]]),
        ("lucene_query", ["猫"]),
    ],
)
def test_unknown_keyword_raises_type_error(demo_store, name, arguments):
    with pytest.raises(TypeError, match="modle"):
        getattr(demo_store, name)(*arguments, modle="combined")


def test_error_names_a_keyword_in_python_and_a_flag_in_the_cli(demo_store, cli):
    with pytest.raises(SimstoreError, match="write=True"):
        demo_store.sql("create table mine (x int)")
    assert "--write" in cli("sql", "create table mine (x int)", "--store", demo_store.path).stderr
