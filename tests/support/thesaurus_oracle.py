"""The thesaurus measures by brute force: it enumerates every root path and every pair of senses."""

import math
import statistics
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from simstore.sources.thesaurus.graph import Sense, Thesaurus

TREE_MEASURES = ("wu_palmer", "leaf", "path", "leacock_chodorow", "resnik", "lin_ic", "jiang_conrath")


@dataclass(eq=False)
class ThesaurusOracle:
    node_count: int
    parent_links: list  # Acyclic (child, parent) pairs.
    other_links: list  # (node, target, relation, weight) tuples.
    senses: dict  # Word to a list of (node, count).

    def __post_init__(self):
        for name in ("list_root_paths", "compute_height", "compute_distances", "score_nodes"):
            setattr(self, name, cache(getattr(self, name)))

    def to_thesaurus(self):
        thesaurus = Thesaurus()
        for node in range(self.node_count):
            thesaurus.add_node(f"n{node}")
        for node, target, relation, weight in self.list_links():
            thesaurus.add_link(f"n{node}", f"n{target}", relation, weight)
        for word, senses in self.senses.items():
            for node, count in senses:
                thesaurus.add_word(word, f"n{node}", Sense(count=count))
        return thesaurus

    def list_links(self):
        return [(*link, "hypernym", 1.0) for link in self.parent_links] + self.other_links

    def get_parents(self, node):
        return {parent for child, parent in self.parent_links if child == node}

    def list_root_paths(self, node):
        paths = [(*path, node) for parent in self.get_parents(node) for path in self.list_root_paths(parent)]
        return paths or [(node,)]

    def compute_height(self, node):
        children = [child for child, parent in self.parent_links if parent == node]
        return max((1 + self.compute_height(child) for child in children), default=0)

    def compute_information_content(self, node):
        descendant_count = sum(
            any(node in path for path in self.list_root_paths(candidate))
            for candidate in range(self.node_count)
        )
        return -math.log(descendant_count / self.node_count)

    def compute_distances(self, lengths):
        """Return all shortest path lengths by Floyd-Warshall. `lengths` has (relation, length) pairs."""
        distances = np.full((self.node_count, self.node_count), np.inf)
        for x, y, relation, _ in self.list_links():
            distances[x, y] = distances[y, x] = min(distances[x, y], dict(lengths).get(relation, 1))
        np.fill_diagonal(distances, 0)
        for pivot in range(self.node_count):
            distances = np.minimum(distances, distances[:, [pivot]] + distances[[pivot]])
        return distances

    def score_nodes(self, measure, x, y, lengths):
        if measure == "network":
            return -self.compute_distances(lengths)[x, y]
        scores = [-math.inf if measure == "jiang_conrath" else 0.0]
        for x_path, y_path in product(self.list_root_paths(x), self.list_root_paths(y)):
            if depth := sum(x_path[: index + 1] == y_path[: index + 1] for index in range(len(x_path))):
                scores.append(self.score_paths(measure, x_path, y_path, depth))
        return max(scores)

    def score_paths(self, measure, x_path, y_path, depth):
        """Score two root paths whose common prefix has `depth` nodes."""
        ancestor = x_path[depth - 1]
        if measure in ("resnik", "lin_ic", "jiang_conrath"):
            ancestor_ic = self.compute_information_content(ancestor)
            ic_sum = self.compute_information_content(x_path[-1]) + self.compute_information_content(
                y_path[-1]
            )
            return {
                "resnik": ancestor_ic,
                "lin_ic": 2 * ancestor_ic / ic_sum if ic_sum else 1,
                "jiang_conrath": 2 * ancestor_ic - ic_sum,
            }[measure]
        link_count = len(x_path) + len(y_path) - 2 * depth
        max_height = max(map(self.compute_height, range(self.node_count)))
        return {
            "wu_palmer": 2 * depth / (len(x_path) + len(y_path)),
            "leaf": 1 - self.compute_height(ancestor) / (max_height or 1),
            "path": 1 / (1 + link_count),
            "leacock_chodorow": -math.log((1 + link_count) / (2 * (max_height + 1))),
        }[measure]

    def compute_sense_weights(self, word):
        counts = [count or 0 for _, count in self.senses[word]]
        return counts if any(counts) else [1 / rank for rank in range(1, len(counts) + 1)]

    def score_words(self, measure, a, b, settings):
        x_nodes, y_nodes = ([node for node, _ in self.senses[word]] for word in (a, b))
        if measure == "link":
            link_type = settings.get("type", "antonym")
            links = [(x, y) for x, y, relation, _ in self.list_links() if relation == link_type]
            return float(any((x, y) in links or (y, x) in links for x, y in product(x_nodes, y_nodes)))
        if measure == "edr":
            x_parents, y_parents = (
                set().union(*map(self.get_parents, nodes)) for nodes in (x_nodes, y_nodes)
            )
            dice = 2 * len(x_parents & y_parents) / (len(x_parents) + len(y_parents) or 1)
            return 1 - math.exp(-(len(set(x_nodes) & set(y_nodes)) + 0.5 * dice))
        lengths = parse_lengths(settings)
        scores = [self.score_nodes(measure, x, y, lengths) for x, y in product(x_nodes, y_nodes)]
        if (rule := settings.get("senses", "max")) == "weighted":
            weights = [
                x * y for x, y in product(self.compute_sense_weights(a), self.compute_sense_weights(b))
            ]
            return sum(weight * score for weight, score in zip(weights, scores, strict=True) if weight) / sum(
                weights
            )
        return {"max": max, "min": min, "mean": statistics.fmean, "median": statistics.median}[rule](scores)

    def get_sense_key(self, word, node):
        """Return a key that sorts the senses of all words by descending estimated frequency."""
        counts = dict(self.senses[word])
        node_counts = [dict(senses).get(node) for senses in self.senses.values()]
        known_counts = [count for count in node_counts if count is not None]
        return (
            -(counts[node] or 0),
            -sum(filter(None, counts.values())),
            -len(counts) / (list(counts).index(node) + 1),
            -sum(known_counts) if known_counts else 1,
            *(len(word), word, node),
        )

    def get_tie_key(self, measure, a, b, settings):
        """Return a key that sorts the neighbours `b` of `a` that have equal scores."""
        pairs = list(product(dict(self.senses[a]), dict(self.senses[b])))
        word_key = min(self.get_sense_key(b, y) for _, y in pairs)
        if measure == "link":
            links = [link[:2] for link in self.list_links() if link[2] == settings.get("type", "antonym")]
            nodes = [x for x, y in pairs if (x, y) in links or (y, x) in links]
        elif measure == "edr":
            nodes = [x for x, y in pairs if x == y]
            nodes = nodes or [x for x, y in pairs if self.get_parents(x) & self.get_parents(y)]
        elif settings.get("senses", "max") == "max":
            lengths = parse_lengths(settings)
            return min(
                (
                    -round(self.score_nodes(measure, x, y, lengths), 9),
                    *(self.get_sense_key(a, x), self.get_sense_key(b, y)),
                )
                for x, y in pairs
            )
        else:
            return word_key
        return min(self.get_sense_key(a, x) for x in nodes), word_key

    def compute_walk_scores(self, damping=0.85):
        """Return the `walk` score of every pair of words, by a dense solve."""
        words = sorted(self.senses)
        offset = len(words)  # Of the nodes among the vertices.
        graph = np.zeros((offset + self.node_count,) * 2)
        for word_id, word in enumerate(words):
            graph[word_id, [offset + node for node, _ in self.senses[word]]] = 1
        for x, y, relation, weight in self.list_links():
            if relation != "antonym" and x != y:
                graph[offset + x, offset + y] = max(graph[offset + x, offset + y], weight)
        graph = np.maximum(graph, graph.T)
        degrees = np.maximum(graph.sum(axis=1), 1e-300)
        ranks = (1 - damping) * np.linalg.inv(np.eye(len(graph)) - damping * graph / degrees[:, None])[
            :offset
        ]
        vectors = np.log(np.maximum(np.where(degrees > 1e-300, ranks, 0) / (degrees / degrees.sum()), 1))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors @ vectors.T


def parse_lengths(settings):
    return tuple(
        (key.removeprefix("length."), value) for key, value in settings.items() if key.startswith("length.")
    )


def generate_oracle(seed, node_count, word_count):
    """Return a random thesaurus with uneven depth, several parents, roots and senses, and cyclic links."""
    random = np.random.default_rng(seed)

    def sample_nodes(population_size, max_size):
        return random.choice(population_size, min(max_size, population_size), replace=False).tolist()

    parent_links = [
        (child, parent)
        for child in range(1, node_count)
        for parent in sample_nodes(child, random.choice([0, 1, 1, 1, 1, 1, 2]))
    ]
    weight_by_link = {
        (*random.integers(node_count, size=2).tolist(), relation): float(random.choice([0.5, 1, 3]))
        for relation in ["antonym", "similar"] * (1 + node_count // 8)
    }
    senses = {
        f"w{word_id:02}": [
            (node, [None, 0, 1, 5][random.integers(4)])
            for node in sample_nodes(node_count, random.integers(1, 4))
        ]
        for word_id in random.permutation(word_count)
    }
    other_links = [(*link, weight) for link, weight in weight_by_link.items()]
    return ThesaurusOracle(node_count, parent_links, other_links, senses)
