"""Prepared data kept between runs, in `JOBMTL_CACHE` or the user's cache folder."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from safetensors import SafetensorError

import jobmtl
from jobmtl.config import Config
from jobmtl.data.place import Place
from jobmtl.schema import Posting
from jobmtl.text.mecab import dictionary_identity
from jobmtl.training.hub import open_backbone
from jobmtl.training.packing import pack, unpack
from jobmtl.training.prepare import Prepared, prepare

MAX_BYTES = 4 * 2**30
_SUFFIX = ".prepared"
_OURS = (_SUFFIX, ".partial")
# The code that shapes prepared data is part of the key, so no upgrade can meet stale data.
_SOURCES = (
    "text/*.*",
    "data/duplicates.py",
    "signals/*.py",
    *(f"model/{name}.py" for name in ("batch", "examples", "reading")),
    *(f"training/{name}.py" for name in ("outputs", "packing", "prepare", "tokenized")),
)
_LIBRARIES = ("fugashi", "fasttext-community", "scikit-learn")


def prepare_cached(
    train: Sequence[Posting], valid: Sequence[Posting], config: Config
) -> tuple[Prepared, bool]:
    """Also says whether it was cached. A cache that can't be read or written costs only time."""
    path = cache_folder() / f"{cache_key(train, config)}{_SUFFIX}"
    with suppress(OSError, ValueError, SafetensorError):
        parts = unpack(path.read_bytes())
        path.touch()
        return Prepared.of(config, *parts, valid), True
    prepared = prepare(train, valid, config)
    with suppress(OSError):
        # Private, since postings can be read back from their ids.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        Place.at(path).write(pack(prepared))
        _trim(path.parent)
    return prepared, False


def cache_folder() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("JOBMTL_CACHE") or caches / "jobmtl").expanduser()


def cache_key(train: Sequence[Posting], config: Config) -> str:
    package = Path(jobmtl.__file__).parent
    files = [path for pattern in _SOURCES for path in sorted(package.glob(pattern))]
    files += [Path(config.vectors.path).expanduser()] if config.vectors.path else []
    digest = hashlib.sha256(config.model_dump_json(include={"text", "vectors"}).encode())
    digest.update(
        f"{dictionary_identity(config.text.dictionary)} {[*map(version, _LIBRARIES)]}".encode()
    )
    # By content, since a name or a folder may hold another model tomorrow.
    if backbone := open_backbone(config.pretrained, train):
        digest.update(f"{version('tokenizers')} {backbone.model_dump_json()}".encode())
    for path in files:
        with path.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    for row in train:
        digest.update(
            json.dumps(
                [row.headline, row.phrase, row.categories, row.company, len(row.body)]
            ).encode()
        )
        digest.update(row.body.encode())
    return digest.hexdigest()


def _trim(folder: Path) -> None:
    """The least recently used go first. Halves that a killed run left count too."""
    entries = {path: path.stat() for path in folder.iterdir() if path.suffix in _OURS}
    total = 0
    for path in sorted(entries, key=lambda path: entries[path].st_mtime_ns, reverse=True):
        total += entries[path].st_size
        if total > MAX_BYTES:
            path.unlink()
