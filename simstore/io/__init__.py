"""File input and output: decompression, decoding, tables, JSON and XML, and atomic writes."""
