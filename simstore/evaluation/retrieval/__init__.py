"""Evaluation by task: how well a model, or a file of synonym rules, ranks documents for judged queries.

`evaluate` compares each ranking with BM25 by the measures in `metrics`. `rules` applies a Solr synonyms file,
`tuning` fits the ranking's weights, and `details` lists the queries and rules behind the means.
"""

EVALUATION_NAME = "retrieval"  # In the column `evaluation`.
