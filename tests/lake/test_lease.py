"""The lock and the store on S3, against a local server with conditional writes that can fail."""

import hashlib
import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import s3fs

from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.lake import locks
from relpipe.lake.store import Store
from relpipe.lake.tables import Lake
from relpipe.lake.writer import Writer
from relpipe.progress import Progress
from relpipe.stages.maintain import maintain


class OneObject(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # for "100 Continue"

    def do_PUT(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        fault = server.faults.pop(0) if server.faults else None
        is_allowed = self.headers["If-Match"] == (self._etag() if server.body else None)
        if is_allowed and fault != "request lost":
            server.body, server.written_at = body, time.time()
        if fault:
            self.connection.shutdown(socket.SHUT_RDWR)
        elif is_allowed:
            self._answer(200)
        else:
            self._answer(412, b"<Error><Code>PreconditionFailed</Code></Error>")

    def do_GET(self):
        self._answer(200, self.server.body) if self.server.body else self._answer(404)

    do_HEAD = do_GET

    def _etag(self):
        return f'"{hashlib.md5(self.server.body).hexdigest()}"'

    def _answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("ETag", self._etag())
        self.send_header("Last-Modified", formatdate(self.server.written_at, usegmt=True))
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body * (self.command != "HEAD"))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), OneObject)
    server.body, server.written_at, server.faults = b"", 0, []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name, value in {
        "ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
        "ACCESS_KEY_ID": "test",
        "SECRET_ACCESS_KEY": "test",
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
        "MAX_ATTEMPTS": "1",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 6.0)
    monkeypatch.setattr(Store, "remove", lambda *_: setattr(server, "body", b""))
    s3fs.S3FileSystem.clear_instance_cache()
    yield server
    server.shutdown()
    s3fs.S3FileSystem.clear_instance_cache()


def held():
    return locks.held(Store("s3://bucket/lake"), ".lock", "it is taken")


@pytest.mark.parametrize("fault", ["request lost", "answer lost"])
def test_a_lease_outlives_lost_connections(server, fault):
    with held() as confirm:
        server.faults += [fault] * 3
        deadline = time.monotonic() + 30
        while server.faults and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not server.faults, "the lease is no longer renewed"
        with pytest.raises(UserError, match="it is taken"), held():
            pass
        confirm()
    assert not server.body


def test_a_run_that_lost_its_lease_writes_nothing_more(server, tmp_path):
    lake = Lake.upgraded(tmp_path, create=True)
    with held() as confirm:
        tables = Writer(SimpleNamespace(lake=lake), confirm)
        server.body = b"another holder"
        with pytest.raises(UserError, match="another run took over"):
            tables.replace_small("relations", [{"relation": "new"}])
    assert (lake.latest("relations").version(), server.body) == (0, b"another holder")


def test_maintain_compacts_nothing_once_it_has_lost_its_lease(server, tmp_path, monkeypatch):
    class TakenOver(Progress):
        def step(self, title):
            server.body = b"another holder"

    lake = Lake.upgraded(tmp_path, create=True)
    for number in range(2):
        lake.append("purged", {"doc_id": str(number)})
    monkeypatch.setattr(Lake, "writing", lambda _: held())
    with pytest.raises(UserError, match="another run took over"):
        maintain(load_config({"lake": lake.root}), progress=TakenOver())
    assert len(Lake(lake.root).files("purged")) == 2


def test_a_borrowed_file_leaves_nothing_on_the_disk(server):
    server.body = b"a shard"
    with Store("s3://bucket/lake").borrowed(["train/0.parquet"]) as (copy,):
        assert Path(copy).read_bytes() == b"a shard"
    assert not Path(copy).parent.exists()
