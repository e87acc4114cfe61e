"""Numerical routines with no knowledge of words or stores: top-k, ragged arrays, SVD and statistics."""
