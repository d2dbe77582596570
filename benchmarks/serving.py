"""What HTTP costs: the endpoint against the same model in process, and against an empty handler.

The load comes from this process, on the same cores, and goes only to loopback.
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from itertools import cycle, islice

import aiohttp
import psutil
from ray import serve

import jobmtl
from benchmarks.machine import describe
from jobmtl.artifacts.store import find_model
from jobmtl.config.serving import ServeSettings
from jobmtl.data.postings import read_postings
from jobmtl.demo import free_port
from jobmtl.inference.predictor import Predictor
from jobmtl.model.runtime import dedicate_process
from jobmtl.schema import MAX_POSTINGS_PER_REQUEST
from jobmtl.serving.server import serving

POSTINGS, CLIENTS, TIMED_SINGLY, OVERLOAD = 1024, 32, 150, 5

Post = Callable[[str, bytes], Awaitable[int]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", help="postings that the model didn't train on")
    parser.add_argument("--replicas", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--overload-seconds", type=int, default=120)
    options = parser.parse_args()

    bodies = [posting.body for posting in read_postings(options.data).postings]
    random.Random(0).shuffle(bodies)
    dedicate_process()
    print(describe(cores=os.cpu_count()), f"{options.replicas} replica(s)", sep=", ")
    count = options.replicas
    settings = ServeSettings(min_replicas=count, max_replicas=count)
    with serving(find_model(options.model), settings, "127.0.0.1", free_port()) as running:
        empty = serve.deployment(name="empty", ray_actor_options={"num_cpus": 0})(lambda: "")
        serve.run(empty.bind(), name="empty", route_prefix="/empty")
        bodies = list(islice(cycle(bodies), POSTINGS))
        asyncio.run(measure(running.url, jobmtl.load(options.model), bodies, options))


async def measure(
    url: str, model: Predictor, bodies: list[str], options: argparse.Namespace
) -> None:
    async with aiohttp.ClientSession(
        url,
        connector=aiohttp.TCPConnector(limit=2000),
        headers={"Content-Type": "application/json"},
    ) as session:

        async def post(route: str, content: bytes) -> int:
            async with session.post(route, data=content) as answer:
                await answer.read()
                return answer.status

        singles = [json.dumps({"body": body}).encode() for body in bodies]
        await rate(post, "/v1/predict", singles[: 4 * CLIENTS], CLIENTS)
        model.predict_many(bodies[:CLIENTS])
        rounds = [await one_round(post, model, bodies, singles) for _ in range(options.rounds)]
        for name in rounds[0]:
            values = [figures[name] for figures in rounds]
            spread = f"({min(values):.2f} to {max(values):.2f})"
            print(f"{name:48} {statistics.median(values):7.2f} {spread}", flush=True)
        if options.overload_seconds:
            capacity = statistics.median(figures["single, postings a second"] for figures in rounds)
            await overload(post, singles, OVERLOAD * capacity, options.overload_seconds)


async def one_round(
    post: Post, model: Predictor, bodies: list[str], singles: list[bytes]
) -> dict[str, float]:
    step = MAX_POSTINGS_PER_REQUEST
    batches = [
        json.dumps({"postings": [{"body": body} for body in bodies[at : at + step]]}).encode()
        for at in range(0, len(bodies), step)
    ]
    batch = step * await rate(post, "/v1/predict/batch", batches, clients=2)
    in_process = len(bodies) / seconds_of(model.predict_many, bodies)
    single = await rate(post, "/v1/predict", singles, CLIENTS)

    # In turn for each posting, so that the machine's drift cancels.
    added, empty = [], []
    for body, content in zip(bodies[:TIMED_SINGLY], singles, strict=False):
        added.append(await latency(post, "/v1/predict", content) - seconds_of(model.predict, body))
        empty.append(await latency(post, "/empty", content))
    return {
        "predict_many, postings a second": in_process,
        "batch route, postings a second": batch,
        "single, postings a second": single,
        "batch route over predict_many": batch / in_process,
        "single over predict_many": single / in_process,
        "median ms that HTTP adds": 1000 * statistics.median(added),
        "median ms of an empty handler": 1000 * statistics.median(empty),
        "added over empty": statistics.median(added) / statistics.median(empty),
    }


async def overload(post: Post, singles: list[bytes], per_second: float, seconds: int) -> None:
    """Requests arrive on a clock, whether or not the earlier ones were answered."""
    usual = statistics.median([await latency(post, "/v1/predict", one) for one in singles[:30]])
    statuses, waits = Counter[int | str](), dict[int | str, list[float]]()
    memory, under_way, started, sent = (
        list[int](),
        set[asyncio.Task[None]](),
        time.perf_counter(),
        0,
    )

    async def send(content: bytes) -> None:
        began = time.perf_counter()
        try:
            status: int | str = await post("/v1/predict", content)
        except aiohttp.ClientError as error:
            status = type(error).__name__
        statuses[status] += 1
        waits.setdefault(status, []).append(time.perf_counter() - began)

    while (elapsed := time.perf_counter() - started) < seconds:
        while sent < elapsed * per_second:
            under_way.add(task := asyncio.create_task(send(singles[sent % len(singles)])))
            task.add_done_callback(under_way.discard)
            sent += 1
        if elapsed >= len(memory) * seconds / 6:
            memory.append(serve_megabytes())
        await asyncio.sleep(0.01)
    ended, memory = time.perf_counter(), [*memory, serve_megabytes()]
    while time.perf_counter() - ended < 60:
        if not under_way and await latency(post, "/v1/predict", singles[0]) < 3 * usual:
            break
        await asyncio.sleep(0.05)
    print(f"Overload: {sent / seconds:.0f} requests a second for {seconds} s")
    for status, count in statuses.most_common():
        print(f"  {status}: {count:,}, median {statistics.median(waits[status]):.3f} s")
    print(f"  MB of the proxy and replicas, start to end: {' '.join(map(str, memory))}")
    print(f"  Back to normal after {time.perf_counter() - ended:.1f} s")


async def rate(post: Post, route: str, contents: Sequence[bytes], clients: int) -> float:
    left, started = iter(contents), time.perf_counter()

    async def client() -> None:
        for content in left:
            await latency(post, route, content)

    await asyncio.gather(*(client() for _ in range(clients)))
    return len(contents) / (time.perf_counter() - started)


async def latency(post: Post, route: str, content: bytes) -> float:
    started = time.perf_counter()
    if (status := await post(route, content)) != 200:
        raise RuntimeError(f"{route} answered {status}")
    return time.perf_counter() - started


def seconds_of(call: Callable[..., object], argument: object) -> float:
    started = time.perf_counter()
    call(argument)
    return time.perf_counter() - started


def serve_megabytes() -> int:
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if any(name in " ".join(child.cmdline()) for name in ("ProxyActor", "ServeReplica")):
                total += child.memory_info().rss
    return total // 10**6


if __name__ == "__main__":
    main()
