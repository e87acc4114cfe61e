"""The declaration of a link measure, and the build of its model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from simstore.errors import format_parameter
from simstore.formula.expression import Expr, make_variable, maximum
from simstore.measures.base import BuildContext, BuildResult, Settings
from simstore.measures.parameters import Parameter
from simstore.measures.taxonomy.links.family import LinkFamily, create_link_scorer
from simstore.measures.taxonomy.measure import ThesaurusMeasure
from simstore.measures.taxonomy.source import ThesaurusSource
from simstore.measures.taxonomy.tables import build_node_table
from simstore.sources.thesaurus.relations import normalize_relation
from simstore.storage.neighbor_selection import FREQUENCY_TIES

LINK_TYPE = Parameter(
    "type", "antonym", "The link type to follow.", lambda name: normalize_relation(str(name))
)


class Overlap(NamedTuple):
    """The inputs of a link measure. A word's *adjacent* nodes are one link away from any of its nodes."""

    shared_sense_count: Expr  # Nodes that contain both words.
    linked_sense_count: Expr  # Nodes of the target word that are adjacent to the query word.
    dice: Expr  # The Dice coefficient of the two words' sets of adjacent nodes.


@dataclass(frozen=True, kw_only=True)
class LinkMeasure(ThesaurusMeasure):
    """Scores two words by `score(overlap, settings)`, which must be 0 if every field of `overlap` is 0.

    If `parameters` has `LINK_TYPE`, the measure follows links of that type in both directions. Otherwise it
    follows the links from a node to its parents.
    """

    parameters: Sequence[Parameter]
    score: Callable[[Overlap, Settings], Expr]

    family = LinkFamily()

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return self.parameters

    def build_model(self, context: BuildContext, settings: Settings) -> BuildResult:
        thesaurus, notes = ThesaurusSource(context), []
        if LINK_TYPE in self.parameters:
            # The default type may be absent: most thesauri lack it, and solving all measures must succeed.
            thesaurus.check_relations({settings["type"]} - {LINK_TYPE.default})
            links = thesaurus.build_links({settings["type"]: 1.0}, default_length=math.inf)
            if not len(links):
                notes.append(
                    "The thesaurus has no antonyms, so every score is 0. "
                    f"Choose another link type with {format_parameter('type', 'TYPE')}."
                )
        else:
            links = thesaurus.load_parent_links()
        tables = {
            "_senses": thesaurus.load_senses(),
            "_model_nodes": build_node_table(thesaurus.load_nodes()),
            "_model_links": links,
        }
        # `LinkScorer` defines these variables, whose names are part of the stored formula.
        same, joined, shared, linked = map(make_variable, ("same", "joined", "shared", "linked"))
        formula = self.score(Overlap(same, joined, 2 * shared / maximum(linked, 1)), settings)
        return BuildResult(
            scorer=create_link_scorer(thesaurus.load_words(), tables, formula),
            build_tables=lambda: tables,
            symmetric=True,
            details={"formula": formula.to_json()} | FREQUENCY_TIES,
            notes=notes,
        )
