"""The measure `network`: the shortest path between two nodes, over links of every type."""
