"""Lucene's query syntax, which Solr accepts directly, and Elasticsearch and OpenSearch as `query_string`."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal


def format_boosted_query(
    groups: Iterable[Iterable[tuple[str, float]]], operator: Literal["AND", "OR"], field: str | None
) -> str:
    """Join `groups` with `operator`. A group is a disjunction of (word, boost), searched in `field`.

    Each word is quoted, so that a compound is searched as a phrase.
    """
    prefix = re.sub(r"[^\w.]|^(?=(AND|OR|NOT)$)(.)", r"\\\g<0>", field) + ":" if field else ""
    clauses = (" OR ".join(_format_term(word, boost) for word, boost in group) for group in groups)
    return f" {operator} ".join(f"{prefix}({clause})" for clause in clauses)


def _format_term(word: str, boost: float) -> str:
    phrase = '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'
    # Lucene does not accept scientific notation in a boost.
    return phrase if boost == 1 else f"{phrase}^{Decimal(f'{boost:.3g}'):f}"
