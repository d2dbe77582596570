"""Ray Train runs the training loop on each worker, joined by DDP, and replaces lost workers."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import ray
import ray.train
import torch.distributed as dist
from ray.train.backend import Backend
from ray.train.collective import broadcast_from_rank_zero
from ray.train.torch import TorchConfig, TorchTrainer, get_device
from ray.util.queue import Empty, Queue

from jobmtl.cluster.job import RESTARTS, Job
from jobmtl.cluster.session import failure_cause, on_this_node
from jobmtl.errors import JobmtlError, TrainingError
from jobmtl.training.checkpoint import final_model
from jobmtl.training.events import Event, Trained
from jobmtl.training.loop import TrainingLoop
from jobmtl.training.step import ProcessGroup


def train_with_ddp(job: Job, on_event: Callable[[Event], None]) -> Trained:
    events = Queue(actor_options={"num_cpus": 0, **on_this_node()})
    with tempfile.TemporaryDirectory(prefix="jobmtl-", ignore_cleanup_errors=True) as scratch:
        trainer = TorchTrainer(
            _work,
            train_loop_config={"job": job, "events": events, "scratch": scratch},
            torch_config=FileRendezvous() if job.plan.is_private else None,
            scaling_config=ray.train.ScalingConfig(
                num_workers=job.plan.workers,
                use_gpu=job.plan.gpus > 0,
                resources_per_worker=job.plan.bundle,
            ),
            run_config=ray.train.RunConfig(
                name="train",
                storage_path=scratch,
                failure_config=ray.train.FailureConfig(max_failures=RESTARTS),
            ),
        )
        fitting = _in_background(trainer.fit)
        try:
            for event in _until_done(events, fitting):
                on_event(event)
        except Exception:
            # A pruned trial's workers must end by themselves, or they would keep their resources.
            if job.checkpoints.is_discarded():
                wait([fitting])
            raise
    try:
        fitting.result()
    except ray.train.TrainingFailedError as error:
        raise TrainingError(f"A worker failed: {failure_cause(error)}") from None
    if (trained := final_model(job.checkpoints, job.config)) is None:
        raise TrainingError("The last checkpoint is gone. Check the run folder's disk.")
    return trained


def _work(arguments: dict[str, Any]) -> None:
    job, events = arguments["job"], arguments["events"]
    try:
        job.set_up_worker()
        group = join_process_group(Path(arguments["scratch"]))
        loop = TrainingLoop(ray.get(job.prepared), job.config, group, job.deadline, job.checkpoints)
        for event in loop:
            if group.rank == 0:
                events.put(event)
            if any(group.gather(group.rank == 0 and job.checkpoints.is_discarded())):
                return
    except JobmtlError as error:
        # Not raised, as Ray would start the workers again to meet the same error.
        events.put(error)


def _in_background(fit: Callable[[], ray.train.Result]) -> Future[ray.train.Result]:
    """The calling thread stays free to show progress, and to hear Ctrl-C."""
    future: Future[ray.train.Result] = Future()

    def run() -> None:
        try:
            future.set_result(fit())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _until_done(events: Queue, fitting: Future[ray.train.Result]) -> Iterator[Event]:
    while not (fitting.done() and events.empty()):
        try:
            event = events.get(timeout=0.5)
        except Empty:
            continue
        if isinstance(event, JobmtlError):
            raise event
        yield event


class _NoRendezvous(Backend):
    # NCCL must see the node's other GPUs in order to talk to them directly.
    share_cuda_visible_devices = True


@dataclass
class FileRendezvous(TorchConfig):
    """On a private Ray, workers meet in a file, which `join_process_group` opens.

    Ray Train's own TCP rendezvous opens a port on every interface and makes DNS look-ups.
    """

    @property
    def backend_cls(self) -> type[Backend]:
        return _NoRendezvous


def join_process_group(folder: Path) -> ProcessGroup:
    context = ray.train.get_context()
    group = ProcessGroup(context.get_world_rank(), context.get_world_size(), get_device())
    if group.size > 1 and not dist.is_initialized():
        backend = "nccl" if group.device.type == "cuda" else "gloo"
        # A new file each time, as workers that were lost left theirs half used.
        meeting_file = folder / broadcast_from_rank_zero(uuid4().hex)
        store = dist.FileStore(str(meeting_file), group.size)  # type: ignore[attr-defined]
        dist.init_process_group(backend, store=store, rank=group.rank, world_size=group.size)
    return group
