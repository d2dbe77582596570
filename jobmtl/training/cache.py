"""Prepared data kept between runs, in `JOBMTL_CACHE` or the user's cache folder."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

import jobmtl
from jobmtl.config import Config
from jobmtl.model.inputs import Examples, Ragged
from jobmtl.model.lexicon import Lexicon
from jobmtl.schema import Head, Posting
from jobmtl.signals.salience import Salience
from jobmtl.storage import StoragePath
from jobmtl.text.subwords import SubwordSplit
from jobmtl.text.tokenizer import dictionary_identity
from jobmtl.text.vectors import WordVectors
from jobmtl.training.hub import open_backbone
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
        StoragePath.at(path).write(pack(prepared))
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


def pack(prepared: Prepared) -> bytes:
    examples, vectors = prepared.examples, prepared.vectors
    arrays: dict[str, NDArray[Any]] = {
        "lexicon": np.frombuffer(prepared.lexicon.model_dump_json().encode(), dtype=np.uint8),
        "vectors": vectors.matrix,
        "coverage": np.array([vectors.coverage]),
    }
    if prepared.salience is not None:
        arrays |= prepared.salience.arrays()
    for name, ragged in [
        ("words", examples.words),
        ("cues", examples.cues),
        *examples.targets.items(),
        *zip(SubwordSplit._fields, examples.subwords, strict=False),
    ]:
        arrays |= {f"{name}.values": ragged.values, f"{name}.offsets": ragged.offsets}
    return safetensors.numpy.save(arrays)


def unpack(content: bytes) -> tuple[Lexicon, Salience | None, WordVectors, Examples]:
    arrays = safetensors.numpy.load(content)

    def ragged(name: str) -> Ragged:
        return Ragged(arrays[f"{name}.values"], arrays[f"{name}.offsets"])

    lexicon = Lexicon.model_validate_json(arrays["lexicon"].tobytes())
    targets: dict[Head, Ragged] = {task: ragged(task) for task in lexicon.tasks}
    subwords = tuple(map(ragged, SubwordSplit._fields if lexicon.backbone else ()))
    vectors = WordVectors(arrays["vectors"], arrays["coverage"].item())
    salience = Salience.from_arrays(arrays) if "lifts" in arrays else None
    return lexicon, salience, vectors, Examples(ragged("words"), ragged("cues"), targets, subwords)
