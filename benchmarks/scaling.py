"""How jobmtl's own time grows: with preparation, with a second worker, with ten times the data."""

import argparse
import os
import random
import re
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest.mock import patch

import psutil

from benchmarks.ids import headlines_only
from benchmarks.machine import describe
from jobmtl.cluster.job import Job
from jobmtl.cluster.session import Cluster, ray_session
from jobmtl.cluster.train import train_with_ddp
from jobmtl.config import Config, load_config
from jobmtl.config.tree import TagsConfig
from jobmtl.data.splits import Splits
from jobmtl.schema import Posting
from jobmtl.storage import StoragePath
from jobmtl.text.tokenizer import open_tagger
from jobmtl.training import prepare as preparing
from jobmtl.training.cache import prepare_cached
from jobmtl.training.corpus import Corpus
from jobmtl.training.events import Event, Progress
from jobmtl.training.prepare import Prepared
from jobmtl.training.subtask import with_tags

MINED_POSTINGS, MINED_CLASSES = 20_000, 200


def recombined(postings: list[Posting], times: int) -> list[Posting]:
    """Each has the first half of one posting's sentences, and the second half of another's."""
    generator = random.Random(0)

    def halves(posting: Posting) -> tuple[str, str]:
        sentences = re.split(r"(?<=[。.\n])", posting.body)
        return "".join(sentences[: len(sentences) // 2]), "".join(sentences[len(sentences) // 2 :])

    return [
        replace(posting, body=halves(posting)[0] + halves(generator.choice(postings))[1])
        for posting in postings * times
    ]


def timed_prepare(postings: list[Posting], config: Config) -> tuple[Prepared, float, float]:
    """Also the seconds in all, and those of them spent in fastText."""
    word_vectors, fasttext = vars(preparing)["word_vectors"], [0.0]

    def timed_vectors(*arguments: object) -> object:
        started = time.perf_counter()
        vectors = word_vectors(*arguments)
        fasttext[0] = time.perf_counter() - started
        return vectors

    with patch.object(preparing, "word_vectors", timed_vectors):
        started = time.perf_counter()
        prepared, _ = prepare_cached(Corpus(Splits(postings, postings[:2], []), config))
    return prepared, time.perf_counter() - started, fasttext[0]


def timed_epoch(cluster: Cluster, prepared: Prepared, workers: int) -> tuple[float, float]:
    """Seconds for an epoch's steps, and the most gigabytes that a worker held."""
    progress, memory = [], [0]

    def watch(event: Event) -> None:
        if isinstance(event, Progress):
            progress.append(event)
            if len(progress) % 5 == 0:
                memory.extend(_worker_memory())

    with tempfile.TemporaryDirectory() as scratch:
        plan = cluster.plan(prepared.config.resources, workers)
        job = Job.of(prepared, plan, StoragePath.at(scratch))
        train_with_ddp(job, watch)
    return progress[-1].seconds / progress[-1].epochs_done, max(memory) / 1e9


def _worker_memory() -> list[int]:
    sizes = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.name().startswith("ray::RayTrain"):
                sizes.append(process.memory_info().rss)
    return sizes


def preparation(postings: list[Posting], config: Config) -> None:
    tagger, started = open_tagger(), time.perf_counter()
    for posting in postings:
        tagger.parse(posting.body), tagger.parse(posting.headline)
    mecab = time.perf_counter() - started
    _, seconds, fasttext = timed_prepare(postings, config)
    cached = timed_prepare(postings, config)[1]
    print(f"MeCab alone {mecab:.1f} s; fastText {fasttext:.1f} s")
    rest = seconds - fasttext
    print(f"Preparing, besides fastText: {rest:.1f} s, {rest / mecab:.2f}× MeCab")
    print(f"From the cache: {cached:.2f} s, {cached / seconds:.3f}× preparing")


def two_workers(postings: list[Posting], config: Config) -> None:
    prepared = timed_prepare(postings, config)[0]
    with ray_session() as cluster:
        one, two = (timed_epoch(cluster, prepared, workers)[0] for workers in (1, 2))
    print(f"An epoch: {one:.1f} s on one worker, {two:.1f} s on two, {one / two:.2f}× as fast")


def ten_times(postings: list[Posting], config: Config) -> None:
    figures = []
    with ray_session() as cluster:
        for times in (1, 10):
            prepared, seconds, fasttext = timed_prepare(recombined(postings, times), config)
            epoch, memory = timed_epoch(cluster, prepared, 1)
            figures.append((seconds, seconds - fasttext, epoch))
            print(
                f"{len(prepared.examples):,} postings: preparing {seconds:.1f} s, {fasttext:.1f} s "
                f"of it fastText; an epoch {epoch:.1f} s; the worker held {memory:.2f} GB",
                flush=True,
            )
    ratios = [large / small for small, large in zip(*figures, strict=True)]
    print("Preparing {:.1f}×, or {:.1f}× without fastText; an epoch {:.1f}×".format(*ratios))


def mining(postings: list[Posting], config: Config) -> None:
    many = recombined(postings, -(-MINED_POSTINGS // len(postings)))[:MINED_POSTINGS]
    labelled = [replace(p, categories=(str(row % MINED_CLASSES),)) for row, p in enumerate(many)]
    prepared = timed_prepare(labelled, config)[0]
    print(f"{len(many):,} postings, {len(prepared.examples.tokens.values):,} tokens")
    for variant, count in product(("with_common", "class_free"), (100, 1000)):
        tags, started = (
            TagsConfig.model_validate({"variant": variant, "phrases": count}),
            time.perf_counter(),
        )
        with_tags(prepared.examples, prepared.lexicon, tags)
        print(f"Mining and tagging, {variant}, N = {count}: {time.perf_counter() - started:.1f} s")


def main() -> None:
    parts = {
        "preparation": preparation,
        "two-workers": two_workers,
        "ten-times": ten_times,
        "mining": mining,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path, help="postings with headlines")
    parser.add_argument("--config", default="default")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()

    config = load_config(options.config, ["train.epochs=1", "resources.cpus=1", *options.set])
    print(describe(cores=os.cpu_count()), flush=True)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["JOBMTL_CACHE"] = cache
        parts[options.part](headlines_only(options.data), config)


if __name__ == "__main__":
    main()
