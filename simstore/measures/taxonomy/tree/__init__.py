"""Measures that score two nodes by their best common ancestor, such as `wu_palmer` and `resnik`."""
