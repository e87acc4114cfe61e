"""Refuses a user's statement that would write to a store's files. It is not a sandbox."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb

from simstore.errors import SimstoreError
from simstore.storage.connection import DATABASE_FILE_NAME, Connection
from simstore.storage.sql_tokens import Token, find_keyword, tokenize_statement
from simstore.storage.staging import EXPORTED_VIEWS, STAGING_DIRECTORY_NAME

_STORE_ENTRY_NAMES = (
    DATABASE_FILE_NAME,
    f"{DATABASE_FILE_NAME}.wal",
    "models",
    STAGING_DIRECTORY_NAME,
    *(f"{view}.parquet" for view in EXPORTED_VIEWS),
)
# The settings and functions that take the path of a file or directory to write.
_OUTPUT_SETTING_PATTERN = re.compile(
    r"profil(e|ing)_output|log_query_path|\w+_directory|enable_(logging|profiling)"
)
_SCHEME_PATTERN = re.compile(r"^(file:(//(localhost)?)?|duckdb:|sqlite:)", re.IGNORECASE)


def check_output_paths(
    connection: Connection, store_path: Path, statement: str, values: Sequence[object]
) -> None:
    """Raise `SimstoreError` if `statement` would write to the files of `store_path` or of another store."""
    tokens = _number_placeholders(tokenize_statement(statement))
    keywords = {token.keyword.strip('"') for token in tokens}
    is_read_only = bool(tokens) and tokens[0].keyword == "attach" and "read_only" in keywords
    for expression in _iter_path_expressions(tokens):
        text = _evaluate_path(connection, expression, values)
        path = Path(os.path.expanduser(_SCHEME_PATTERN.sub("", text)))  # noqa: PTH111 (It never raises.)
        # DuckDB renames a temporary file over a symbolic link, or else writes through it.
        for target in (path.resolve(), path.parent.resolve() / path.name):
            store_paths = [store_path]
            if not is_read_only:
                store_paths += [parent for parent in target.parents if (parent / DATABASE_FILE_NAME).exists()]
            if any(_is_protected(target, root, "overwrite" in keywords) for root in store_paths):
                raise SimstoreError(
                    f"Invalid path {text!r}: the statement could overwrite a store's own files. "
                    "Use a path outside the store."
                )


def _is_protected(target: Path, store_path: Path, overwrites: bool) -> bool:
    """`overwrites` means that a directory is emptied first. Some file systems ignore case, so this does."""
    target, store_path = _fold_case(target), store_path.resolve()
    if target == _fold_case(store_path):
        return True
    entries = [_fold_case((store_path / name).resolve()) for name in _STORE_ENTRY_NAMES]
    return any(
        target.is_relative_to(entry) or (overwrites and entry.is_relative_to(target)) for entry in entries
    )


def _fold_case(path: Path) -> Path:
    return Path(str(path).casefold())


def _iter_path_expressions(tokens: list[Token]) -> Iterator[list[Token]]:
    """Yield the tokens of each path that the statement writes to."""
    for start, token in enumerate(tokens):
        # A `with` clause can contain or precede a copy statement.
        if token.keyword == "copy" and (start == 0 or tokens[start - 1].text in ("(", ")")):
            copy_tokens = [item._replace(depth=item.depth - token.depth) for item in tokens[start:]]
            index = find_keyword(copy_tokens, "to", "from")
            if index < len(copy_tokens) and copy_tokens[index].keyword == "to":
                yield _take_expression(copy_tokens[index + 1 :])
    match [token.keyword for token in tokens[:1]]:
        case ["export"]:
            yield [token for token in tokens if token.is_string][:1]
        case ["attach"]:
            modifiers = ("attach", "or", "replace", "if", "not", "exists", "database")
            start = next(index for index, token in enumerate(tokens) if token.keyword not in modifiers)
            yield _take_expression(tokens[start:])
        case _ if any(_OUTPUT_SETTING_PATTERN.fullmatch(token.keyword) for token in tokens[1:4]):
            if tokens[0].keyword != "select" or tokens[1].keyword.startswith("enable_"):
                yield from ([token] for token in tokens if token.is_string)


def _take_expression(tokens: list[Token]) -> list[Token]:
    """Return the first operand of `tokens`: a group in parentheses, a literal or a dotted name."""
    if tokens[0].text == "(":
        return tokens[: find_keyword(tokens, ")") + 1]
    end = 1
    while end + 1 < len(tokens) and tokens[end].text in (".", "||"):
        end += 2
    return tokens[:end]


def _number_placeholders(tokens: list[Token]) -> list[Token]:
    """Make each placeholder one token, `$N`, so that part of a statement can be bound on its own."""
    numbered_tokens: list[Token] = []
    placeholder_count = 0
    for token in tokens:
        if token.text == "?":
            placeholder_count += 1
            numbered_tokens.append(token._replace(text=f"${placeholder_count}"))
        elif numbered_tokens and numbered_tokens[-1].text == "$":
            numbered_tokens[-1] = token._replace(text=f"${token.text}")
        else:
            numbered_tokens.append(token)
    return numbered_tokens


def _evaluate_path(connection: Connection, expression: list[Token], values: Sequence[object]) -> str:
    if not expression[0].is_string and expression[0].text[0] not in "($":
        return "".join(token.text.strip('"') for token in expression)  # DuckDB accepts a name as a path.
    sql_parts, bound_values = [], []
    for token in expression:
        if (match := re.fullmatch(r"\$(\d+)", token.text)) and 0 < int(match[1]) <= len(values):
            bound_values.append(values[int(match[1]) - 1])
            sql_parts.append("?")
        else:
            sql_parts.append(token.text)
    sql = " ".join(sql_parts)
    try:
        return str(connection.execute(f"select {sql}", bound_values).fetchall()[0][0])
    except duckdb.Error as error:
        raise SimstoreError(f"Invalid path {sql}: {error}\nWrite it as a string literal.") from None
