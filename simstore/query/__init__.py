"""Read-only queries on published models.

resolver          maps typed words to a model's words
scorers           the scorer that also scores phrases
neighbors         the top k of a few words, without NumPy where the stored lists are sufficient
neighbor_lists    the same for a list argument, with null rows for unknown words
batch_neighbors   the top k of many words, as an Arrow table
brute_force       score matrices, and the top k where the stored lists are insufficient
analogy           the top k of a weighted sum of words
memory_index      a model's vocabulary and stored lists, for a loaded model
similarity        scores and explanations of word pairs
compare           one word or pair under several models
weights           scores of any measure, mapped to [0, 1]
model_words       word-list arguments, filtered to the words that a model can score
tokenization      the tokenizer for query text
validation        argument checks
"""
