"""The sources and parts of each language's blends. After a change here, run `refit`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from simstore.apps.setup import SetupLanguage
from simstore.sources.encoder import DEFAULT_ENCODER

type BlendName = Literal["similar", "related"]

NAME_PREFIX = "setup_"  # Of every source and part that `setup` creates.
GRAPH_SOURCE, ENCODER_SOURCE = f"{NAME_PREFIX}thesaurus", f"{NAME_PREFIX}encoder"
NON_COMMERCIAL_SOURCE = "wlsp"
BLEND_NAMES = ("similar", "related")
BLEND_TOP = 40
_CANDIDATE_TOP = 40


@dataclass(frozen=True)
class Recipe:
    """One language with one choice of the optional inputs."""

    language: SetupLanguage
    encoder: str | None
    non_commercial: bool = False
    corpus: str | None = None
    corpus_min_count: float = 0

    @property
    def dictionary(self) -> str:
        return "wnja" if self.language == "japanese" else "oewn"

    @property
    def thesauri(self) -> list[str]:
        """The wordnet is first."""
        if self.language == "english":
            return ["oewn_thesaurus"]
        return ["wnja_thesaurus", "sudachi", *[NON_COMMERCIAL_SOURCE] * self.non_commercial]

    def get_variant_name(self, blend_name: str) -> str:
        """Return the key of the blend's weights in the language's preset file, such as `similar+encoder`."""
        options = {"encoder": self.encoder, NON_COMMERCIAL_SOURCE: self.non_commercial, "corpus": self.corpus}
        return "+".join([blend_name, *(name for name, value in options.items() if value)])


@dataclass(frozen=True)
class PartSpec:
    role: str
    source: str
    measure: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    top: int = 0  # The parts that store neighbours supply most of a blend's candidates.
    only_in: BlendName | None = None
    # Whether the part's input differs from the one that the weights were fitted with.
    is_recalibrated: bool = False

    @property
    def name(self) -> str:
        return NAME_PREFIX + self.role


def list_parts(recipe: Recipe) -> list[PartSpec]:
    """Return the parts of both blends."""
    is_japanese, wordnet = recipe.language == "japanese", recipe.thesauri[0]
    walk = {
        "keep": 150,
        "epsilon": 2e-4,
        "kanji": is_japanese,
        "senses": "equal" if is_japanese else "weighted",
    }
    # SimLex-999 rates common words lower, so a fit to it would rank rare words first.
    familiarity_scope: BlendName | None = None if is_japanese else "related"
    parts = [
        PartSpec("walk", GRAPH_SOURCE, "walk", walk, _CANDIDATE_TOP),
        PartSpec(
            "familiarity",
            recipe.dictionary,
            "familiarity",
            {"vocabulary": GRAPH_SOURCE},
            only_in=familiarity_scope,
        ),
    ]
    if is_japanese:
        parts += [
            PartSpec("synsets", wordnet, "edr", only_in="similar"),
            PartSpec("synonyms", "sudachi", "edr"),
        ]
    else:
        parts += [
            PartSpec("path", wordnet, "path", only_in="similar"),
            PartSpec("antonyms", GRAPH_SOURCE, "link", {"type": "antonym"}, only_in="similar"),
            PartSpec("near_synonyms", wordnet, "link", {"type": "similar"}, only_in="similar"),
        ]
    if recipe.encoder is None:
        parts.append(
            PartSpec("definitions", recipe.dictionary, "cosine", {"weight": "tfidf"}, _CANDIDATE_TOP)
        )
    else:
        retrofit = {"encoder": ENCODER_SOURCE, "definitions": recipe.dictionary}
        # English `similar` needs deeper lists to reach its recall, and stored ones save a second search.
        top = _CANDIDATE_TOP if is_japanese else 100
        is_custom = recipe.encoder != DEFAULT_ENCODER
        parts.append(PartSpec("retrofit", GRAPH_SOURCE, "retrofit", retrofit, top, is_recalibrated=is_custom))
        if is_japanese:
            parts.append(PartSpec("embeddings", ENCODER_SOURCE, "cosine", is_recalibrated=is_custom))
    if recipe.non_commercial:
        parts.append(PartSpec("categories", NON_COMMERCIAL_SOURCE, "leaf"))
    if recipe.corpus is not None:
        corpus = {"dim": 100, "min_count": recipe.corpus_min_count}
        parts.append(PartSpec("corpus", recipe.corpus, "cosine", corpus, is_recalibrated=True))
    return parts


ALL_PART_NAMES = frozenset(
    part.name
    for language in get_args(SetupLanguage)
    for encoder in (None, "encoder")
    for part in list_parts(Recipe(language, encoder, True, "corpus"))
)
