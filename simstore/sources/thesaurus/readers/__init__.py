"""Thesaurus readers. Each adds a file's content to a `Thesaurus`, and `formats` declares them."""
