"""Locates an encoder's files in a directory, in the Hugging Face cache or on the Hub.

Only JSON, safetensors and ONNX files are downloaded or read. None of these formats can hold Python code.
"""

import json
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from simstore.errors import SimstoreError, format_command
from simstore.progress import log
from simstore.storage.parquet import compute_checksum

_METADATA_PATTERNS = ("config.json", "modules.json", "sentence_bert_config.json", "*_Pooling/config.json")


class EncoderFiles(NamedTuple):
    """The files of one encoder. `tokenizer` and `weights` are expected paths, which may not exist."""

    directory: Path
    is_static: bool  # True for a table of token embeddings; False for a transformer.
    modules: dict[str, Path]  # The directory of each Sentence Transformers module, by class name.
    tokenizer: Path
    weights: Path

    @classmethod
    def from_directory(cls, directory: Path) -> EncoderFiles:
        modules = {
            module["type"].rpartition(".")[2]: directory / module["path"]
            for module in read_json(directory / "modules.json")
        }
        if (
            "StaticEmbedding" in modules
            or read_json(directory / "config.json").get("model_type") == "model2vec"
        ):
            root = modules.get("StaticEmbedding", directory)
            return cls(directory, True, modules, root / "tokenizer.json", root / "model.safetensors")
        weights = directory / "model.onnx"
        if not weights.is_file():
            weights = directory / "onnx" / "model.onnx"
        return cls(directory, False, modules, directory / "tokenizer.json", weights)

    def list_missing_files(self) -> list[str]:
        """Return the required files that do not exist, relative to `directory`."""
        paths = (self.tokenizer, self.weights)
        return [path.relative_to(self.directory).as_posix() for path in paths if not path.is_file()]


def read_json(file: Path) -> Any:
    """Return the content of an optional configuration file, or an empty dict if it does not exist."""
    return json.loads(file.read_bytes()) if file.is_file() else {}


def is_local_model(model: str) -> bool:
    """Return whether `model` is a path, as opposed to the id of a Hugging Face repository."""
    return model.startswith((".", "~")) or Path(model).is_absolute() or Path(model).is_dir()


def locate_files(model: str, revision: str | None) -> tuple[EncoderFiles, str]:
    """Return the files of `model` and their revision: a commit hash, or a checksum for a directory.

    If `revision` is None, a cached revision is preferred to the latest. Otherwise the files must match it.
    """
    if not is_local_model(model):
        files = _find_cached_files(model, revision) or _download_files(model, revision)
        _check_files(model, files)
        return files, files.directory.name
    if not Path(model).is_dir():
        raise SimstoreError(
            f"The encoder directory {model} does not exist. Restore it, or ingest the encoder from its "
            f"current path with {format_command('ingest_encoder')}."
        )
    files = EncoderFiles.from_directory(Path(model))
    _check_files(model, files)
    checksum = "+".join(map(compute_checksum, (files.tokenizer, files.weights)))
    if revision not in (None, checksum):
        raise SimstoreError(
            f"The encoder in {model} has changed since it was ingested, so its vectors would not match the "
            f"stored ones. Restore it, or run {format_command('ingest_encoder', replace=True)}."
        )
    return files, checksum


def _check_files(model: str, files: EncoderFiles) -> None:
    if missing_files := files.list_missing_files():
        raise SimstoreError(
            f"The encoder {model!r} has no {' or '.join(missing_files)}. Use a model2vec model, or a "
            "transformer with an ONNX export. PyTorch weights are not loaded."
        )
    _check_runtime(model, files)


def _check_runtime(model: str, files: EncoderFiles) -> None:
    if not files.is_static and not (find_spec("onnxruntime") and find_spec("tokenizers")):
        raise SimstoreError(
            f"The encoder {model!r} is a transformer, which requires ONNX Runtime. "
            "Install simstore with its `onnx` extra, or use a model2vec model."
        )


def _find_cached_files(repository: str, revision: str | None) -> EncoderFiles | None:
    """Return the cached files if they are complete. This makes no network request."""
    from huggingface_hub import try_to_load_from_cache

    for file_name in ("config.json", "modules.json"):
        if isinstance(path := try_to_load_from_cache(repository, file_name, revision=revision), str):
            files = EncoderFiles.from_directory(Path(path).parent)
            return None if files.list_missing_files() else files
    return None


def _download_files(repository: str, revision: str | None) -> EncoderFiles:
    """Download the metadata, and then only the weights that it selects."""
    log.info("Downloading the encoder %s. Later runs read it from the Hugging Face cache.", repository)
    files = EncoderFiles.from_directory(_download_snapshot(repository, revision, _METADATA_PATTERNS))
    _check_runtime(repository, files)
    # An ONNX graph above 2 GB keeps its tensors in a second file.
    patterns = [name + suffix for name in files.list_missing_files() for suffix in ("", "_data")]
    _download_snapshot(repository, files.directory.name, patterns)
    return files


def _download_snapshot(repository: str, revision: str | None, patterns: Sequence[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=list(patterns)))
    except Exception as error:  # The client's transport errors share no base class with its own errors.
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise SimstoreError(
            f"Cannot download the encoder {repository!r} from Hugging Face: {reason}. Check its name and the "
            "network connection, or pass a directory that contains the model."
        ) from error
