"""Ranks documents for a query, in two stages.

1. Soft BM25 selects candidates from the inverted index (`collection`). A similar word counts as a fraction of
   the query word (`matching`).
2. The candidates get word features (`kernels`), a character n-gram feature (`ngrams`) and vector features
   (`vectors`). Their score is a weighted sum (`features`).

`ranker` runs both stages, on a stored collection or on texts in memory. `loading` caches what it needs.
"""

BASELINE_NAME = "bm25"  # In `evaluations`, the model name of plain BM25.
TUNED_NAME = "tuned"  # The model name of the weights that `tune` fitted.
