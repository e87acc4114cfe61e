"""The rules of docs/architecture.md that import-linter cannot check."""

import ast
import re

from tests.support.paths import PROJECT_ROOT

PACKAGE = PROJECT_ROOT / "simstore"
SHARED_TABLES = "sources|models|needs|words|lexicon|model_words|neighbors|clusters|evaluations|pair_scores"


def find_strings(pattern, excluded_modules):
    """List the string literals outside `excluded_modules` that match `pattern`. Docstrings are ignored."""
    matches = []
    for path in PACKAGE.rglob("*.py"):
        if path.relative_to(PACKAGE).parts[0] not in excluded_modules:
            nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            matches += [
                f"{path.relative_to(PACKAGE)}:{node.lineno}"
                for node in nodes
                if isinstance(node, ast.Constant)
                and node not in docstrings
                and re.search(pattern, str(node.value))
            ]
    return matches


def test_only_storage_queries_the_shared_tables():
    pattern = rf"\b(from|join|into|update) _({SHARED_TABLES})\b"
    assert find_strings(pattern, excluded_modules=["storage"]) == []
    assert find_strings(pattern, excluded_modules=[])


def test_only_the_cli_spells_flags_in_messages():
    pattern = r" --[a-z]{2,}|--[a-z-]{2,} |`simstore [a-z]"  # A flag by itself is an argument, not a message.
    assert find_strings(pattern, excluded_modules=["cli", "explorer", "errors.py"]) == []
    assert find_strings(pattern, excluded_modules=[])
