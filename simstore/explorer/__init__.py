"""A read-only web page over a store."""
