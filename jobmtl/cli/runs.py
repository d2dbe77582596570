"""The run folder of a command that learns, and how to come back to it."""

import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from jobmtl.artifacts.store import Store
from jobmtl.cli.console import say
from jobmtl.cluster import cluster_address
from jobmtl.data.place import Place
from jobmtl.errors import JobmtlError
from jobmtl.training.recipe import Recipe
from jobmtl.training.resuming import AlreadyFinished, claimed, new_place, unfinished_place
from jobmtl.training.run_folder import RunFolder


@contextmanager
def open_run(
    context: typer.Context, out: str | None, resume: bool, recipe: Recipe
) -> Iterator[RunFolder]:
    if out is not None:
        place = Place.at(out)
    else:
        place = unfinished_place(_runs(), recipe) if resume else new_place(_runs())
    again = shlex.join([*context.obj, *["--resume"] * (not resume)])
    # A job that is stopped, or a spot head that is taken back, should say how to resume too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with claimed(place, recipe, resume) as run:
            try:
                yield run
            except (KeyboardInterrupt, JobmtlError, OSError) as error:
                if isinstance(error, KeyboardInterrupt) or run.has_progress():
                    say(f"\nThe run in {place} is unfinished. To go on with it:\n  {again}")
                raise
    except AlreadyFinished:
        say(f"The run in {place} is already finished.")
        raise typer.Exit from None


def _runs() -> Place:
    """On a cluster, a job's working folder may be temporary, and the head itself may go."""
    return Store().place / "runs" if cluster_address() else Place.at("runs")
