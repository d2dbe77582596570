"""Ray Train runs the training loop on each worker, joined by DDP."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import ray.train
from ray.train.torch import TorchTrainer
from ray.util.queue import Empty, Queue

from jobmtl.artifacts.folder import Place
from jobmtl.cluster.checkpoints import as_checkpoint, checkpoint_weights
from jobmtl.cluster.rendezvous import FileRendezvous, join_team
from jobmtl.cluster.resources import Plan
from jobmtl.config import Config
from jobmtl.errors import JobmtlError, TrainingError
from jobmtl.model.process import dedicate_process
from jobmtl.training.events import EpochEnd, Event, Trained
from jobmtl.training.loop import TrainingLoop
from jobmtl.training.prepare import Prepared


@dataclass(frozen=True)
class Job:
    """One model to train."""

    prepared: "ray.ObjectRef[Prepared]"
    config: Config
    plan: Plan
    checkpoints: Place
    deadline: float | None = None

    @classmethod
    def of(cls, prepared: Prepared, plan: Plan, checkpoints: Place) -> "Job":
        """The examples go into the object store once, for every worker of every trial."""
        return cls(ray.put(prepared), prepared.config, plan, checkpoints)


def train_with_ddp(job: Job, on_event: Callable[[Event], None]) -> Trained:
    events = Queue(actor_options={"num_cpus": 0})
    trainer = TorchTrainer(
        _work,
        train_loop_config={"job": job, "events": events},
        torch_config=FileRendezvous() if job.plan.is_private else None,
        scaling_config=ray.train.ScalingConfig(
            num_workers=job.plan.workers,
            use_gpu=job.plan.gpus > 0,
            resources_per_worker={"CPU": job.plan.cpus, "GPU": job.plan.gpus},
        ),
        run_config=ray.train.RunConfig(
            name="train",
            storage_path=job.checkpoints.path,
            storage_filesystem=job.checkpoints.filesystem,
            # Only a new best is reported, so the latest checkpoint is the best.
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
        ),
    )
    fitting, history = _in_background(trainer.fit), []
    for event in _until_done(events, fitting):
        if isinstance(event, EpochEnd):
            history.append(event)
        on_event(event)
    try:
        checkpoint = fitting.result().checkpoint
    except ray.train.TrainingFailedError as error:
        raise TrainingError(f"A worker failed: {failure_cause(error)}") from None
    assert checkpoint is not None, "the first epoch is always a new best"
    return Trained(job.config, history, checkpoint_weights(checkpoint))


def failure_cause(error: BaseException) -> str:
    """Without the traceback that Ray puts in the message."""
    cause = getattr(error, "cause", error)
    if isinstance(cause, JobmtlError):
        return str(cause)
    lines = [line for line in str(error).splitlines() if line.strip()]
    return f"{lines[-1].strip()} (Ray's logs have the rest.)"


def _work(arguments: dict[str, Any]) -> None:
    job, events = arguments["job"], arguments["events"]
    dedicate_process(job.plan.cpus)
    team = join_team(Path(job.checkpoints.path, "rendezvous"))
    try:
        loop = TrainingLoop(ray.get(job.prepared), job.config, team, job.deadline)
        for event in loop:
            if isinstance(event, EpochEnd) and event.is_best:
                _report(loop, event)
            if team.rank == 0:
                events.put(event)
    except JobmtlError as error:
        events.put(error)


def _report(loop: TrainingLoop, epoch: EpochEnd) -> None:
    metrics = {"epoch": epoch.epoch, "overall": epoch.overall}
    if loop.team.rank > 0:
        ray.train.report(metrics)
        return
    with as_checkpoint(loop.weights(), ray.train.Checkpoint) as checkpoint:
        ray.train.report(metrics, checkpoint)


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
