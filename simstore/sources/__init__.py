"""Ingestion: one package for each source kind, with its readers and tables. `registry` declares the kinds."""
