"""Blends: models whose score combines the scores of other models, which are called the blend's parts.

Each part is one `terms.Term`, which maps the part's scores to a common scale (`scales`). The weights are
equal, explicit, shipped (`presets`), or fitted to rated pairs (`fitting`, `near_misses`, `cross_validation`).
`measure` builds a blend, `scorer` and `search` score it in Python through `parts`,
and `family` stores it and scores it in SQL.
"""
