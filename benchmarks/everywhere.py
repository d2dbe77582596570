"""Times every command, library call and route on ten rows and on many. Prints a Markdown table."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import psutil
import pyarrow

import jobmtl
from benchmarks.machine import describe
from benchmarks.scaling import recombined
from jobmtl.artifacts.store import find_model
from jobmtl.config.serving import ServeSettings
from jobmtl.data.output import ROW_FORMATS, Layout, write_rows
from jobmtl.data.postings import open_postings, read_postings
from jobmtl.demo import free_port
from jobmtl.schema import Posting, Prediction
from jobmtl.serving.server import serving
from jobmtl.storage import StoragePath

FEW, READ, PREDICTED, STEPS = 10, 100_000, 5000, 200
_COLUMNS = ("id", "body", "headline", "phrase", "category")

Step = Callable[[int], object]
"""Does its work on that many rows. A command returns its peak memory in MB."""


def save(postings: list[Posting], path: Path) -> None:
    cells = ((p.id, p.body, p.headline, p.phrase, p.answer("category")) for p in postings)
    rows = (dict(zip(_COLUMNS, own, strict=True)) for own in cells)
    write_rows(rows, StoragePath.at(path), dict.fromkeys(_COLUMNS, pyarrow.string()))


def command(*arguments: object) -> float:
    """The most that any one of its processes held."""
    line = [sys.executable, "-m", "jobmtl", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        process, peak = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=log), 0
        while process.poll() is None:
            with suppress(psutil.Error):
                members = [process, *process.children(recursive=True)]
                peak = max(peak, *(member.memory_info().rss for member in members))
                process.wait(0.25)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read())
    return peak / 1e6


def files(postings: list[Posting], model: str, folder: Path) -> Iterator[tuple[str, int, Step]]:
    def read(suffix: str, count: int) -> None:
        assert sum(1 for _ in open_postings(folder / f"{count}{suffix}")) == count

    def write(suffix: str, count: int) -> None:
        layout = Layout.of(open_postings(folder / f"{FEW}.jsonl"))
        pairs = islice(cycle(zip(entries, predictions, strict=True)), count)
        rows = (layout.row(*pair) for pair in pairs)
        write_rows(rows, StoragePath.at(folder / f"out{suffix}"), layout.types)

    entries = list(islice(open_postings(folder / f"{PREDICTED}.jsonl"), 200))
    predictions: list[Prediction] = jobmtl.load(model).predict_many(p.body for p in postings[:200])
    for suffix in ROW_FORMATS:
        for count in (FEW, READ):
            save(postings[:count], folder / f"{count}{suffix}")
        yield f"Reading `{suffix}`", READ, partial(read, suffix)
    for suffix in ROW_FORMATS:
        yield f"Writing predictions as `{suffix}`", READ, partial(write, suffix)
    yield "`jobmtl check`", READ, lambda count: command("check", folder / f"{count}.csv")


def commands(postings: list[Posting], model: str, folder: Path) -> Iterator[tuple[str, int, Step]]:
    def on_rows(*before: object) -> Step:
        return lambda count: command(*before, folder / f"{count}.jsonl")

    yield "`jobmtl predict`", PREDICTED, on_rows("predict", model)
    yield "`jobmtl predict --workers 2`", PREDICTED, on_rows("predict", "--workers", 2, model)
    yield "`jobmtl evaluate`", PREDICTED, on_rows("evaluate", model)
    yield "`jobmtl models promote`", 0, lambda _: command("models", "promote", model)
    yield "`jobmtl models list`", 0, lambda _: command("models", "list")


def learning(postings: list[Posting], model: str, folder: Path) -> Iterator[tuple[str, int, Step]]:
    def learn(verb: str, count: int, *more: object) -> float:
        held = ["--valid", folder / f"{FEW}.jsonl"] * (verb != "ablate")
        out = ["--out", folder / f"{verb}-{count}", "--set", "train.epochs=1"]
        return command(verb, folder / f"{count}.jsonl", *held, *out, *more)

    save(postings[: STEPS * 16], folder / f"{STEPS * 16}.jsonl")
    save(postings[:100], folder / "100.jsonl")
    yield f"`jobmtl train`, {STEPS} steps, empty cache", STEPS * 16, partial(learn, "train")
    yield "`jobmtl tune`, two such trials", STEPS * 16, lambda n: learn("tune", n, "--trials", 2)
    yield "`jobmtl ablate --folds 2`, 100 rows", 0, lambda _: learn("ablate", 100, "--folds", 2)


def calls(postings: list[Posting], model: str, folder: Path) -> Iterator[tuple[str, int, Step]]:
    bodies, loaded = [posting.body for posting in postings], jobmtl.load(model)
    yield "`jobmtl.load`", 0, lambda _: jobmtl.load(model)
    yield "`predict`, in turn", 0, lambda count: [*map(loaded.predict, bodies[:count])]
    yield "`predict_many`", PREDICTED, lambda count: loaded.predict_many(bodies[:count])
    source, settings = find_model(model), ServeSettings(max_replicas=1)
    with (
        serving(source, settings, "127.0.0.1", free_port()) as running,
        jobmtl.Client(running.url) as http,
    ):
        yield "`GET /v1/model`", 0, lambda _: http.model()
        yield "`POST /v1/predict`, in turn", 0, lambda count: [*map(http.predict, bodies[:count])]
        yield "`POST /v1/predict/batch`", PREDICTED, lambda count: http.predict_many(bodies[:count])


def timed(step: Step, count: int) -> str:
    started = time.perf_counter()
    result = step(count)
    seconds = time.perf_counter() - started
    return f"{seconds:.{3 if seconds < 0.1 else 1 if seconds >= 1 else 2}f} s" + (
        f", {result:.0f} MB" if isinstance(result, float) else ""
    )


def main() -> None:
    parts = {part.__name__: part for part in (files, commands, learning, calls)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", help="postings to recombine, which the model didn't train on")
    parser.add_argument("--part", choices=parts, action="append")
    options = parser.parse_args()

    few = read_postings(options.data).postings
    many = recombined(few, -(-READ // len(few)))[:READ]
    postings = [replace(posting, id=f"{number:06}") for number, posting in enumerate(many)]
    print(describe(cores=os.cpu_count()), f"\n\n| | {FEW} rows | Many | Rows |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.update(JOBMTL_HOME=f"{folder}/store", JOBMTL_CACHE=f"{folder}/cache")
        for count in (FEW, PREDICTED):
            save(postings[:count], folder / f"{count}.jsonl")
        for part in options.part or parts:
            for name, count, step in parts[part](postings, options.model, folder):
                large = f"{timed(step, count)} | {count:,}" if count else " | "
                print(f"| {name} | {timed(step, FEW)} | {large} |", flush=True)


if __name__ == "__main__":
    main()
