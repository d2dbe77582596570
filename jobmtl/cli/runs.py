"""The run folder of a command that learns, and how to come back to it."""

import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from jobmtl.artifacts.store import Store
from jobmtl.cluster import cluster_address
from jobmtl.errors import JobmtlError
from jobmtl.reports.console import say
from jobmtl.runs.folder import RunFolder, RunSpec
from jobmtl.runs.resume import AlreadyFinished, claimed, new_path, unfinished_path
from jobmtl.storage import StoragePath


@contextmanager
def open_run(
    context: typer.Context, out: str | None, resume: bool, recipe: RunSpec
) -> Iterator[RunFolder]:
    if out is not None:
        path = StoragePath.at(out)
    else:
        path = unfinished_path(_runs(), recipe) if resume else new_path(_runs())
    again = shlex.join([*context.obj, *["--resume"] * (not resume)])
    # A job that is stopped, or a spot head that is taken back, should say how to resume too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with claimed(path, recipe, resume) as run:
            try:
                yield run
            except (KeyboardInterrupt, JobmtlError, OSError) as error:
                if isinstance(error, KeyboardInterrupt) or run.has_progress():
                    say(f"\nThe run in {path} is unfinished. To go on with it:\n  {again}")
                raise
    except AlreadyFinished:
        say(f"The run in {path} is already finished.")
        raise typer.Exit from None


def _runs() -> StoragePath:
    """On a cluster, a job's working folder may be temporary, and the head itself may go."""
    return Store().path / "runs" if cluster_address() else StoragePath.at("runs")
