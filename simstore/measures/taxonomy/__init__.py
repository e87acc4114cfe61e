"""Measures on a thesaurus: a graph of nodes, in which each word has one *sense* for every node that lists it.

builtin            the declarations
tree/              measures of the best common ancestor of two nodes
network/           the shortest path between two nodes
links/             measures that count shared and adjacent nodes
walk/              the cosine of personalised PageRank vectors

The subpackages share these modules:

measure, source    the base class of the declarations, and the thesaurus during a build
family, tables     the base class of the families with its SQL fragments, and the rows that models store
senses             each word's nodes, and the names of the rules that aggregate their scores
sense_scorer       the scorer that turns scores of nodes into scores of words
sense_aggregation  its compiled kernels
"""
