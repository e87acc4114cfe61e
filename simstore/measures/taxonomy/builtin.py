"""The built-in measures on a thesaurus. Each `score` builds one expression for both NumPy and SQL."""

import math

from simstore.formula.expression import exp, ln, minimum, where
from simstore.measures.base import Measure
from simstore.measures.parameters import Parameter, make_float_parser
from simstore.measures.taxonomy.links.measure import LINK_TYPE, LinkMeasure
from simstore.measures.taxonomy.network.measure import NetworkMeasure
from simstore.measures.taxonomy.tree.measure import TreeMeasure
from simstore.measures.taxonomy.walk.measure import WalkMeasure

MEASURES: list[Measure] = [
    TreeMeasure(
        name="wu_palmer",
        formula="2 depth(common) / (depth(x) + depth(y))",
        citation="Wu and Palmer (1994)",
        basis="depth",
        score=lambda depth, link_count, _: 2 * depth / (2 * depth + link_count),
    ),
    TreeMeasure(
        name="leaf",
        formula="1 − height(common) / height(tree)",
        citation="Kawabe, Kashioka, Tanaka and Matsumoto",
        basis="height",
        score=lambda height, _, max_height: 1 - height / max_height,
    ),
    TreeMeasure(
        name="path",
        formula="1 / (1 + links between x and y through a common ancestor)",
        citation="Rada, Mili, Bicknell and Blettner (1989)",
        basis="depth",
        score=lambda _, link_count, __: 1 / (1 + link_count),
    ),
    TreeMeasure(
        name="leacock_chodorow",
        formula="−ln((1 + links) / (2 · greatest depth))",
        citation="Leacock and Chodorow (1998)",
        basis="depth",
        score=lambda _, link_count, max_depth: ln(2 * max_depth / (1 + link_count)),
    ),
    TreeMeasure(
        name="resnik",
        formula="IC(common)",
        citation="Resnik (1995)",
        basis="information",
        score=lambda ancestor_ic, _, __: ancestor_ic,
    ),
    TreeMeasure(
        name="lin_ic",
        formula="2 IC(common) / (IC(x) + IC(y))",
        citation="Lin (1998)",
        basis="information",
        score=lambda ancestor_ic, ic_sum, _: where(ic_sum > 0, 2 * ancestor_ic / ic_sum, 1.0),
    ),
    TreeMeasure(
        name="jiang_conrath",
        formula="−(IC(x) + IC(y) − 2 IC(common))",
        citation="Jiang and Conrath (1997)",
        floor=-math.inf,
        basis="information",
        score=lambda ancestor_ic, ic_sum, _: 2 * ancestor_ic - ic_sum,
    ),
    NetworkMeasure(
        name="network",
        formula="−(the length of the shortest path over links of every type)",
        citation="Rada, Mili, Bicknell and Blettner (1989)",
        floor=-math.inf,
    ),
    LinkMeasure(
        name="link",
        formula="1 if a link of the type joins a node of x and a node of y, else 0",
        parameters=[LINK_TYPE],
        score=lambda overlap, _: minimum(overlap.linked_sense_count, 1.0),
    ),
    WalkMeasure(
        name="walk",
        formula="cosine of personalised PageRank vectors, PPMI-weighted against degree",
        citation="Hughes and Ramage (2007)",
    ),
    LinkMeasure(
        name="edr",
        formula="1 − exp(−(w_alpha · nodes that hold both + w_beta · Dice overlap of their nodes' parents))",
        citation="Kawabe, Kashioka, Tanaka and Matsumoto",
        parameters=[
            Parameter(
                "w_alpha", 1.0, "The weight of each node that contains both words.", make_float_parser(0, 100)
            ),
            Parameter(
                "w_beta",
                0.5,
                "The weight of the Dice overlap of the parents of the two words' nodes.",
                make_float_parser(0, 100),
            ),
        ],
        score=lambda overlap, settings: (
            1 - exp(-(settings["w_alpha"] * overlap.shared_sense_count + settings["w_beta"] * overlap.dice))
        ),
    ),
]
