"""Sources of the kind `vectors`: pretrained word embeddings in word2vec or GloVe format."""

from typing import Literal

VectorFormat = Literal["word2vec", "glove", "word2vec-binary"]
