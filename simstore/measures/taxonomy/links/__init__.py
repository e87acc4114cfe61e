"""Measures that count the nodes that two words share, or reach by one link: `link` and `edr`."""
