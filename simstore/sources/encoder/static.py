"""Static encoders: a text's vector is the mean of its tokens' embeddings, computed by model2vec."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from model2vec_rs import StaticModel
from numpy.typing import NDArray

from simstore.sources.encoder.files import EncoderFiles
from simstore.types import Float32Array

_DTYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "I8": "i1", "I32": "<i4", "I64": "<i8"}
_HEADER_LENGTH_BYTES = 8


class StaticRuntime:
    """float32 and int8 embeddings stay memory-mapped, so only the rows of the tokens in use are read."""

    def __init__(self, files: EncoderFiles) -> None:
        tensors = _map_tensors(files.weights)
        # Sentence Transformers uses the first name, and model2vec the second.
        embeddings = tensors["embedding.weight" if "embedding.weight" in tensors else "embeddings"]
        self._model = StaticModel.from_arrays(
            files.tokenizer.read_text("utf-8"),
            embeddings if embeddings.dtype == np.int8 else embeddings.astype(np.float32, copy=False),
            weights=tensors["weights"].astype(np.float32) if "weights" in tensors else None,
            token_mapping=tensors["mapping"].astype(np.int64) if "mapping" in tensors else None,
        )

    def __call__(self, texts: list[str]) -> Float32Array:
        return self._model.encode(texts)


def _map_tensors(file: Path) -> dict[str, NDArray[Any]]:
    """Return read-only views of the tensors in a safetensors file. The `safetensors` package copies them."""
    content = np.memmap(file, np.uint8, "r")
    data_start = _HEADER_LENGTH_BYTES + int.from_bytes(content[:_HEADER_LENGTH_BYTES].tobytes(), "little")
    header = json.loads(content[_HEADER_LENGTH_BYTES:data_start].tobytes())
    header.pop("__metadata__", None)
    return {
        name: content[data_start:][slice(*tensor["data_offsets"])]
        .view(_DTYPES[tensor["dtype"]])
        .reshape(tensor["shape"])
        for name, tensor in header.items()
    }
