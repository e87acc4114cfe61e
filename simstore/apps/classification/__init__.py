"""Weighted k-nearest-neighbour classification of words and texts."""
