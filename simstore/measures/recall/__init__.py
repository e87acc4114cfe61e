"""Suzuki's recall: the probability that one word recalls another through their expanded definitions.

builtin, measure   the declaration, its parameters and the build
family             loads a published model and renders its SQL
scorer             chooses an algorithm for each request and splits it into tasks
definitions        the matrix A, and exact float64 formulas for a few words
gram               scores of single pairs, from a stored Gram matrix
solver             scores for many words; its docstring explains the algorithm
expansion, resolvents, hubs, block_kernels   the solver's steps, from the highest level to the lowest
expanded_vectors   the expansion as input to the vector measures (`expand=true`)
"""
