"""Synonym mining from the text of a corpus. The entry point is `command.mine_synonyms`."""

from typing import Literal

SynonymKind = Literal["variant", "abbreviation", "alias", "dictionary"]
SynonymFormat = Literal["solr", "elasticsearch", "querqy", "variants"]
