"""`jobmtl serve` as a real process."""

import json
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil

import jobmtl
from jobmtl.artifacts.store import Store, find_model
from jobmtl.config.serving import IMPORT_PATH
from jobmtl.demo import free_port
from tests.support import command, running, templated, wait_for

KEY = "made-up-key-4f1c9a"


@contextmanager
def endpoint(folder, *arguments, port=None, environment=None, **settings):
    """The process, with its `url`, `log`, and an `http` client that has the key."""
    port, log, file = port or free_port(), folder / "serve.log", folder / "app.py"
    file.write_text(json.dumps({"applications": [{"import_path": IMPORT_PATH, "args": settings}]}))
    serve = command("serve", *arguments, "--port", port, "--settings", file)
    environment = os.environ | {"JOBMTL_API_KEY": KEY} | (environment or {})
    with running(serve, log, env=environment) as process:
        wait_for(lambda: "metrics are at" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        process.url, process.log = f"http://127.0.0.1:{port}", log
        process.metrics_url = re.search(r"http\S+/metrics", log.read_text())[0]
        headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
        with httpx.Client(
            base_url=process.url, headers=headers, trust_env=False, timeout=60
        ) as process.http:
            yield process


def promote(run, store=None):
    store = store or Store()
    stored = store.add(find_model(run))
    store.record(stored.manifest.name, "promote", store.latest())
    return stored.manifest.name


def replicas(server):
    def is_one(child):
        with suppress(psutil.Error):
            return "ServeReplica" in " ".join(child.cmdline())

    return list(filter(is_one, server.children(recursive=True)))


@contextmanager
def steady_load(url, threads=4, size=1, retries=8):
    """The models that have answered, in order. A request that fails fails the block."""
    answered, stop = [], threading.Event()
    bodies = [posting.body for posting in templated()[:size]]

    def ask():
        with jobmtl.Client(url, api_key=KEY, retries=retries) as client:
            while not stop.is_set():
                results = client.predict_many(bodies) if size > 1 else [client.predict(*bodies)]
                assert all(result.headline for result in results)
                answered.append(results[0].model)

    with ThreadPoolExecutor(threads) as pool:
        askers = [pool.submit(ask) for _ in range(threads)]
        try:
            yield answered
        finally:
            stop.set()
        for asker in askers:
            asker.result()
