"""The measure `walk`: the cosine of personalised PageRank vectors. Its models are in the vector family."""
