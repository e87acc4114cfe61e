"""Transformer encoders, run by ONNX Runtime. This module requires the `onnx` extra."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import batched

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from simstore.sources.encoder.files import EncoderFiles, read_json
from simstore.types import Float32Array

_DEFAULT_MAX_TOKENS = 512
_TOKENS_PER_BATCH = 2048
_SUPPORTED_MODULES = {"Transformer", "Pooling", "Normalize"}
# Each maps shape (text_count, token_count, dimension_count) to (text_count, dimension_count).
_POOLING_FUNCTIONS: dict[str, Callable[[Float32Array], Float32Array]] = {
    "mean": lambda states: states.mean(axis=1),
    "cls": lambda states: states[:, 0],
    "max": lambda states: states.max(axis=1),
    "lasttoken": lambda states: states[:, -1],
}
# E5 models are trained with a prefix, and use "query: " on both sides of a symmetric task.
_E5_NAME_PATTERN = re.compile(r"\be5-(small|base|large)")


class TransformerRuntime:
    def __init__(self, files: EncoderFiles, model: str) -> None:
        if unsupported_modules := files.modules.keys() - _SUPPORTED_MODULES:
            raise ValueError(f"its module {min(unsupported_modules)} is not supported")
        self._pool = _POOLING_FUNCTIONS[_read_pooling_mode(files)]
        names = f"{model} {read_json(files.directory / 'config.json').get('_name_or_path')}"
        self._prefix = "query: " if _E5_NAME_PATTERN.search(names) else ""
        self._tokenizer = Tokenizer.from_file(str(files.tokenizer))
        self._tokenizer.no_padding()
        max_tokens = read_json(files.directory / "sentence_bert_config.json").get("max_seq_length")
        self._tokenizer.enable_truncation(max_tokens or _DEFAULT_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # `WorkerPool` runs batches in parallel.
        self._session = onnxruntime.InferenceSession(files.weights, options, ["CPUExecutionProvider"])
        self._dimension_count = self._run_model([self._tokenizer.encode("a").ids]).shape[1]

    def __call__(self, texts: list[str]) -> Float32Array:
        """Batch the texts by token count, so that none is padded."""
        encodings = self._tokenizer.encode_batch([self._prefix + text for text in texts])
        indices_by_length = defaultdict(list)
        for index, encoding in enumerate(encodings):
            indices_by_length[len(encoding)].append(index)
        indices_by_length.pop(0, None)  # A text with no token keeps a zero row.
        vectors = np.zeros((len(texts), self._dimension_count), np.float32)
        for length, indices in indices_by_length.items():
            for batch in batched(indices, max(1, _TOKENS_PER_BATCH // length), strict=False):
                vectors[list(batch)] = self._run_model([encodings[index].ids for index in batch])
        return vectors

    def _run_model(self, token_lists: list[list[int]]) -> Float32Array:
        token_ids = np.array(token_lists, np.int64)
        inputs = {
            "input_ids": token_ids,
            "attention_mask": np.ones_like(token_ids),
            "token_type_ids": np.zeros_like(token_ids),
        }
        feed = {node.name: inputs[node.name] for node in self._session.get_inputs()}
        return self._pool(self._session.run(None, feed)[0])


def _read_pooling_mode(files: EncoderFiles) -> str:
    """Return a key of `_POOLING_FUNCTIONS`. Like Sentence Transformers, default to the mean."""
    config = read_json(files.modules["Pooling"] / "config.json") if "Pooling" in files.modules else {}
    flags = [re.sub(r"^pooling_mode_|_tokens?$", "", key) for key in config if config[key] is True]
    mode = (
        config.get("pooling_mode") or "+".join(flag for flag in flags if flag != "include_prompt") or "mean"
    )
    if mode not in _POOLING_FUNCTIONS:
        raise ValueError(f"its pooling mode {mode} is not supported")
    return str(mode)
