"""Query expansion and sentence matching."""
