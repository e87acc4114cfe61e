"""The built-in stop lists."""

import re
from functools import cache
from importlib import resources


@cache
def load_stopwords(language: str) -> frozenset[str]:
    """Return the base forms in the list of `language`: "japanese" or "english"."""
    resource = resources.files("simstore.text") / "stopwords" / f"{language}.txt"
    return frozenset(re.sub("#.*", "", resource.read_text(encoding="utf-8")).split())
