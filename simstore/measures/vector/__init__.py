"""Measures that compare word vectors: weighted co-occurrence counts, definitions or embeddings.

builtin                   The list of measures, from indirect, direct, kasahara and kendall.
measure, symbols          `VectorMeasure`, which traces a declared formula, and the objects that it traces.
preprocessing             From counts to vectors: expansion, categories, weighting and SVD.
metric, metric_fitting    The `metric` parameter: dimension weights that are fitted to rated pairs.
vectors, scorer, tables   A model in memory, and in the store.
family, branch_sql        Queries on a published model, in Python and in SQL.
search/                   Exact top-k and pair scores. Its docstring explains the cosine search.
"""
