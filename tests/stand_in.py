"""A stand-in for an OpenAI-compatible server, on loopback. A test decides each of its replies."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "made-up-llm-key-77b2e0"
HANG, TRICKLE = object(), object()


@dataclass
class Reply:
    """A whole HTTP reply. A test may also return the answer alone, as a dict or a string."""

    status: int = 200
    body: object = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    request: dict
    headers: dict
    at: float

    @property
    def instructions(self):
        return self.request["messages"][0]["content"]

    @property
    def data(self):
        return json.loads(self.request["messages"][1]["content"])

    @property
    def fields(self):
        return self.request["response_format"]["json_schema"]["schema"]["properties"]


def completion(content, finish_reason="stop", usage=None, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    usage = usage or {"prompt_tokens": 100, "completion_tokens": 10}
    return Reply(body={"choices": [choice], "usage": usage})


def failure(status, message=f"Something went wrong with the key {KEY}", **headers):
    return Reply(status, {"error": {"message": message}}, headers)


class StandIn(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.environment = {
            "JOBMTL_LLM_URL": self.url,
            "JOBMTL_LLM_MODEL": "made-up-model",
            "JOBMTL_LLM_KEY": KEY,
        }
        self.reply = lambda asked: failure(500)
        self.asked = []
        self.closing = threading.Event()

    def answers(self, *replies):
        """In turn, and then the last one again and again."""
        left = list(replies)
        self.reply = lambda asked: left.pop(0) if left[1:] else left[0]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.asked.append(asked := Asked(request, headers, time.monotonic()))
        reply = self.server.reply(asked) if self.path == "/v1/chat/completions" else failure(404)
        with suppress(OSError):
            if reply is HANG:
                self.server.closing.wait()
            elif reply is TRICKLE:
                self._start(200, {})
                while not self.server.closing.wait(0.05):
                    self.wfile.write(b" ")
            else:
                self._send(reply)

    def _send(self, reply):
        if not isinstance(reply, Reply):
            reply = completion(reply if isinstance(reply, str) else json.dumps(reply))
        self._start(reply.status, reply.headers)
        self.wfile.write(json.dumps(reply.body).encode())

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in {"Content_Type": "application/json", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
