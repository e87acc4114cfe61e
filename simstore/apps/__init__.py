"""Applications built on model queries: search, clustering, classification, export and the demo."""
