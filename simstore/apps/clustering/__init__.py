"""Hierarchical clustering of words. The entry point is `cluster.cluster_words`."""

from typing import Literal

Linkage = Literal["paris", "average", "complete", "single"]
