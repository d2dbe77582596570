"""Claiming a run folder for one process, and finding what an interrupted run left in it."""

import fcntl
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

from jobmtl.artifacts.folder import FORMAT_VERSION
from jobmtl.data.labels import relabelled
from jobmtl.data.splits import Splits
from jobmtl.errors import JobmtlError, SettingsError
from jobmtl.runs.folder import PREPARED, SPEC, SPLIT_IDS, Command, RunFolder, RunSpec
from jobmtl.schema import Posting
from jobmtl.storage import StoragePath
from jobmtl.text.vocabulary import FIRST_WORD
from jobmtl.text.words import key_of

# A row is recognised if it has this share of the words that the run prepared under its id, and a
# file is if it has this share of the run's rows. A change of cleaning alters far less.
_MIN_SHARE_OF_WORDS, _MIN_SHARE_OF_ROWS = 0.9, 0.95


@contextmanager
def claimed(folder: RunFolder, spec: RunSpec, resume: bool) -> Iterator[None]:
    """The run is finished if the block is. One that fails with nothing learnt leaves nothing."""
    with _locked(folder.path):
        if folder.path.names():
            earlier = read_spec(folder)
            if earlier is None or earlier.is_finished:
                raise SettingsError(f"{folder.path} already holds something. Give another --out.")
            if not resume:
                raise SettingsError(
                    f"{folder.path} holds an unfinished run. Add --resume, or give another --out."
                )
        folder.save_json(SPEC, spec)
        try:
            yield
        except JobmtlError:
            if not folder.has_progress():
                folder.clear()
            raise
        folder.save_json(SPEC, spec.model_copy(update={"is_finished": True}))
        folder.checkpoints.remove()


def read_spec(folder: RunFolder) -> RunSpec | None:
    spec = folder.read_json(SPEC, RunSpec)
    if spec is not None and spec.format_version > FORMAT_VERSION:
        raise SettingsError(f"{folder.path} was started by a newer jobmtl. Upgrade to resume it.")
    return spec


def unfinished_runs(parent: StoragePath, command: Command) -> list[tuple[RunFolder, RunSpec]]:
    """Those that `command` left under `parent`, latest first."""
    found = []
    for name in reversed(parent.names()):
        with suppress(JobmtlError, OSError):
            spec = read_spec(folder := RunFolder(parent / name))
            if spec and not spec.is_finished and spec.command == command:
                found.append((folder, spec))
    if not found:
        raise SettingsError(
            f"{parent} holds no unfinished run of jobmtl {command}. "
            "Name its folder with --out, or leave out --resume."
        )
    return found


def recover_format_1_splits(folder: RunFolder, postings: Sequence[Posting]) -> Splits | None:
    """Format 1 saved the held-out rows, but of the training rows only their ids and word ids.

    This finds those rows again among `postings`, which may have been cleaned differently since.
    """
    from jobmtl.artifacts.serialization import load_prepared  # these import torch
    from jobmtl.training.checkpoint import CheckpointFolder

    ids = folder.read_json(SPLIT_IDS, dict[str, list[int | str]])
    content = CheckpointFolder(folder.checkpoints / PREPARED).latest()
    if ids is None or content is None:
        return None
    lexicon, _, _, examples = load_prepared(content)
    vocabulary, by_id, train = lexicon.vocabulary, defaultdict(list), []
    for posting in relabelled(postings, {}, lexicon.labels):
        if set(posting.categories).issubset(lexicon.labels):
            by_id[posting.id].append(posting)
    for id_, (start, end) in zip(ids["train"], pairwise(examples.words.offsets), strict=True):
        words = [n for n in examples.words.values[start:end].tolist() if n < len(vocabulary)]
        keys = [key for n in words if (key := vocabulary.keys[n - FIRST_WORD]).isalnum()]
        hits = [sum(map(key_of(row.body).__contains__, keys)) for row in by_id[id_]]
        if hits and max(hits) >= _MIN_SHARE_OF_WORDS * len(keys):
            train.append(by_id[id_].pop(hits.index(max(hits))))
    valid = folder.read_postings("valid.jsonl")
    if not valid or len(train) < _MIN_SHARE_OF_ROWS * len(ids["train"]):
        return None
    return Splits(train, valid, folder.read_postings("test.jsonl"))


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
            pass  # Some network file systems have no locks either.
        yield
    finally:
        with suppress(OSError):
            for folder in created:
                folder.rmdir()
        os.close(descriptor)
