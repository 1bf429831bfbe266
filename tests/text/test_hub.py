"""Downloads from a mock of the hub, through the real client and its cache."""

import hashlib
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest

from heedful import HeedfulError
from heedful.text.imported.hub import download

FILES = dict.fromkeys(["tokenizer.json", "tokenizer_config.json", "model.safetensors"], b"{}")
FILES["config.json"] = b'{"model_type": "gpt2"}'


@pytest.fixture(params=["the hub", "a mirror"])
def hub(request, tmp_path, monkeypatch):
    state = SimpleNamespace(dropped=set(), asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(name := self.path.rpartition("/")[2])
            if name in state.dropped:
                return
            content = FILES.get(name, b"")
            self.send_response(200 if content else 404)
            self.send_header("ETag", hashlib.sha1(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            if content or request.param == "the hub":
                self.send_header("X-Repo-Commit", "a" * 40)
            if not content and request.param == "the hub":
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        state.fetch = partial(huggingface_hub.hf_hub_download, endpoint=endpoint, token=False)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", state.fetch)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr("time.sleep", lambda _: None)  # between the client's retries
        yield state
        server.shutdown()


@pytest.mark.parametrize("name", FILES)
def test_a_dropped_connection_is_an_error_and_is_not_remembered(hub, name):
    hub.dropped = {name}
    with pytest.raises(HeedfulError, match=name):
        download("owner/model")
    hub.dropped = set()
    folder = download("owner/model")
    assert {path.name for path in folder.iterdir()} == FILES.keys()
    hub.asked.clear()
    assert download("owner/model") == folder and not hub.asked


def test_a_cache_that_lacks_a_file_works_offline_and_is_mended_later(hub, caplog):
    for name in FILES.keys() - {"tokenizer_config.json"}:
        hub.fetch("owner/model", name)
    hub.dropped = {"tokenizer_config.json"}
    folder = download("owner/model")
    assert "may lack" in caplog.text
    hub.dropped = set()
    assert download("owner/model") == folder and (folder / "tokenizer_config.json").exists()
