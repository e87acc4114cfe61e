"""The declaration of the random-walk measure, and the build of its graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simstore.measures.base import BuildContext, BuildResult, Settings
from simstore.measures.parameters import (
    Parameter,
    make_choice_parser,
    make_float_parser,
    make_integer_parser,
    parse_boolean,
)
from simstore.measures.taxonomy.measure import ThesaurusMeasure
from simstore.measures.taxonomy.walk.scorer import WalkScorer
from simstore.measures.vector.family import VECTORS

_PARAMETERS = (
    Parameter("a", 0.85, "The probability that a walk takes another step.", make_float_parser(0.01, 0.99)),
    Parameter("keep", 500, "The number of largest entries to keep in each vector.", make_integer_parser(1)),
    Parameter(
        "epsilon",
        1e-4,
        "The residual probability per link that may stay unpropagated; smaller is more precise and slower.",
        make_float_parser(1e-12, 0.1),
    ),
    Parameter(
        "kanji", False, "Add a node for each kanji, linked to the words that contain it.", parse_boolean
    ),
    Parameter(
        "senses",
        "equal",
        "equal, or weighted to favour a word's early and frequent senses.",
        make_choice_parser("equal", "weighted"),
    ),
)


@dataclass(frozen=True, kw_only=True)
class WalkMeasure(ThesaurusMeasure):
    """Walks over an undirected graph whose vertices are the words, the nodes and optionally the kanji."""

    family = VECTORS

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return _PARAMETERS

    def build_model(self, context: BuildContext, settings: Settings) -> BuildResult:
        from simstore.measures.taxonomy.walk.graph import build_graph
        from simstore.measures.taxonomy.walk.pagerank import PersonalizedPageRank

        words, vertex_names, graph = build_graph(
            context, has_kanji=settings["kanji"], weights_senses=settings["senses"] == "weighted"
        )
        pagerank = PersonalizedPageRank(graph, settings["a"], settings["epsilon"], settings["keep"])
        scorer = WalkScorer(words, vertex_names, pagerank)
        return BuildResult(
            scorer=scorer,
            build_tables=lambda: scorer.get_full_model(context.workers).build_tables(),
            symmetric=True,
            # The details are those of any cosine model, so one word is enough to obtain them.
            details=scorer.build_partial_model(np.arange(1), context.workers).details,
        )
