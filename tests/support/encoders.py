"""Tiny encoders with random weights, and a NumPy oracle for them. A token is one letter from a to z."""

import string

import numpy as np
from model2vec import StaticModel
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

TOKEN_IDS = {token: index for index, token in enumerate(["[UNK]", *string.ascii_lowercase])}
EMBEDDINGS = np.random.default_rng(0).normal(0.3, size=(len(TOKEN_IDS), 12)).astype(np.float32)


def make_tokenizer():
    tokenizer = Tokenizer(models.WordLevel(TOKEN_IDS, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("."), "isolated")
    return tokenizer


def write_static_model(directory, embeddings=EMBEDDINGS, **options):
    StaticModel(embeddings, make_tokenizer(), **options).save_pretrained(directory)
    return directory


def normalize_vector(vector):
    return vector / (np.linalg.norm(vector) or 1)


def encode_text(text, embeddings=EMBEDDINGS):
    """Return the static model's unit vector of `text`, in float64."""
    token_ids = [TOKEN_IDS[character] for character in text if character in TOKEN_IDS]
    return normalize_vector(embeddings[token_ids].astype(float).sum(axis=0))
