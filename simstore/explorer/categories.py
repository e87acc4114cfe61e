"""Category names for the explanations of thesaurus models, which identify an unlabelled node by its code."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from simstore.explorer import queries
from simstore.explorer.database import ExplorerDatabase
from simstore.sources.thesaurus.readers.hierarchies import ROOT_KEY

type Row = dict[str, Any]

_SEPARATOR = " > "
_NODE_KEY_PATTERN = re.compile(r"\(([^\s()]+)\)|([^\s()]+)")  # A token, with or without parentheses.


@dataclass(frozen=True)
class SensePair:
    """The position of one sense of each word in the hierarchy."""

    score: float
    common_path: str  # From the root to the closest shared category. Empty if only the root is shared.
    branches: tuple[str, ...]  # For each word, the labelled categories below `common_path`.


def build_sense_pairs(
    database: ExplorerDatabase, source: str, a: str, b: str, rows: list[Row]
) -> list[SensePair]:
    """Convert the `score, common, path1, path2` rows of a tree model's explanation.

    Pairs that share no category are omitted. If no pair shares one, the first is returned.
    """
    ancestors = database.run_query(queries.ANCESTORS, source=source, a=a, b=b).rows
    codes = {ROOT_KEY, *(row["node"] for row in ancestors if row["label"] is None)}
    # If labels repeat, the last row is the deepest shared node.
    path_by_name = {row["label"] or row["node"]: row["path"] for row in ancestors}
    sense_pairs = []
    for row in rows:
        common = None if row["common"] == ROOT_KEY else row["common"]
        branches = []
        for path in (row["path1"], row["path2"]):
            labels = [label for label, _ in groupby(path.split(_SEPARATOR)) if label not in codes]
            branch = _SEPARATOR.join(label for label in labels if label != common)
            branches.append(branch or ("" if common else path.removeprefix(ROOT_KEY + _SEPARATOR)))
        common_path = (path_by_name.get(common) or common) if common else ""
        sense_pairs.append(SensePair(row["score"], common_path, tuple(branches)))
    return [*dict.fromkeys([pair for pair in sense_pairs if pair.common_path] or sense_pairs[:1])]


def label_node_codes(database: ExplorerDatabase, source: str, rows: list[Row]) -> list[Row]:
    """Return `rows` with the nearest label before each unlabelled node's code: 天災 (1.5140-04-01)."""
    texts = [value for row in rows for value in row.values() if isinstance(value, str)]
    keys = sorted({match[1] or match[2] for text in texts for match in _NODE_KEY_PATTERN.finditer(text)})
    nodes = database.run_query(queries.UNLABELED_NODES, source=source, nodes=keys).rows
    names = {row["node"]: f"{row['category']} ({row['node']})" for row in nodes if row["category"]}
    names[ROOT_KEY] = "(root)"

    def label_cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        return _NODE_KEY_PATTERN.sub(lambda match: names.get(match[1] or match[2], match[0]), value)

    return [{column: label_cell(value) for column, value in row.items()} for row in rows]
