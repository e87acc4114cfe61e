"""Plain-language descriptions of source kinds and measures, for readers who are new to them."""

from simstore.explorer.arguments import get_database
from simstore.measures import registry
from simstore.storage.records import Model

_KIND_PHRASES = {
    "dictionary": "the definitions in the dictionary",
    "corpus": "usage in the corpus",
    "thesaurus": "the thesaurus",
    "vectors": "the word vectors",
    "gold": "the words of the gold set",
}
# Each phrase completes "The score is …". A measure without one, such as a plug-in, shows its formula.
_MEASURE_PHRASES = {
    "recall": "the probability that one word recalls the other, through recursively expanded contexts",
    "kasahara": "the cosine of the words' definitions, extended with the definitions that they link to",
    "cosine": "the cosine of the angle between the words' vectors",
    "dice": "the number of shared contexts, relative to the words' mean number of contexts",
    "jaccard": "the share of the words' contexts that both have",
    "overlap": "the number of shared contexts, relative to the word that has fewer",
    "weighted_jaccard": "the share of the words' context weights that both have",
    "csm": "how far one word's contexts include the other's",
    "lin": "the share of the words' context weights that is in shared contexts",
    "hindle": "the total weight that the words share in their contexts",
    "l1": "the negated Manhattan distance between the words' context distributions",
    "l2": "the negated Euclidean distance between the words' context distributions",
    "jensen_shannon": "the negated Jensen–Shannon divergence between the words' context distributions",
    "skew": "the negated skew divergence between the words' context distributions",
    "kl": "the negated Kullback–Leibler divergence between the words' context distributions",
    "fisher_rao": "the negated geodesic distance between the words' context distributions",
    "confusion": "the probability that one word can replace the other in its contexts",
    "kendall": "how far the words rank their contexts in the same order",
    "pmi": "how much more often the words occur together than by chance",
    "log_dice": "how often the words occur together, relative to their frequencies",
    "chi2": "the chi-squared evidence that the words occur together more often than by chance",
    "log_likelihood": "the likelihood-ratio evidence that the words occur together more often than by chance",
    "wu_palmer": "the depth of the words' closest shared category, relative to their own depths",
    "leaf": "how near the words' closest shared category is to the bottom of the hierarchy",
    "path": "the inverse length of the path between the words in the hierarchy",
    "leacock_chodorow": "how short the path between the words is, relative to the hierarchy's depth",
    "resnik": "how specific the words' closest shared category is",
    "lin_ic": "how specific the words' closest shared category is, relative to their own categories",
    "jiang_conrath": "the negated loss of information from the words to their closest shared category",
    "network": "the negated length of the shortest path between the words, over links of any type",
    "link": "1 if a link of the selected type joins the words, and otherwise 0",
    "walk": "the overlap of random walks that start from the two words",
    "edr": "the overlap of the words' categories and of their parent categories",
    "edit": "how few character edits turn one spelling into the other",
    "lcs": "the share of characters that the two spellings have in the same order",
    "blend": "a weighted combination of their rescaled scores",
}


def describe_model(model: Model) -> str:
    """Return two sentences: what the model was built from, and what its score is."""
    if model.source is None:
        origin = f"A blend of {', '.join(registry.get_family(model.family).list_parts(model))}"
    else:
        kind = get_source_kind(model)
        origin = f"From {_KIND_PHRASES.get(kind, 'the source')} “{model.source}”"
    return f"{origin}. The score ({model.measure}) is {_describe_measure(model.measure)}."


def get_source_kind(model: Model) -> str:
    """Return the kind of the model's source, or "" if the store has no such source."""
    sources = get_database().list_sources()
    return next((source.kind for source in sources if source.name == model.source), "")


def _describe_measure(name: str) -> str:
    if phrase := _MEASURE_PHRASES.get(name):
        return phrase
    measure = registry.get_measures().get(name)
    return measure.formula if measure and measure.formula else "defined by a plug-in"
