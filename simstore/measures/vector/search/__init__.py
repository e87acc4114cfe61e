"""Exact top-k search and pair scoring over sparse word vectors. Cosine is the example here.

The problem
-----------
A is the CSR matrix of weights, shape (word_count, context_count), and Q is its `query_count` query rows.

    shared = Q @ A.T                                  (query_count, word_count)
    score[q, t] = shared[q, t] / (norm[q] * norm[t])

The result is each row's k largest scores, without the query itself: ids and scores, (query_count, k). Scores
are float64, rounded to 12 digits, with ties going to the lower id. Another measure replaces the product x * y
with its `Formula.term`, the division with its `Formula.finish`, and the norm with its own per-word
statistics. index.py holds these inputs, and simstore.formula compiles the two expressions.

Choosing an algorithm (top_k.py)
--------------------------------
The product takes `product_count` multiplications: the sum, over contexts, of the number of queries with the
context times the number of words with it. All three algorithms give the same result.

- A small job computes `shared` in SciPy and sorts its rows, which avoids numba's start-up time.
- If vectors share few contexts, inverted_index.py computes one row of `shared` at a time in float64
  (Gustavson's algorithm, on the CSC form of A) and keeps the row's top k in a heap.
- If they share many, as in a corpus or in embeddings, the prefilter is cheaper.

The prefilter (prefilter.py)
----------------------------
It computes all of `shared` in float32, with SIMD and once for each unordered pair. It then recomputes about k
scores a query in float64.

1. Order the words: queries first, and longer vectors first. Classify each context as common or rare by its
   estimated cost, which splits the columns: A = [C R], and A @ A.T = C @ C.T + R @ R.T (prefilter.py).
2. Convert to float32, with C by word and R by context (layout.py).
3. Run one task for each tile of 64 consecutive queries. The task pairs the tile with every later word, which
   is a block of rows of the upper triangle of `shared` (tiles.py, calling formula/tile_codegen.py).
   a. Compute the tile's rows of R @ R.T through the postings of R: shape (64, word_count).
   b. Expand the tile's rows of C to a dense array, (common_context_count, 64). Multiply each later word's
      sparse row of C by it, with one SIMD lane for each tile word, and add the 64 sums from (a).
   c. Convert each sum to an upper bound on the exact score (formula/bounds.py). For non-negative weights, a
      float32 sum of n products has a relative error of at most about n * 2**-24. With negative weights, the
      error is at most that factor times the two norms.
   d. Offer each word of a pair to the other as a candidate.
4. For each query, keep the `k + 8 + k // 8` candidates with the highest bounds, and a threshold that no
   discarded bound exceeds (candidates.py).
5. Score the candidates in float64 (pairs.py, pair_kernel.py), and sort them (prefilter.py).

Why the result is exact
-----------------------
For a discarded word, exact score <= bound <= threshold. If a query's k-th exact score is above its threshold,
no discarded word belongs in its top k, and the list is verified. top_k.py recomputes each unverified list
with the inverted index; near-ties at rank k are the usual cause. A stored score is never a float32 value.

The other modules
-----------------
formula_search.py is the interface that a scorer calls. It also lets measures with the same term share
steps 1 to 3b. kendall_tau.py is a separate search for Kendall's τa, which is not a sum over contexts.
index.py, top_k.py, pairs.py and formula_search.py can be imported without loading numba.
"""
