"""Measures of spelling similarity. They score any two strings, and take neighbours from any source's words.

builtin, measure   the declarations and the build
family             loads a published model, explains a pair and renders its SQL
alignment          a measure's formula and its alignment algorithm
scorer             scores words by their spellings or kana readings
search, kernels    the bit-parallel top-k search
"""
