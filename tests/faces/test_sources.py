"""The download, against a server on the loopback interface."""

import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from anylight.errors import InputError, ModelError
from anylight.faces import get_detector, sources

cv2 = pytest.importorskip("cv2")
needs_cascade = pytest.mark.skipif(not hasattr(cv2, "CascadeClassifier"), reason="needs contrib")

MODEL = b"a model is not parsed until it first runs"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.may_answer.wait(10)
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *arguments):
        pass


def new_process():
    sources._found.cache_clear()
    sources._made.cache_clear()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        vars(server).update(requests=[], status=200, body=MODEL, may_answer=threading.Event())
        server.handle_error = lambda *arguments: None  # a client that gave up waiting
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("ANYLIGHT_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.delenv("ANYLIGHT_YUNET", raising=False)
        monkeypatch.setattr(sources, "YUNET_SHA256", hashlib.sha256(MODEL).hexdigest())
        new_process()
        yield server
        new_process()
        server.may_answer.set()
        server.shutdown()


def test_a_pinned_revision_is_downloaded_once(hub, capfd):
    for _ in range(2):
        assert get_detector().data == MODEL
        new_process()
    (request,) = hub.requests
    assert "/resolve/3cc26e7f1014a5ee5d74a42acee58bafc9d0a310/" in request
    assert capfd.readouterr().err == ""


def test_a_damaged_cache_is_replaced(hub, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / sources.YUNET_FILE).write_bytes(MODEL[:9])
    assert get_detector().data == MODEL
    assert (tmp_path / "cache" / sources.YUNET_FILE).read_bytes() == MODEL


def test_a_cache_that_cannot_be_written_does_no_harm(hub, tmp_path):
    (tmp_path / "cache").write_text("in the way")
    assert get_detector().data == MODEL


@needs_cascade
@pytest.mark.parametrize("cause", ["404", "SHA-256", "timed out", "HF_HUB_OFFLINE"])
def test_the_cascade_stands_in_with_one_line(hub, monkeypatch, capfd, tmp_path, cause):
    hub.status, hub.body = 404 if cause == "404" else 200, b"<html>Sign in</html>"
    if cause == "timed out":
        hub.may_answer.clear()
        monkeypatch.setattr(sources, "_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setenv("HF_HUB_OFFLINE", str(int(cause == "HF_HUB_OFFLINE")))
    assert [get_detector().name for _ in range(2)] == ["cascade"] * 2
    (line,) = capfd.readouterr().err.splitlines()
    assert "cascade" in line
    assert cause in line
    assert len(hub.requests) <= (cause != "HF_HUB_OFFLINE")
    assert not (tmp_path / "cache").exists()


def test_nothing_stands_in_for_yunet_when_it_is_asked_for(hub):
    hub.status = 404
    with pytest.raises(ModelError, match=r"404.*ANYLIGHT_YUNET"):
        get_detector("yunet")


def test_a_named_file_replaces_the_download_and_must_be_right(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("ANYLIGHT_YUNET", str(tmp_path / "mine.onnx"))
    with pytest.raises(ModelError, match="No such file"):
        get_detector()
    (tmp_path / "mine.onnx").write_text("version https://git-lfs")
    with pytest.raises(ModelError, match="SHA-256"):
        get_detector()
    (tmp_path / "mine.onnx").write_bytes(MODEL)
    assert get_detector().data == MODEL
    assert not hub.requests


@pytest.mark.parametrize("name", ["yunet", pytest.param("cascade", marks=needs_cascade)])
@pytest.mark.parametrize("data", [b"", b"\xff\xfe", b"<?xml version='1.0'?><opencv_storage><casc"])
def test_a_damaged_model_is_refused(name, data):
    with pytest.raises(ModelError, match="damaged"):
        get_detector(name, data)


def test_an_unknown_detector_is_refused():
    with pytest.raises(InputError, match="yunet, cascade"):
        get_detector("hog")


def test_without_opencv_a_box_works_and_detection_names_the_extra():
    code = """
import sys; sys.modules["cv2"] = None
import anylight, anylight.render
photo = anylight.render.render_photo(0)
print(anylight.align(photo, box=(220, 110, 200, 260)).shape)
anylight.align(photo)"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "(128, 112)\n"
    assert 'needs the extra "photos"' in run.stderr
