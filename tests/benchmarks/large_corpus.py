"""Generates a corpus of any size by shuffling the clauses of the Kyoto articles."""

import gzip
import re
from pathlib import Path

import numpy as np


def write_large_corpus(data_directory, path, megabytes):
    """Write about `megabytes` MB of Japanese text to `path`, and return `path`.

    The clauses of corpora/kyoto-ja.txt.gz are reshuffled for each copy, which creates new word pairs across
    clause boundaries. Unlike in a real corpus, the vocabulary does not grow with the size.
    """
    text = gzip.decompress((Path(data_directory) / "corpora" / "kyoto-ja.txt.gz").read_bytes()).decode()
    clauses = np.array([clause.encode() for clause in re.split("(?<=[、。])(?!\n)|(?<=\n)", text)], object)
    rng, remaining_bytes = np.random.default_rng(0), int(megabytes * 1e6)
    with Path(path).open("wb") as file:
        while remaining_bytes > 0:
            shuffled_text = b"".join(rng.permutation(clauses))
            remaining_bytes -= file.write(
                shuffled_text[: shuffled_text.find(b"\n", remaining_bytes) + 1 or None]
            )
    return path
