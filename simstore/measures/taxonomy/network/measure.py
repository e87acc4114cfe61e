"""The declaration of the shortest-path measure, and the build of its model."""

from collections.abc import Sequence
from dataclasses import dataclass

from simstore.measures.base import BuildContext, BuildResult, Settings
from simstore.measures.parameters import Parameter, make_float_parser
from simstore.measures.taxonomy.measure import SENSES, ThesaurusMeasure
from simstore.measures.taxonomy.network.family import NetworkFamily, create_network_scorer
from simstore.measures.taxonomy.source import ThesaurusSource
from simstore.measures.taxonomy.tables import Links, build_node_table
from simstore.sources.thesaurus.relations import normalize_relation
from simstore.storage.neighbor_selection import FREQUENCY_TIES

_LENGTHS = Parameter(
    "length.*",
    None,
    "The length of a link type, such as length.antonym=5. Other types have length 1.",
    make_float_parser(0.001, 1000),
)


@dataclass(frozen=True, kw_only=True)
class NetworkMeasure(ThesaurusMeasure):
    """Scores two nodes by the negated length of the shortest path, following links in both directions."""

    family = NetworkFamily()

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return [SENSES, _LENGTHS]

    def build_model(self, context: BuildContext, settings: Settings) -> BuildResult:
        from scipy.sparse.csgraph import connected_components

        thesaurus = ThesaurusSource(context)
        lengths = {normalize_relation(name): length for name, length in settings[_LENGTHS.name].items()}
        thesaurus.check_relations(lengths)
        nodes, links = thesaurus.load_nodes(), thesaurus.build_links(lengths, default_length=1.0)
        _, components = connected_components(Links.from_table(links).to_csr(len(nodes)), directed=False)
        tables = {
            "_senses": thesaurus.load_senses(settings["senses"]),
            "_model_nodes": build_node_table(nodes, components),
            "_model_links": links,
        }
        scorer = create_network_scorer(thesaurus.load_words(), tables, settings["senses"])
        return BuildResult(scorer=scorer, build_tables=lambda: tables, symmetric=True, details=FREQUENCY_TIES)
