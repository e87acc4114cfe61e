import json
import pickle
import socket
import subprocess
import sys

import huggingface_hub
import numpy as np
import onnx
import pytest
from model2vec import StaticModel
from onnx import TensorProto, helper, numpy_helper

from simstore import SimstoreError
from simstore.parallel import WorkerPool
from simstore.sources.encoder import files
from simstore.sources.encoder.encoder import load_encoder
from tests.support.encoders import (
    EMBEDDINGS,
    TOKEN_IDS,
    encode_text,
    make_tokenizer,
    normalize_vector,
    write_static_model,
)

TEXTS = ["cat", "a dog", "z", "猫", "", " ", "tac"]
HUB_MODEL = "minishlab/potion-base-8M"


def write_transformer(directory, pooling=None, extra_modules=()):
    """Write an ONNX model whose hidden states are its tokens' embeddings."""
    (directory / "onnx").mkdir(parents=True)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["embeddings", "input_ids"], ["states"])],
        "lookup",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, [None, None])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, [None, None, 12])],
        [numpy_helper.from_array(EMBEDDINGS, "embeddings")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, directory / "onnx/model.onnx")
    make_tokenizer().save(str(directory / "tokenizer.json"))
    (directory / "sentence_bert_config.json").write_text('{"max_seq_length": 10}')
    if pooling:
        modules = [{"type": f"models.{name}", "path": f"1_{name}"} for name in ("Pooling", *extra_modules)]
        (directory / "modules.json").write_text(json.dumps(modules))
        (directory / "1_Pooling").mkdir()
        (directory / "1_Pooling/config.json").write_text(json.dumps(pooling))
    return str(directory)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
def test_static_encoder_averages_token_embeddings(tmp_path, dtype):
    embeddings = (20 * EMBEDDINGS).astype(dtype)
    vectors = load_encoder(str(write_static_model(tmp_path, embeddings))).encode_texts(TEXTS)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, [encode_text(text, embeddings) for text in TEXTS], atol=1e-6)


def test_static_encoder_applies_token_weights_and_mapping(tmp_path):
    mapping, weights = np.arange(len(TOKEN_IDS)) % 5, np.linspace(1, 3, len(TOKEN_IDS))
    write_static_model(tmp_path, EMBEDDINGS[:5], token_mapping=mapping, weights=weights)
    expected = [encode_text(text, EMBEDDINGS[mapping] * weights[:, None]) for text in TEXTS]
    np.testing.assert_allclose(load_encoder(str(tmp_path)).encode_texts(TEXTS), expected, atol=1e-6)


def test_bulk_encoding_preserves_order_and_the_encoder_is_shared(tmp_path):
    encoder = load_encoder(str(write_static_model(tmp_path)))
    vectors = encoder.encode_texts(TEXTS * 700, WorkerPool.from_options(2))
    np.testing.assert_array_equal(vectors, np.tile(encoder.encode_texts(TEXTS), (700, 1)))
    assert encoder.encode_texts([]).shape == (0, 12)
    assert load_encoder(str(tmp_path)) is encoder is pickle.loads(pickle.dumps(encoder))


def test_hub_model_matches_model2vec_and_then_needs_no_network(monkeypatch):
    texts = ["cat", "a river bank", "smartphones"]
    encoder = load_encoder(HUB_MODEL)
    expected = StaticModel.from_pretrained(HUB_MODEL, force_download=False).encode(texts)
    np.testing.assert_allclose(encoder.encode_texts(texts), expected, atol=1e-6)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("opened a connection"))
    for revision in (None, encoder.revision):
        assert files.locate_files(HUB_MODEL, revision)[1] == encoder.revision


def test_failed_download_names_the_model_and_the_next_step(monkeypatch):
    def refuse_download(*_, **__):
        raise ConnectionError("connection refused\ndetails")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", refuse_download)
    with pytest.raises(SimstoreError, match=r"'example/absent' .*connection refused\. Check its name"):
        load_encoder("example/absent")


@pytest.mark.parametrize(
    ("name", "pooling", "prefix", "pool"),
    [
        ("plain", None, "", np.mean),
        ("tiny-e5-small", {"pooling_mode_mean_tokens": True, "include_prompt": True}, "query: ", np.mean),
        (
            "cls",
            {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
            "",
            lambda x, axis: x[0],
        ),
        ("max", {"pooling_mode": "max"}, "", np.max),
    ],
)
def test_transformer_prefixes_truncates_and_pools(tmp_path, name, pooling, prefix, pool):
    texts = ["cat", "ab", "dog", "abcdefghijklmnop"]
    vectors = load_encoder(write_transformer(tmp_path / name, pooling)).encode_texts([*texts, ""])
    states = [EMBEDDINGS[[TOKEN_IDS.get(token, 0) for token in (prefix + text)[:10]]] for text in texts]
    np.testing.assert_allclose(vectors[:-1], [normalize_vector(pool(x, axis=0)) for x in states], atol=1e-6)
    assert not vectors[-1].any()


def test_unsupported_transformers_are_refused(tmp_path, monkeypatch):
    with pytest.raises(SimstoreError, match="module Dense is not supported"):
        load_encoder(write_transformer(tmp_path / "dense", {"pooling_mode": "mean"}, ["Dense"]))
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    with pytest.raises(SimstoreError, match="`onnx` extra"):
        load_encoder(write_transformer(tmp_path / "plain"))


def test_pickled_weights_are_not_loaded(tmp_path):
    make_tokenizer().save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "pytorch_model.bin").write_bytes(pickle.dumps({}))
    with pytest.raises(SimstoreError, match="PyTorch weights are not loaded"):
        load_encoder(str(tmp_path))


@pytest.mark.parametrize("file_name", ["model.safetensors", "tokenizer.json", "modules.json"])
def test_truncated_file_gives_an_error(tmp_path, file_name):
    file = write_static_model(tmp_path) / file_name
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(SimstoreError, match="Cannot load the encoder"):
        load_encoder(str(tmp_path))


def test_changed_or_missing_directory_is_refused(tmp_path):
    _, revision = files.locate_files(str(write_static_model(tmp_path)), None)
    write_static_model(tmp_path, -EMBEDDINGS)
    with pytest.raises(SimstoreError, match="has changed since it was ingested"):
        load_encoder(str(tmp_path), revision)
    with pytest.raises(SimstoreError, match="does not exist"):
        load_encoder(str(tmp_path / "absent"))


def test_static_encoder_needs_no_optional_package(tmp_path):
    script = (
        "import sys; from simstore.sources.encoder.encoder import load_encoder; load_encoder(sys.argv[1]); "
        "assert not {'onnxruntime', 'tokenizers', 'model2vec'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", script, write_static_model(tmp_path)]).returncode == 0
