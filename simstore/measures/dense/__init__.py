"""The family `dense`: cosines of one dense vector for each word."""
