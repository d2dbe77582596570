"""How jobmtl's own time and memory grow: with the rows, the categories and a second worker."""

import argparse
import os
import random
import re
import resource
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import cycle, islice, product
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import psutil
import torch

from benchmarks.ids import headlines_only
from benchmarks.machine import describe
from jobmtl.cluster.job import Job
from jobmtl.cluster.session import Cluster, ray_session
from jobmtl.cluster.train import train_with_ddp
from jobmtl.config import Config, load_config
from jobmtl.config.loading import GivenSettings
from jobmtl.config.tree import TagsConfig
from jobmtl.data.output import write_rows
from jobmtl.data.postings import as_row, read_postings
from jobmtl.data.splits import Splits
from jobmtl.evaluation.baselines import Baselines
from jobmtl.model.runtime import dedicate_process
from jobmtl.pipeline.run import RunRequest, load_run
from jobmtl.pipeline.steps import prepare_run
from jobmtl.schema import Posting
from jobmtl.signals.auxiliary import AuxiliaryModels
from jobmtl.signals.classifiers import LinearClassifier
from jobmtl.signals.tfidf import Terms
from jobmtl.storage import StoragePath
from jobmtl.text.hashing import HashedTokens
from jobmtl.text.tokenizer import open_tagger
from jobmtl.training import prepare as preparing
from jobmtl.training.cache import prepare_cached
from jobmtl.training.corpus import Corpus
from jobmtl.training.events import Event, Progress
from jobmtl.training.loop import TrainingLoop
from jobmtl.training.prepare import Prepared
from jobmtl.training.step import ProcessGroup
from jobmtl.training.subtask import with_tags

MINED_POSTINGS, MINED_CLASSES = 20_000, 200
CATEGORY_COUNTS, ROWS_PER_CATEGORY = (200, 2000), 10
STEPS = 200


def recombinations(postings: list[Posting]) -> Iterator[Posting]:
    """Without end: the first half of each posting's sentences, and the second half of another's."""
    generator = random.Random(0)

    @cache
    def halves(body: str) -> tuple[str, str]:
        sentences = re.split(r"(?<=[。.\n])", body)
        return "".join(sentences[: len(sentences) // 2]), "".join(sentences[len(sentences) // 2 :])

    for posting in cycle(postings):
        other = generator.choice(postings)
        yield replace(posting, body=halves(posting.body)[0] + halves(other.body)[1])


def recombined(postings: list[Posting], times: int) -> list[Posting]:
    return list(islice(recombinations(postings), times * len(postings)))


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
    progress, sizes = [], [0]

    def watch(event: Event) -> None:
        if isinstance(event, Progress):
            progress.append(event)
            if len(progress) % 5 == 0:
                sizes.extend(_worker_memory())

    with tempfile.TemporaryDirectory() as scratch:
        plan = cluster.plan(prepared.config.resources, workers)
        job = Job.of(prepared, plan, StoragePath.at(scratch))
        train_with_ddp(job, watch)
    return progress[-1].seconds / progress[-1].epochs_done, max(sizes) / 1e9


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
            epoch, held = timed_epoch(cluster, prepared, 1)
            figures.append((seconds, seconds - fasttext, epoch))
            print(
                f"{len(prepared.examples):,} postings: preparing {seconds:.1f} s, {fasttext:.1f} s "
                f"of it fastText; an epoch {epoch:.1f} s; the worker held {held:.2f} GB",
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


def categories(postings: list[Posting], config: Config) -> None:
    few, many = (timed_classifiers(postings, count, config) for count in CATEGORY_COUNTS)
    print(f"Ten times the categories and rows: {many / few:.1f}× the time")


def timed_classifiers(postings: list[Posting], count: int, config: Config) -> float:
    """A row's category is the posting that its first half came from. Returns the SVM's seconds."""
    labels = list(map(str, range(count)))
    sources = random.Random(0).sample(postings, count)
    rows = recombined(
        [replace(p, categories=(label,)) for p, label in zip(sources, labels, strict=True)],
        ROWS_PER_CATEGORY + 1,
    )
    corpus = Corpus(Splits(rows[count:], rows[:count], []), config)
    index = corpus.index
    # This compiles the solver, which would otherwise count against the smaller case alone.
    LinearClassifier.fit(index, labels[:2], balanced=True)

    tracemalloc.start()
    started = time.process_time()
    classifier = LinearClassifier.fit(index, labels, balanced=True)
    seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    vectors = (index.tfidf.vector(Terms.of(HashedTokens.of(body.pieces))) for body in corpus.valid)
    right = sum(classifier.margins(vector).argmax() == n for n, vector in enumerate(vectors))

    started = time.process_time()
    AuxiliaryModels.fit(index, labels, ["headline"], corpus.tokenizer)
    Baselines.fit(index)
    print(
        f"{count:,} categories: the SVM takes {seconds:.1f} s and at most {peak / 1e6:.0f} MB, "
        f"with accuracy {right / count:.3f}; the auxiliary models and baselines take "
        f"{time.process_time() - started:.1f} s in all",
        flush=True,
    )
    return seconds


def memory(data: Path, rows: int, config: Config) -> None:
    postings = islice(recombinations(read_postings(data).postings), rows)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "postings.jsonl")
        numbered = (as_row(posting) | {"id": number} for number, posting in enumerate(postings))
        write_rows(numbered, StoragePath.at(file))
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            fresh.submit(begin_training, file, config).result()


def begin_training(file: Path, config: Config) -> None:
    """What `jobmtl train` does until it has taken `STEPS` steps, but in one process."""
    started = time.perf_counter()

    def report(stage: str) -> None:
        # Linux counts it in kibibytes.
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(
            f"{stage}: {time.perf_counter() - started:.1f} s, {time.process_time():.1f} s of CPU, "
            f"at most {peak / 1e9:.3f} GB",
            flush=True,
        )

    report("Started")
    settings = GivenSettings(None, config.model_dump())
    request = RunRequest("train", file, None, None, settings, {}, {"workers": 1})
    run = load_run(request, file.parent / "run", resume=False)
    report("Read and split")
    with run.in_progress():
        report("Saved the rows")
        # `train` keeps the corpus until it has calibrated the model.
        corpus, prepared = prepare_run(run.folder, run.folds[0], run.spec.config)
        run.folder.save_inputs(corpus.splits, prepared.vectors)
        report("Prepared")
        dedicate_process(config.resources.cpus or 1)
        loop = TrainingLoop(prepared, prepared.config, ProcessGroup(device=torch.device("cpu")))
        for _ in loop:
            if loop.state.steps >= STEPS:
                break
        report("Trained")


def main() -> None:
    parts: dict[str, Callable[[list[Posting], Config], None]] = {
        "preparation": preparation,
        "two-workers": two_workers,
        "ten-times": ten_times,
        "mining": mining,
        "categories": categories,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*parts, "memory"])
    parser.add_argument("data", type=Path, help="postings with headlines")
    parser.add_argument("--rows", type=int, default=500_000, help="how many `memory` trains on")
    parser.add_argument("--config", default="default")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()

    config = load_config(options.config, ["train.epochs=1", "resources.cpus=1", *options.set])
    print(describe(cores=os.cpu_count()), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["JOBMTL_CACHE"] = folder
        if options.part == "memory":
            memory(options.data, options.rows, config)
        else:
            parts[options.part](headlines_only(options.data), config)


if __name__ == "__main__":
    main()
