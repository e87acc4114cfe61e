"""Commands on rows of text that carry the user's ids through: `concordance` and `join`."""
