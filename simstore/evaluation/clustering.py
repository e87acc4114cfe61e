"""The agreement of a clustering with labels: purity and the adjusted Rand index."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from math import comb

from simstore.evaluation.results import Result


def score_clustering(
    model: str, gold: str, labels: Mapping[str, str], clusters: Mapping[str, Hashable], model_id: int | None
) -> list[Result]:
    """Return the metrics on the keys of `labels` that are in `clusters`. Other keys lower the coverage."""
    counts = Counter((clusters[key], label) for key, label in labels.items() if key in clusters)
    template = Result(
        model=model,
        gold=gold,
        covered=counts.total(),
        total=len(labels),
        evaluation="clustering",
        seed=0,
        model_id=model_id,
    )
    metrics = {"adjusted_rand": compute_adjusted_rand, "purity": compute_purity}
    if counts.total() < 2:
        return [
            template.derive_undefined(name, "fewer than two labelled items are clustered") for name in metrics
        ]
    return [template.derive_metric(name, compute_metric(counts)) for name, compute_metric in metrics.items()]


def compute_purity(counts: Mapping[tuple[Hashable, str], int]) -> float:
    """Return the share of items with their cluster's commonest label. `counts` is by (cluster, label)."""
    max_counts: Counter[Hashable] = Counter()
    for (cluster, _), count in counts.items():
        max_counts[cluster] = max(max_counts[cluster], count)
    return max_counts.total() / sum(counts.values())


def compute_adjusted_rand(counts: Mapping[tuple[Hashable, str], int]) -> float:
    """Return Hubert and Arabie's index: 1 for identical partitions, and 0 in expectation for random ones."""
    cluster_sizes: Counter[Hashable] = Counter()
    label_sizes: Counter[str] = Counter()
    for (cluster, label), count in counts.items():
        cluster_sizes[cluster] += count
        label_sizes[label] += count
    shared_pairs, all_pairs = _count_pairs(counts.values()), comb(cluster_sizes.total(), 2)
    cluster_pairs, label_pairs = _count_pairs(cluster_sizes.values()), _count_pairs(label_sizes.values())
    # Both terms are multiplied by 2 * `all_pairs`, so that they are exact integers.
    denominator = all_pairs * (cluster_pairs + label_pairs) - 2 * cluster_pairs * label_pairs
    return 2 * (all_pairs * shared_pairs - cluster_pairs * label_pairs) / denominator if denominator else 1.0


def _count_pairs(sizes: Iterable[int]) -> int:
    return sum(comb(size, 2) for size in sizes)
