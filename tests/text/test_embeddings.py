import hashlib
import os
import shutil
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import numpy as np
import pytest
from huggingface_hub import constants

from recsite.text import DEFAULT_TEXT_MODEL
from recsite.text.embeddings import embed_texts, load_encoder
from recsite.text.encoder import SentenceEncoder, TextModelError
from tests.support.text_model import SUBJECTS, write_model


@pytest.fixture
def model_directory(settings, tmp_path):
    settings.TEXT_MODEL = str(write_model(tmp_path / "tiny"))
    return tmp_path / "tiny"


def count_embedded(texts):
    batch_sizes = []
    embed_texts(texts, lambda label, total: batch_sizes.append)
    return sum(batch_sizes)


def use_hub_at(port, monkeypatch, tmp_path):
    url = f"http://127.0.0.1:{port}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
    monkeypatch.setenv("HF_TOKEN", "hf_stored")


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A loopback hub with `tiny/small` and a tiny model under the default name. Yields each request's headers."""
    request_headers = []

    class Handler(SimpleHTTPRequestHandler):
        def end_headers(self):
            request_headers.append(self.headers)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest()[:40])
            super().end_headers()

    for name in ("tiny/small", DEFAULT_TEXT_MODEL):
        write_model(tmp_path / "hub" / name / "resolve/main")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "hub")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        use_hub_at(server.server_port, monkeypatch, tmp_path)
        yield request_headers
        server.shutdown()


def test_a_vector_is_the_mean_of_its_tokens_at_length_one(model_directory):
    vectors = embed_texts(["Shark ocean robot", "thief"]).vectors
    assert vectors == pytest.approx(np.array([[2, 1, 0] / np.sqrt(5), [0, 0, 1]]), abs=1e-3)


@pytest.mark.parametrize("text", ["", "\0", "\ud800", "shark " * 10_000], ids=["empty", "nul", "surrogate", "long"])
def test_any_text_has_a_finite_vector(model_directory, text):
    assert np.isfinite(embed_texts([text]).vectors).all()


def test_only_a_text_that_changed_is_embedded_again(model_directory):
    texts = [f"shark {number}" for number in range(300)]
    assert [count_embedded(texts), count_embedded(texts), count_embedded(["robot", *texts[1:]])] == [300, 0, 1]


def test_only_a_new_word_is_encoded_again(model_directory):
    embedding = embed_texts(["shark"])
    embedding.load_caching_encoder().encode_words(["robot", "shark"])
    with mock.patch.object(SentenceEncoder, "encode_words", return_value=np.array([[0.0, 0, 1]])) as encode_words:
        vectors = embedding.load_caching_encoder().encode_words(["shark", "thief", "robot"])
    encode_words.assert_called_once_with(["thief"])
    assert vectors.tolist() == [[1, 0, 0], [0, 0, 1], [0, 1, 0]]


def test_other_weights_in_the_same_directory_are_another_model(model_directory):
    before = embed_texts(["shark"])
    write_model(model_directory, SUBJECTS[::-1])
    after = embed_texts(["shark"])
    assert after.vectors.tolist() == load_encoder(after.metadata).encode("shark")[None].tolist() == [[0, 0, 1]]
    assert load_encoder(before.metadata).encode("shark").tolist() == [1, 0, 0]


def test_serving_needs_neither_the_setting_nor_the_original_directory(model_directory, settings):
    facts = embed_texts(["shark"]).metadata
    shutil.rmtree(model_directory)
    settings.TEXT_MODEL = "off"
    assert load_encoder(facts).encode("robot").tolist() == [0, 1, 0]


def test_with_the_model_off_there_are_no_vectors_and_a_reason():
    embedding = embed_texts(["shark"])
    assert embedding.vectors is load_encoder(embedding.metadata) is None
    assert "turned off" in embedding.problem


def test_without_onnxruntime_words_are_used_and_the_status_page_says_what_to_install(
    model_directory, staff_client, monkeypatch
):
    facts = embed_texts(["shark"]).metadata
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    embedding = embed_texts(["shark"])
    assert embedding.vectors is None
    assert "Install recsite with Python 3.14" in embedding.problem
    assert "Install recsite with Python 3.14" in staff_client.get("/admin/operations/status/").text
    with pytest.raises(TextModelError, match="onnxruntime is not installed"):
        load_encoder(facts)


def test_a_directory_without_a_model_is_named_with_what_it_lacks(model_directory):
    (model_directory / "tokenizer.json").unlink()
    assert f"{model_directory} is unavailable: the directory needs tokenizer.json" in embed_texts(["shark"]).problem


def test_damaged_weights_are_refused(model_directory):
    (model_directory / "model.onnx").write_bytes(b"not a model")
    assert "cannot be used" in embed_texts(["shark"]).problem


@pytest.mark.parametrize("file", ["model.onnx", "vectors.sqlite3"])
def test_the_next_build_repairs_damage_in_the_data_directory(model_directory, data_dir, file):
    name = embed_texts(["shark"]).model
    (data_dir / "models/text" / name / file).write_bytes(b"damaged" * 100)
    assert embed_texts(["shark"]).vectors.tolist() == [[1, 0, 0]]


def test_a_hub_model_is_downloaded_once(hub, settings):
    settings.TEXT_MODEL = "tiny/small"
    first = embed_texts(["shark"])
    hub.clear()
    assert embed_texts(["shark"]).model == first.model != ""
    assert hub == []


def test_a_hub_timeout_of_years_does_not_prevent_the_download(hub, settings, monkeypatch):
    settings.TEXT_MODEL = "tiny/small"
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
    assert embed_texts(["shark"]).vectors is not None


@pytest.mark.parametrize(("name", "authorization"), [(DEFAULT_TEXT_MODEL, None), ("tiny/small", "Bearer hf_stored")])
def test_the_stored_token_is_sent_only_for_a_model_that_the_operator_chose(hub, settings, name, authorization):
    settings.TEXT_MODEL = name
    assert embed_texts(["shark"]).vectors is not None
    assert {headers["Authorization"] for headers in hub} == {authorization}


def test_telemetry_is_off_before_either_library_is_imported():
    script = """
import os, sys
import recsite.text.download
assert not {"onnxruntime", "huggingface_hub"} & sys.modules.keys()
from huggingface_hub import constants
print(os.environ["ORT_DISABLE_TELEMETRY"], constants.HF_HUB_DISABLE_TELEMETRY)
"""
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "1 True\n"


def test_a_hub_model_without_onnx_weights_is_refused(hub, settings):
    settings.TEXT_MODEL = "tiny/other"
    assert "no ONNX weights" in embed_texts(["shark"]).problem


def test_an_unreachable_hub_is_reported_and_words_are_used(settings, monkeypatch, tmp_path, caplog):
    pytest.importorskip("onnxruntime")
    settings.TEXT_MODEL = "tiny/small"
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        use_hub_at(closed_socket.getsockname()[1], monkeypatch, tmp_path)
        assert embed_texts(["shark"]).vectors is None
    assert "could not be downloaded" in caplog.text
