"""`Encoder`: maps any text to a unit vector. Each model is loaded once in a process."""

import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from simstore.errors import SimstoreError
from simstore.numeric.dense import normalize_dense_rows
from simstore.parallel import WorkerPool
from simstore.sources.encoder import DEFAULT_ENCODER
from simstore.sources.encoder.files import EncoderFiles, is_local_model, locate_files
from simstore.storage.records import Source
from simstore.text.normalization import replace_surrogates
from simstore.types import Float32Array

type _Runtime = Callable[[list[str]], Float32Array]  # Returns one unnormalised row for each text.

_TEXTS_PER_TASK = 2048
_encoders: dict[tuple[str, str | None], Encoder] = {}  # By model and revision.
_encoders_lock = threading.Lock()


class Encoder:
    """A loaded model. It is serialised as its name and revision, so a Dask worker loads its own copy."""

    def __init__(self, model: str, revision: str, runtime: _Runtime) -> None:
        self.model = model  # A Hugging Face repository id, or an absolute path.
        self.revision = revision
        self._runtime = runtime
        self.dimension_count: int = runtime(["a"]).shape[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return load_encoder, (self.model, self.revision)

    def encode_texts(self, texts: Sequence[str], workers: WorkerPool | None = None) -> Float32Array:
        """Return unit rows of shape (len(texts), dimension_count), computed on `workers` if specified.

        The row of a text that is blank, or has no known token, is zero. A text is truncated to the model's
        maximum length, usually 512 tokens.
        """
        vectors = np.empty((len(texts), self.dimension_count), np.float32)
        for index, batch in enumerate(self.iter_batches(texts, workers)):
            vectors[index * _TEXTS_PER_TASK :][: len(batch)] = batch
        return vectors

    def iter_batches(self, texts: Sequence[str], workers: WorkerPool | None = None) -> Iterator[Float32Array]:
        """Yield the rows of `encode_texts` in consecutive batches."""
        batches = [texts[start : start + _TEXTS_PER_TASK] for start in range(0, len(texts), _TEXTS_PER_TASK)]
        if workers is None:
            return map(self._encode_batch, batches)
        return workers.map(Encoder._encode_batch, self, batches, "Encoding")

    def _encode_batch(self, texts: Sequence[str]) -> Float32Array:
        vectors = self._runtime(list(map(replace_surrogates, texts)))
        if not np.isfinite(vectors).all():
            raise SimstoreError(f"The encoder {self.model!r} returned NaN or infinity. Use another model.")
        vectors[[not text.strip() for text in texts]] = 0
        return normalize_dense_rows(vectors)


def load_encoder(model: str = DEFAULT_ENCODER, revision: str | None = None) -> Encoder:
    """Return the encoder `model`: a Hugging Face repository id, or a directory.

    `revision` is an earlier `Encoder.revision`. Raises `SimstoreError` if the model cannot be downloaded or
    loaded, or if a directory no longer matches `revision`.
    """
    if is_local := is_local_model(model):
        model = str(Path(model).expanduser().resolve())
    with _encoders_lock:
        if (model, revision) in _encoders:
            return _encoders[model, revision]
        try:
            files, actual_revision = locate_files(model, revision)
            if (model, actual_revision) not in _encoders:
                _encoders[model, actual_revision] = Encoder(
                    model, actual_revision, _load_runtime(model, files)
                )
        except SimstoreError:
            raise
        except Exception as error:  # The native libraries raise plain `Exception` for a malformed file.
            raise SimstoreError(
                f"Cannot load the encoder {model!r}: {type(error).__name__}: {str(error).rstrip('.')}. "
                "Check that it is a complete model2vec or ONNX embedding model."
            ) from error
        if not is_local:  # A directory's content may change, so its revision is determined each time.
            _encoders[model, revision] = _encoders[model, actual_revision]
        return _encoders[model, actual_revision]


def get_encoder_settings(source: Source) -> dict[str, str] | None:
    """Return the arguments of `load_encoder` for the encoder that produced `source`, or None if none did."""
    if "encoder" not in source.settings:
        return None
    return {"model": source.settings["encoder"], "revision": source.settings["revision"]}


def _load_runtime(model: str, files: EncoderFiles) -> _Runtime:
    if files.is_static:
        from simstore.sources.encoder.static import StaticRuntime  # Loads model2vec.

        return StaticRuntime(files)
    from simstore.sources.encoder.transformer import TransformerRuntime  # Loads ONNX Runtime.

    return TransformerRuntime(files, model)
