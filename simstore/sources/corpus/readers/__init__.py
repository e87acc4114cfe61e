"""Corpus file formats: one module for each, declared in `formats.READERS`.

The main process detects a file's format and splits the file into blocks. Worker processes then parse or
tokenize the blocks.
"""
