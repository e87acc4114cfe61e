"""The indirect measures: two words are similar if their contexts are. A distance is negated."""

from simstore.formula.expression import Expr, Operand, acos, ln, minimum, sqrt, to_expr, where
from simstore.measures.parameters import Parameter, make_float_parser
from simstore.measures.vector.measure import COSINE, VectorMeasure
from simstore.measures.vector.symbols import Word

# The prefilter's `ln` has an absolute error of at most 1e-4, and the terms below multiply it by weights that
# sum to at most 2. The remaining 0.5e-4 covers float32 rounding.
_FLOAT32_LN_ERROR = 2.5e-4


def _subtract_clamped(a: Operand, b: Operand) -> Expr:
    """Return `a - b`, or 0 if it is negative or only rounding error. Equal vectors then score exactly 0."""
    return to_expr(where(a - b > 1e-13 * a, a - b, 0))


def _sum_squares(word: Word) -> Expr:
    return word.sum(lambda weight, context: weight * weight)


def _finish_csm(shared: Expr, x: Word, y: Word) -> Expr:
    # In the formula, a + c and b + d count the contexts that y has and lacks, and the numerator is ad - bc.
    radicand = y.size * (y.contexts - y.size)
    return to_expr(where(radicand > 0, (shared * x.contexts - x.size * y.size) / sqrt(radicand), 0))


def _finish_kl(shared: Expr, x: Word, y: Word, background: float) -> Expr:
    disjoint_divergence = x.sum(lambda p, context: p * ln(p / (background * context.share)))
    return -_subtract_clamped(disjoint_divergence, shared)


MEASURES = [
    COSINE,
    VectorMeasure(
        name="dice",
        formula="2 |X ∩ Y| / (|X| + |Y|), for the words' sets of contexts",
        citation="Dice (1945), Ecology 26(3)",
        weight="binary",
        term=lambda x, y, context: 1,
        finish=lambda shared, x, y: 2 * shared / (x.size + y.size),
    ),
    VectorMeasure(
        name="jaccard",
        formula="|X ∩ Y| / |X ∪ Y|",
        citation="Jaccard (1912), New Phytologist 11(2)",
        weight="binary",
        term=lambda x, y, context: 1,
        finish=lambda shared, x, y: shared / (x.size + y.size - shared),
    ),
    VectorMeasure(
        name="overlap",
        formula="|X ∩ Y| / min(|X|, |Y|)",
        citation="Simpson (1943), American Journal of Science 241(1)",
        weight="binary",
        term=lambda x, y, context: 1,
        finish=lambda shared, x, y: shared / minimum(x.size, y.size),
    ),
    VectorMeasure(
        name="weighted_jaccard",
        formula="Σ min(x, y) / Σ max(x, y)",
        citation="Grefenstette (1994), Explorations in Automatic Thesaurus Discovery",
        term=lambda x, y, context: minimum(x, y),
        finish=lambda shared, x, y: shared / (x.total + y.total - shared),
    ),
    VectorMeasure(
        name="csm",
        formula="(ad − bc) / √((a + c)(b + d)), by the contexts of both, x alone, y alone and neither",
        citation="Sawaki and Hagita (1996), the complementary similarity measure (補完類似度)",
        weight="binary",
        term=lambda x, y, context: 1,
        finish=_finish_csm,
    ),
    VectorMeasure(
        name="lin",
        formula="Σ (x + y) over shared contexts / (Σ x + Σ y)",
        citation="Lin (1998), Automatic Retrieval and Clustering of Similar Words",
        term=lambda x, y, context: x + y,
        finish=lambda shared, x, y: shared / (x.total + y.total),
    ),
    VectorMeasure(
        name="hindle",
        formula="Σ min(x, y)",
        citation="Hindle (1990), Noun Classification from Predicate-Argument Structures",
        term=lambda x, y, context: minimum(x, y),
        finish=lambda shared, x, y: shared,
    ),
    VectorMeasure(
        name="l1",
        formula="−Σ |p − q|, where p and q are x and y scaled to sum to 1",
        citation="Lee (1999), Measures of Distributional Similarity",
        weight="probability",
        scaled=True,
        term=lambda p, q, context: minimum(p, q),
        finish=lambda shared, x, y: -2 * _subtract_clamped(1, shared),
    ),
    VectorMeasure(
        name="l2",
        formula="−√Σ (p − q)²",
        citation="Lee (1999), Measures of Distributional Similarity",
        weight="probability",
        scaled=True,
        term=lambda p, q, context: p * q,
        finish=lambda shared, x, y: -sqrt(_subtract_clamped(_sum_squares(x) + _sum_squares(y), 2 * shared)),
    ),
    VectorMeasure(
        name="jensen_shannon",
        formula="−(D(p ‖ m) + D(q ‖ m)) / 2, with m = (p + q) / 2",
        citation="Lin (1991), Divergence Measures Based on the Shannon Entropy",
        weight="probability",
        scaled=True,
        error=_FLOAT32_LN_ERROR,
        term=lambda p, q, context: (p + q) * ln(p + q) - (p * ln(p) + q * ln(q)),
        finish=lambda shared, x, y: -_subtract_clamped(ln(2), shared / 2),
    ),
    VectorMeasure(
        name="skew",
        formula="−D(q ‖ αp + (1 − α)q)",
        citation="Lee (1999), Measures of Distributional Similarity",
        weight="probability",
        scaled=True,
        options=[
            Parameter(
                "alpha",
                0.99,
                "The query word's weight in the mixture.",
                make_float_parser(0, 1, exclusive=True),
            )
        ],
        error=_FLOAT32_LN_ERROR,
        term=lambda p, q, context, alpha: q * ln(alpha / (1 - alpha) * p + q) - q * ln(q),
        finish=lambda shared, x, y, alpha: -_subtract_clamped(-ln(1 - alpha), shared),
    ),
    VectorMeasure(
        name="kl",
        formula="−D(p ‖ (1 − λ)q + λu), where u is the distribution of all contexts",
        citation="Kullback and Leibler (1951), On Information and Sufficiency",
        weight="probability",
        scaled=True,
        options=[
            Parameter(
                "background",
                0.01,
                "λ, which keeps the divergence finite.",
                make_float_parser(0, 1, exclusive=True),
            )
        ],
        error=_FLOAT32_LN_ERROR,
        term=lambda p, q, context, background: p * ln(1 + (1 - background) / background * q / context.share),
        finish=_finish_kl,
    ),
    VectorMeasure(
        name="fisher_rao",
        formula="−2 arccos Σ √(pq)",
        citation="Rao (1945), Bulletin of the Calcutta Mathematical Society 37",
        weight="probability",
        scaled=True,
        term=lambda p, q, context: sqrt(p) * sqrt(q),
        finish=lambda shared, x, y: -2 * acos(1 - _subtract_clamped(1, shared)),
    ),
    VectorMeasure(
        name="confusion",
        formula="Σ P(k | x) P(y | k), over contexts k",
        citation="Essen and Steinbiss (1992), Cooccurrence Smoothing for Stochastic Language Modeling",
        weight="count",
        term=lambda x, y, context: x * (y / context.total),
        finish=lambda shared, x, y: shared / x.total,
    ),
]
