"""Taking hold of a run folder: a new one, or one that the same command left unfinished."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from jobmtl.errors import JobmtlError, SettingsError
from jobmtl.runs.folder import RECIPE, RunFolder, RunSpec
from jobmtl.storage import StoragePath


def new_path(runs: StoragePath) -> StoragePath:
    return runs / f"{datetime.now():%Y%m%d-%H%M%S}-{uuid4().hex[:4]}"


def unfinished_path(runs: StoragePath, asked: RunSpec) -> StoragePath:
    """The latest run like this one; or else the latest, for `claimed` to say how it differs."""
    unfinished = []
    for name in runs.names():
        with suppress(JobmtlError, OSError):
            recipe = RunFolder(runs / name).read_json(RECIPE, RunSpec)
            if recipe and not recipe.is_finished and recipe.command == asked.command:
                unfinished.append((recipe.difference(asked) is None, name))
    if not unfinished:
        raise SettingsError(
            f"{runs} holds no unfinished run of jobmtl {asked.command}. "
            "Name its folder with --out, or leave out --resume."
        )
    return runs / max(unfinished)[1]


@contextmanager
def claimed(path: StoragePath, asked: RunSpec, resume: bool) -> Iterator[RunFolder]:
    """The run is finished if the block is. One that failed with nothing learnt leaves nothing."""
    run = RunFolder(path)
    with _locked(path):
        _check(run, asked, resume)
        run.save_json(RECIPE, asked)
        try:
            yield run
        except JobmtlError:
            if not run.has_progress():
                run.clear()
            raise
        run.save_json(RECIPE, asked.model_copy(update={"is_finished": True}))
        run.checkpoints.remove()


class AlreadyFinished(Exception):
    """No error: there is only nothing left to do."""


def _check(run: RunFolder, asked: RunSpec, resume: bool) -> None:
    if not run.path.names():
        return
    earlier = run.read_json(RECIPE, RunSpec)
    if earlier is None or (earlier.is_finished and not resume):
        raise SettingsError(f"{run.path} already holds something. Give another --out.")
    if not resume:
        raise SettingsError(
            f"{run.path} holds an unfinished run. Add --resume, or give another --out."
        )
    if earlier.format_version > asked.format_version:
        raise SettingsError(f"{run.path} was started by a newer jobmtl. Upgrade to resume it.")
    if difference := earlier.difference(asked):
        raise SettingsError(
            f"The run in {run.path} was started {difference}. "
            "Resume it as it was started, or start anew with another --out."
        )
    if earlier.is_finished:
        run.checkpoints.remove()
        raise AlreadyFinished


@contextmanager
def _locked(path: StoragePath) -> Iterator[None]:
    """The system frees the lock when a process is killed. A bucket has no locks."""
    if not path.is_local:
        yield
        return
    local = Path(path.fs_path)
    try:
        created = [folder for folder in (local, *local.parents) if not folder.exists()]
        local.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(local, os.O_RDONLY)
    except OSError as error:
        raise SettingsError(f"Can't create {path}: {error.strerror}. Give another --out.") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            created = []
            raise SettingsError(
                f"The run in {path} is still going. Wait for it, or give another --out."
            ) from None
        except OSError:
            pass  # Nor have some network file systems.
        yield
    finally:
        with suppress(OSError):
            for folder in created:
                folder.rmdir()
        os.close(descriptor)
