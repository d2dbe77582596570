"""Replicas that come, go and die, each test with an endpoint of its own."""

import asyncio
import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import httpx
import pytest

from jobmtl import Client
from jobmtl.artifacts.store import Store, find_model
from jobmtl.demo import free_port
from tests.cluster.nodes import bucket, several_nodes
from tests.serving.endpoint import KEY, endpoint, promote, replicas, steady_load
from tests.support import command, run, templated, wait_for

pytestmark = [pytest.mark.ray, pytest.mark.cluster]


def test_replicas_follow_a_few_large_batches_up_and_down_again(japanese_run, tmp_path):
    delays = {"upscale_delay_s": 0, "downscale_delay_s": 1}
    with endpoint(tmp_path, japanese_run, max_replicas=2, **delays) as server:
        assert len(replicas(server)) == 1
        with steady_load(server.url, threads=2, size=100):
            wait_for(lambda: len(replicas(server)) == 2)
        wait_for(lambda: len(replicas(server)) == 1)
        assert server.http.get("/healthz").status_code == 200


def test_the_client_loses_nothing_to_a_killed_replica_even_after_a_bad_promotion(
    japanese_run, english_run, tmp_path
):
    good = promote(japanese_run)
    with endpoint(tmp_path, max_replicas=1) as server, steady_load(server.url) as answered:
        bad = Store().add(find_model(english_run))
        (bad.path / "lexicon.json").write(b"{}")
        Store().record(bad.manifest.name, "promote", Store().latest())
        wait_for(lambda: answered)
        (replica,) = replicas(server)
        replica.kill()
        replica.wait(10)
        count = len(answered)
        wait_for(lambda: len(answered) > count + 20)
        assert replicas(server) != [replica] and server.http.get("/v1/model").json()["refusal"]
    assert set(answered) == {good}


def test_a_full_queue_answers_503_and_sigterm_finishes_what_was_taken(japanese_run, tmp_path):
    slow = {"body": templated()[0].body * 100, "candidates": 10}
    small = {"max_replicas": 1, "batch_size": 1, "max_queued_requests": 12}
    with endpoint(tmp_path, japanese_run, **small) as server, ThreadPoolExecutor(30) as pool:
        batch = {"postings": [slow] * 20}
        sent = [pool.submit(server.http.post, "/v1/predict/batch", json=batch)]
        wait_for(lambda: replicas(server)[0].cpu_percent(0.2) > 20)
        sent += [pool.submit(server.http.post, "/v1/predict", json=slow) for _ in range(29)]
        wait_for(lambda: sum(one.done() for one in sent) >= 16)
        assert sum(not one.done() for one in sent) > 2, "some should be in Serve's queue"
        server.terminate()
        answers = [one.result() for one in sent]
        assert server.wait(90) == 0
    assert answers[0].status_code == 200
    statuses = {(answer.status_code, answer.headers.get("Retry-After")) for answer in answers}
    assert statuses == {(200, None), (503, "1")}


def test_under_overload_no_request_waits_behind_more_than_the_queue_holds(japanese_run, tmp_path):
    answered, overtaken = Counter(), []
    content = json.dumps({"body": templated()[0].body * 10})

    async def flood(session):
        while answered[200] < 600:
            before = answered[200]
            async with session.post("/v1/predict", data=content) as answer:
                await answer.read()
            answered[answer.status] += 1
            overtaken.append(answered[200] - before)
            await asyncio.sleep(1 if answer.status == 503 else 0)

    async def ask(server):
        connector, headers = aiohttp.TCPConnector(limit=0), dict(server.http.headers)
        async with aiohttp.ClientSession(server.url, connector=connector, headers=headers) as one:
            await asyncio.gather(*(flood(one) for _ in range(400)))

    with endpoint(tmp_path, japanese_run, max_replicas=1, max_queued_requests=64) as server:
        asyncio.run(ask(server))
    # 64 wait and 64 are in the replica; a few more may be on their way.
    assert set(answered) == {200, 503} and sorted(overtaken)[-100] < 220


def test_replicas_on_other_nodes_follow_a_store_in_a_bucket(
    japanese_run, english_run, tmp_path, monkeypatch
):
    monkeypatch.setenv("JOBMTL_API_KEY", KEY)
    with bucket(tmp_path / "s3.log") as s3:
        monkeypatch.setenv("JOBMTL_HOME", f"{s3}/store")
        first = promote(japanese_run)
        with several_nodes(1), endpoint(tmp_path) as server, Client(server.url) as client:
            assert client.predict("経理を募集").model == first
            second = promote(english_run)
            wait_for(lambda: client.predict("Nurse wanted").model == second)


OTHER_APPLICATION = """
import sys, ray
from ray import serve
serve.start(http_options={"host": sys.argv[1], "port": int(sys.argv[2])})
hello = serve.deployment(name="hello", ray_actor_options={"num_cpus": 0})(lambda: "hello")
serve.run(hello.bind(), name="other", route_prefix="/other")
"""


def test_on_a_users_cluster_it_takes_serves_port_and_leaves_other_applications(
    japanese_run, tmp_path, monkeypatch
):
    monkeypatch.setenv("JOBMTL_API_KEY", KEY)
    with several_nodes(head_cpus=1):
        port = free_port()
        subprocess.run(
            [sys.executable, "-c", OTHER_APPLICATION, "127.0.0.1", str(port)], check=True
        )
        elsewhere = run(command("serve", japanese_run, "--port", free_port()))
        assert elsewhere.returncode == 1 and f"port {port}, and can't move" in elsewhere.stderr
        with endpoint(tmp_path, japanese_run, port=port) as server:
            assert Client(server.url).predict("経理を募集").headline
        assert httpx.get(f"{server.url}/other", trust_env=False).text == "hello"
        assert httpx.get(f"{server.url}/healthz", trust_env=False).status_code == 404
