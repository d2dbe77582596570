"""Times whole commands, and prediction, in this checkout and then in an earlier commit."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.everywhere import FEW, save
from benchmarks.machine import describe
from jobmtl.data.postings import read_postings
from jobmtl.sample import SAMPLE_PATH

Seconds = dict[str, float]


@dataclass(frozen=True)
class Version:
    source: Path
    scratch: Path
    """Its store, its runs and its caches, Numba's included. It starts empty."""
    cores: int

    def python(self, *arguments: object) -> str:
        folders = {"JOBMTL_HOME": "store", "JOBMTL_CACHE": "cache", "NUMBA_CACHE_DIR": "numba"}
        variables = {name: str(self.scratch / folder) for name, folder in folders.items()}
        result = subprocess.run(
            [sys.executable, "-m", *map(str, arguments)],
            cwd=self.source,
            env=os.environ | variables | {"PYTHONPATH": str(self.source)},
            capture_output=True,
            text=True,
        )
        if result.returncode:
            sys.exit(result.stderr)
        return result.stdout

    def timed_run(self, *arguments: object, out: str = "run") -> float:
        started = time.perf_counter()
        self.python("jobmtl", *arguments, "--out", self.scratch / out)
        return time.perf_counter() - started


def corpus(version: Version, folder: Path) -> Seconds:
    train, valid, test = (folder / f"{split}.jsonl.gz" for split in ("train", "valid", "test"))
    cpus = f"resources.cpus={version.cores}"
    seconds = version.timed_run("train", train, "--valid", valid, "--test", test, "--set", cpus)
    model, threads = version.scratch / "run", ["--threads", version.cores]
    rates = json.loads(version.python("benchmarks.predictor", model, test, *threads))
    return {
        "`train`": seconds,
        "1,000 predictions, in batches": 1000 / rates["batches"],
        "1,000 predictions, one at a time": 1000 / rates["single"],
    }


def ten_rows(version: Version, folder: Path) -> Seconds:
    postings = read_postings(folder / "train.jsonl.gz").postings
    save(postings[:FEW], train := version.scratch / "train.jsonl")
    save(postings[-FEW:], valid := version.scratch / "valid.jsonl")
    arguments = "train", train, "--valid", valid
    return {
        f"`train` on {FEW} rows": version.timed_run(*arguments),
        "The same again, with full caches": version.timed_run(*arguments, out="again"),
    }


def search(version: Version, folder: Path) -> Seconds:
    return {"`tune`, four trials": version.timed_run("tune", SAMPLE_PATH, "--trials", 4)}


def main() -> None:
    parts: dict[str, Callable[[Version, Path], Seconds]] = {
        part.__name__.replace("_", "-"): part for part in (corpus, ten_rows, search)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("data", type=Path, help="a folder of train, valid and test .jsonl.gz")
    parser.add_argument("--part", choices=parts, action="append")
    options = parser.parse_args()

    here, cores = Path(__file__).parents[1], len(os.sched_getaffinity(0))
    print(describe(cores=cores), f"\n\n| | Now | {options.commit} | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", options.commit], cwd=here)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)

        def measure(part: str, source: Path) -> Seconds:
            with tempfile.TemporaryDirectory() as scratch:
                return parts[part](Version(source, Path(scratch), cores), options.data.resolve())

        for part in options.part or parts:
            now, then = measure(part, here), measure(part, Path(earlier))
            for name in now:
                times = f"{now[name]:.1f} s | {then[name]:.1f} s"
                print(f"| {name} | {times} | {then[name] / now[name]:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
