"""What `llm=True` and `label` cost in time and tokens, with a server that answers after a delay.

python -m benchmarks.llm MODEL POSTINGS [SECONDS]

The server drafts each posting's own headline, so the rows need one.
"""

import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import torch

import jobmtl
from jobmtl.data.postings import read_postings
from jobmtl.llm.prompt import shortened
from jobmtl.llm.tokens import estimate_tokens

ROWS = 200


def serve(headlines: Mapping[str, str | None], delay: float, sent: list[int]) -> str:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            system, user = (message["content"] for message in request["messages"])
            sent.append(estimate_tokens(system + user))
            answer = json.dumps({"headlines": [headlines[json.loads(user)["posting"]] or ""]})
            time.sleep(delay)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": answer}}]}).encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"


def main(model_path: str, data: str, delay: str = "0") -> None:
    torch.set_num_threads(1)
    rows, sent = read_postings(data).postings[:ROWS], list[int]()
    model, bodies = jobmtl.load(model_path), [row.body for row in rows]
    url = serve({shortened(row.body): row.headline for row in rows}, float(delay), sent)
    os.environ.update(JOBMTL_LLM_URL=url, JOBMTL_LLM_MODEL="benchmark", JOBMTL_LLM_KEY="")
    model.predict_many(bodies, llm=True)  # So that every way finds the caches warm.

    def flagged_only() -> None:
        os.environ["JOBMTL_LLM_ONLY_FLAGGED"] = "1"
        model.predict_many(bodies, llm=True)

    def label() -> None:
        with tempfile.TemporaryDirectory() as folder:
            unlabelled = Path(folder, "in.jsonl")
            unlabelled.write_text("\n".join(json.dumps({"body": body}) for body in bodies))
            jobmtl.label(unlabelled, Path(folder, "out.jsonl"), fill=["headline"])

    ways: dict[str, Callable[[], object]] = {
        "local": lambda: model.predict_many(bodies),
        "drafted": lambda: model.predict_many(bodies, llm=True),
        "drafted if flagged": flagged_only,
        "label": label,
    }
    scale, local = 1000 / len(rows), 0.0
    for name, run in ways.items():
        sent.clear()
        started = time.perf_counter()
        run()
        seconds = time.perf_counter() - started
        local = local or seconds
        print(
            f"{name}: for 1,000 postings {seconds * scale:.0f} s ({seconds / local:.2f} of local), "
            f"{len(sent) * scale:,.0f} requests, {sum(sent) * scale:,.0f} tokens sent"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
