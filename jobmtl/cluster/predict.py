"""Ray Data predicts a large file on several workers, in order and a few windows at a time."""

import logging
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import ray
import ray.data

from jobmtl.artifacts.folder import ModelCopy, ModelFolder
from jobmtl.artifacts.serialization import load_predictor
from jobmtl.cluster.session import failure_cause, on_this_node, ray_session
from jobmtl.config.tree import ResourcesConfig
from jobmtl.data.formats import Row
from jobmtl.data.output import Layout
from jobmtl.data.postings import PostingFile
from jobmtl.errors import ModelError
from jobmtl.inference.predictor import WINDOW
from jobmtl.model.runtime import dedicate_process
from jobmtl.schema import Options

# Each Ray Data row is a pickled window of postings, as Arrow can't hold ids of mixed types.
Packed = dict[str, bytes]

_BYTES_AHEAD_FOR_A_WORKER = 16 * 2**20


class _Worker:
    def __init__(
        self, model: "ray.ObjectRef[ModelCopy]", options: Options, layout: Layout, threads: int
    ) -> None:
        dedicate_process(threads)
        folder = ray.get(model)
        self._predict = partial(load_predictor(folder).stream, **options)
        self._name, self._layout = folder.manifest.name, layout

    def __call__(self, packed: Packed) -> Packed:
        window = pickle.loads(packed["window"])
        rows = list(self._layout.rows(window, self._predict, self._name))
        return {"window": pickle.dumps(rows)}


@contextmanager
def predict_on_workers(
    model: ModelFolder, file: PostingFile, options: Options, workers: int
) -> Iterator[Iterator[tuple[int, Row]]]:
    """The file is read on this node, and the model is sent from it."""

    def read(_: object) -> Iterator[Packed]:
        return ({"window": pickle.dumps(window)} for window in file.windows(WINDOW))

    with ray_session() as cluster:
        plan = cluster.plan(ResourcesConfig(), workers)
        _stream_quietly(workers)
        # The reader asks for no CPU, or it would wait for ever when the workers hold them all.
        reader = {"num_cpus": 0, **on_this_node()}
        predicted = (
            ray.data.from_items([0])
            .flat_map(read, **reader)
            .map(
                _Worker,
                fn_constructor_args=(
                    ray.put(ModelCopy(model)),
                    options,
                    Layout.of(file),
                    plan.cpus,
                ),
                compute=ray.data.ActorPoolStrategy(size=workers),
                num_cpus=plan.cpus,
                num_gpus=plan.gpus,
            )
        )
        batches: Any = predicted.iter_batches(batch_size=None, batch_format="pyarrow")
        done = (window for batch in batches for window in batch["window"].to_pylist())
        try:
            with _without_stderr():
                first = next(done)
            yield (row for window in chain([first], done) for row in pickle.loads(window))
        except ray.exceptions.RayError as error:
            raise ModelError(f"A worker failed: {failure_cause(error)}") from None


@contextmanager
def _without_stderr() -> Iterator[None]:
    """Ray's core prints an error about how Ray Data starts any actor, though nothing is wrong."""
    kept = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _stream_quietly(workers: int) -> None:
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    # Each window is a block of its own.
    context.target_max_block_size = 1
    context.execution_options.preserve_order = True
    context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(
        object_store_memory=workers * _BYTES_AHEAD_FOR_A_WORKER
    )
