"""Both clients against a real HTTP server that misbehaves to order."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import jobmtl
from jobmtl.demo import free_port
from jobmtl.errors import AccessError, BusyError, EndpointError
from jobmtl.schema import MAX_REQUEST_BYTES

# What a later endpoint might add to its answers.
NEWER = {"flags": ["unfamiliar", "from_the_future"], "a_new_field": 1}


class Scripted(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append(SimpleNamespace(size=len(content), peer=self.client_address))
        step = self.server.script.pop(0) if self.server.script else 200
        if step in ("drop", "stall"):
            threading.Event().wait(0.5 * (step == "stall"))
            self.close_connection = True
            return
        rows = [{"headline": one["body"][:9]} for one in json.loads(content).get("postings", ())]
        answer = json.dumps({"predictions": rows, "headline": "ok", **NEWER}).encode()
        answer = answer if step == 200 else b"<html>"
        self.send_response(200 if step == "page" else step)
        self.send_header("Retry-After", "2" if step == 503 else "")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.script, server.seen = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["sync", "async"])
def call(request, monkeypatch):
    """Calls a method of a new client. Its pauses are noted, and not waited for."""
    pauses = []

    async def note(seconds):
        pauses.append(seconds)

    monkeypatch.setattr("jobmtl.client.time", SimpleNamespace(sleep=pauses.append))
    monkeypatch.setattr("jobmtl.client.asyncio", SimpleNamespace(sleep=note))

    def call(url, method, argument, **settings):
        async def awaited():
            async with jobmtl.AsyncClient(url, **settings) as client:
                return await getattr(client, method)(argument)

        if request.param == "async":
            return asyncio.run(awaited())
        with jobmtl.Client(url, **settings) as client:
            return getattr(client, method)(argument)

    call.pauses = pauses
    return call


def test_a_newer_endpoints_flags_and_fields_are_accepted(server, call):
    assert call(server.url, "predict", "x").flags == ["unfamiliar", "from_the_future"]
    problem = {"kind": "a_new_kind", "text": "x", "message": "y", "a_new_field": 1}
    assert jobmtl.Review.model_validate({"problems": [problem]}).problems[0].kind == "a_new_kind"


def test_overload_a_lost_connection_and_a_dead_replica_are_tried_again(server, call):
    server.script = ["drop", 503, 500, 502]
    assert call(server.url, "predict", "x").headline == "ok"
    for pause, least in zip(call.pauses, [0, 0.25, 2, 1, 2], strict=True):
        assert least <= pause <= 1.5 * least


@pytest.mark.parametrize(
    ("script", "kind", "message", "attempts"),
    [
        ([503] * 9, BusyError, "raise max_replicas", 4),
        ([401], AccessError, "JOBMTL_API_KEY", 1),
        (["stall"], EndpointError, "raise the timeout", 1),
        (["page"], EndpointError, "not a prediction", 1),
        ([404], EndpointError, "Check the URL", 1),
    ],
)
def test_it_gives_up_with_what_to_do(server, call, script, kind, message, attempts):
    server.script = list(script)
    with pytest.raises(kind, match=message):
        call(server.url, "predict", "x", retries=3, timeout=0.3 if "stall" in script else 30)
    assert len(server.seen) == attempts


def test_a_wrong_address_fails_soon_and_shows_no_password(call):
    with pytest.raises(EndpointError, match="jobmtl serve") as raised:
        call(f"http://me:secret@127.0.0.1:{free_port()}", "predict", "x")
    assert sum(call.pauses) < 1.2 and "secret" not in str(raised.value)
    with pytest.raises(EndpointError, match="Write it like"):
        call("localhost:8000", "predict", "x")


def test_a_long_list_is_split_by_count_and_by_size_on_one_connection(server, call):
    bodies = [f"{number:09}" + "語" * 199_000 * (number < 20) for number in range(600)]
    bodies[30:32] = [b"bytes", "x" * MAX_REQUEST_BYTES]
    results = call(server.url, "predict_many", iter(bodies))
    assert "not text" in results.pop(30).error and "Shorten it" in results.pop(30).error
    assert [int(result.headline) for result in results] == [*range(30), *range(32, 600)]
    assert len(server.seen) == 5 and max(one.size for one in server.seen) < MAX_REQUEST_BYTES
    assert len({one.peer for one in server.seen}) == 1
