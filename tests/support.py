"""Small data, small models, and ways to run the command."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import psutil
import torch

from jobmtl.config import Config, load_config, with_settings
from jobmtl.data.output import write_rows
from jobmtl.data.postings import as_row, read_postings
from jobmtl.data.splits import Splits
from jobmtl.errors import EndpointError
from jobmtl.pipeline.steps import prepare_run
from jobmtl.runs.finish import finish
from jobmtl.runs.folder import RunFolder
from jobmtl.schema import Posting
from jobmtl.storage import StoragePath
from jobmtl.training import prepare as preparing
from jobmtl.training.batching import shard_of
from jobmtl.training.corpus import Corpus
from jobmtl.training.loop import TrainingLoop, train_alone
from jobmtl.training.step import ProcessGroup

CPU = torch.device("cpu")
TINY = {
    "vectors.size": 16,
    "vectors.epochs": 0,
    "model.hidden_size": 32,
    "model.dropout": 0,
    "model.word_dropout": 0,
    "train.epochs": 1,
    "train.learning_rate": 0.01,
    "train.precision": "fp32",
}
TINY_FLAGS = [part for key, value in TINY.items() for part in ("--set", f"{key}={value}")]
JOBS = {"Data Analyst": "Office", "Night Nurse": "Care", "Bus Driver": "Transport"}


def tiny(settings=None, preset="default") -> Config:
    return with_settings(load_config(preset), TINY | (settings or {}))


@cache
def templated() -> list[Posting]:
    """900 model-written Japanese postings, so alike that a tiny network learns them in seconds."""
    return read_postings(Path(__file__).with_name("data") / "templated.jsonl.gz").postings


def english(count, seed=0) -> list[Posting]:
    """Each names a company that no other row has, which the headline must copy."""
    random = np.random.default_rng(seed)

    def word():
        return "".join(random.choice(list("bcdfgklmnprstvz"), size=7))

    postings = []
    for number in range(count):
        job, company = list(JOBS)[number % len(JOBS)], word().capitalize()
        filler = " ".join(word() for _ in range(random.integers(3, 9)))
        body = f"{filler}. {company} seeks a {job.lower()}. {word()} {word()}."
        postings.append(Posting(f"{seed}-{number}", body, f"{job} at {company}", job, (JOBS[job],)))
    return postings


def marked(postings, *tasks):
    """With exactly these answers marked as model-labelled."""
    return [replace(posting, model_labelled=tasks) for posting in postings]


def corpus_of(train, valid, config):
    return Corpus(Splits(train, valid, []), config)


def prepare(train, valid, config):
    return preparing.prepare(corpus_of(train, valid, config))


def learner_for(postings, settings=None, preset="default"):
    prepared = prepare(postings, postings[:2], tiny(settings, preset))
    loop = TrainingLoop(prepared, prepared.config, ProcessGroup())
    return loop.learner, replace(prepared, examples=loop.examples)


def batch_of(prepared, *rows):
    return prepared.examples.batch(np.array(rows))


def shard(prepared, rows):
    return shard_of(prepared.examples, np.array(rows), ProcessGroup())


def save_run(folder, train, held_out, settings=None, preset="default"):
    """The steps of `jobmtl.train`, with the loop in this process and not on Ray."""
    splits = Splits(train, held_out[::2], held_out[1::2])
    run = RunFolder(StoragePath.at(folder))
    corpus, prepared = prepare_run(run, splits, tiny(settings, preset))
    run.save_inputs(splits, prepared.vectors)
    trained = train_alone(prepared, prepared.config, lambda event: None, CPU)
    run.checkpoints.remove()
    return finish(run, corpus, prepared, [trained]).model


def save_postings(postings, path):
    write_rows(map(as_row, postings), StoragePath.at(path))
    return path


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def command(*arguments):
    return [sys.executable, "-m", "jobmtl", *map(str, arguments)]


def run(arguments):
    return subprocess.run(arguments, capture_output=True, text=True, timeout=300)


@contextmanager
def running(arguments, log, **options):
    """A process that is asked to stop at the end, and killed with its children if it won't."""
    with log.open("w") as stream:
        process = psutil.Popen(
            arguments,
            stdout=stream,
            stderr=subprocess.STDOUT,
            # A shell makes its background jobs ignore Ctrl-C, and their children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            children = process.children(recursive=True)
            process.terminate()
            psutil.wait_procs([process], timeout=30)
            for survivor in still_running([process, *children]):
                with suppress(psutil.NoSuchProcess):
                    survivor.kill()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(EndpointError):
            if result := condition():
                return result
        time.sleep(0.2)
    raise AssertionError(f"Still waiting after {seconds} s")


def listening_hosts(process):
    hosts = set()
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            hosts |= {c.laddr.ip for c in member.net_connections() if c.status == "LISTEN"}
    return {host.removeprefix("::ffff:") for host in hosts}


def still_running(processes):
    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if is_running(process)]
