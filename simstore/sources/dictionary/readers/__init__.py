"""One module for each dictionary format. `simstore.sources.dictionary.formats` declares the readers."""
