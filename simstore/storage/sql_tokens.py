"""Splits a SQL statement into tokens, with DuckDB's tokenizer."""

from itertools import pairwise
from typing import NamedTuple

import duckdb


class Token(NamedTuple):
    text: str
    is_string: bool  # Whether it is a string literal.
    depth: int  # The number of enclosing parentheses. A parenthesis is outside its own pair.

    @property
    def keyword(self) -> str:
        return self.text.lower()


def tokenize_statement(statement: str) -> list[Token]:
    """Return the tokens of the statement that runs: without comments, `;`, `explain` or `prepare NAME as`."""
    encoded = statement.encode()  # DuckDB reports byte offsets.
    tokens, depth = [], 0
    for (start, token_type), (end, _) in pairwise([*duckdb.tokenize(statement), (len(encoded), None)]):
        text = encoded[start:end].decode().strip()
        if token_type == duckdb.token_type.comment or text in ("", ";"):
            continue
        depth -= text == ")"
        tokens.append(Token(text, token_type == duckdb.token_type.string_const, depth))
        depth += text == "("
    while tokens and tokens[0].keyword in ("explain", "analyze", "analyse", "prepare", "("):
        prefix_end = {"prepare": "as", "(": ")"}.get(tokens[0].keyword, tokens[0].keyword)
        tokens = tokens[find_keyword(tokens, prefix_end) + 1 :]
    return tokens


def find_keyword(tokens: list[Token], *keywords: str) -> int:
    """Return the index of the first of `keywords` outside parentheses, or `len(tokens)` if there is none."""
    indexes = (index for index, token in enumerate(tokens) if not token.depth and token.keyword in keywords)
    return next(indexes, len(tokens))
