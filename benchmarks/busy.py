"""The CPU time that `jobmtl.load`'s model takes while other processes keep every core busy."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

import jobmtl
from benchmarks.machine import describe
from benchmarks.workload import DECODED_POSTINGS
from jobmtl.data.postings import read_postings


@contextmanager
def busy_cores() -> Iterator[None]:
    spin = [sys.executable, "-c", "while True: pass"]
    spinners = [subprocess.Popen(spin) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def cpu_seconds(path: str, bodies: list[str]) -> dict[str, float]:
    model = jobmtl.load(path)
    started = time.process_time()
    model.predict_many(bodies)
    between = time.process_time()
    for body in bodies:
        model.predict(body)
    return {"In batches": between - started, "One at a time": time.process_time() - between}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path, help="postings")
    options = parser.parse_args()

    bodies = [posting.body for posting in read_postings(options.data).postings[:DECODED_POSTINGS]]
    print(describe())
    # The first pass fills the caches.
    cpu_seconds(options.model, bodies)
    with busy_cores():
        as_loaded = cpu_seconds(options.model, bodies)
        torch.set_num_threads(1)
        on_one = cpu_seconds(options.model, bodies)
    for way, seconds in as_loaded.items():
        print(f"{way}: {seconds:.2f} s of CPU, {seconds / on_one[way]:.2f}× that of one thread")


if __name__ == "__main__":
    main()
