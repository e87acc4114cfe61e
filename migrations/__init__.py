"""Numbered table definitions, each applied once to a store."""
