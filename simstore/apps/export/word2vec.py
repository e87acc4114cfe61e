"""The writer of word2vec's text and binary formats."""

import re
from collections.abc import Sequence
from itertools import count
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.types import Float32Array, FloatArray

_WHITESPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f]")
_ROWS_PER_BLOCK = 4096


def make_vector_keys(words: Sequence[str]) -> list[str]:
    """Return a unique key without whitespace for each word.

    `ice cream` becomes `ice_cream`, or `ice_cream_2` if that key is already in use.
    """
    used_keys, keys = set(words), []
    for word in words:
        key = _WHITESPACE_OR_CONTROL.sub("_", word)
        if key != word and key in used_keys:
            key = next(
                numbered_key for number in count(2) if (numbered_key := f"{key}_{number}") not in used_keys
            )
        used_keys.add(key)
        keys.append(key)
    return keys


def write_word2vec(
    keys: Sequence[str], vectors: FloatArray | Float32Array, stream: BinaryIO, binary: bool
) -> None:
    """Write `vectors`, of shape (len(keys), dimension_count), as float32."""
    dimension_count = vectors.shape[1]
    stream.write(f"{len(keys)} {dimension_count}\n".encode())
    for start in range(0, len(keys), _ROWS_PER_BLOCK):
        block = np.ascontiguousarray(vectors[start : start + _ROWS_PER_BLOCK], "<f4")
        if binary:
            rows = [row.tobytes() for row in block]
        else:
            components = pa.array(block.ravel()).cast(pa.string())
            component_lists = pa.FixedSizeListArray.from_arrays(components, dimension_count)
            rows = (
                pc.binary_join(component_lists.cast(pa.list_(pa.string())), " ").cast(pa.binary()).to_pylist()
            )
        block_keys = keys[start : start + _ROWS_PER_BLOCK]
        stream.write(
            b"".join(b"%s %s\n" % (key.encode(), row) for key, row in zip(block_keys, rows, strict=True))
        )
