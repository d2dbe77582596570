"""Prepared data kept between runs, in `JOBMTL_CACHE` or the user's cache folder."""

import hashlib
import json
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from safetensors import SafetensorError

from jobmtl.artifacts.serialization import dump_prepared, load_prepared
from jobmtl.storage import StoragePath
from jobmtl.text.tokenizer import dictionary_identity
from jobmtl.training.corpus import Corpus
from jobmtl.training.prepare import Prepared, prepare

MAX_BYTES = 4 * 2**30
_SUFFIX = ".prepared"
_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("fugashi", "fasttext-community", "scikit-learn")


def prepare_cached(corpus: Corpus) -> tuple[Prepared, bool]:
    """Also says whether it was cached. A cache that can't be read or written costs only time."""
    path = cache_folder() / f"{cache_key(corpus)}{_SUFFIX}"
    with suppress(OSError, ValueError, SafetensorError):
        data = load_prepared(path.read_bytes())
        path.touch()
        return Prepared.of(corpus, data), True
    prepared = prepare(corpus)
    with suppress(OSError):
        # Private, since postings can be read back from their word ids.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        StoragePath.at(path).write(dump_prepared(prepared.data))
        _trim(path.parent)
    return prepared, False


def cache_folder() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("JOBMTL_CACHE") or caches / "jobmtl").expanduser()


def cache_key(corpus: Corpus) -> str:
    """A digest of all that shapes prepared data. With the whole package in it, none goes stale."""
    config = corpus.config
    digest = hashlib.sha256(config.model_dump_json(include={"text", "vectors"}).encode())
    versions = [dictionary_identity(config.text.dictionary), *map(version, _LIBRARIES)]
    digest.update(str(versions).encode())
    # By content, since a name or a folder may hold another model tomorrow.
    if corpus.backbone:
        digest.update(f"{version('tokenizers')} {corpus.backbone.model_dump_json()}".encode())
    files = sorted(p for p in _PACKAGE.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    if config.vectors.path:
        files.append(Path(config.vectors.path).expanduser())
    for path in files:
        with path.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    for row in corpus.splits.train:
        answers = [row.headline, row.phrase, row.categories, row.company]
        digest.update(json.dumps([*answers, len(row.body)]).encode() + row.body.encode())
    for row in corpus.splits.unlabelled:
        digest.update(json.dumps(len(row.body)).encode() + b" " + row.body.encode())
    return digest.hexdigest()


def _trim(folder: Path) -> None:
    """The least recently used entries go first. Partial files of a killed run count too."""
    entries = {p: p.stat() for p in folder.iterdir() if p.suffix in (_SUFFIX, ".partial")}
    total = 0
    for path in sorted(entries, key=lambda path: entries[path].st_mtime_ns, reverse=True):
        total += entries[path].st_size
        if total > MAX_BYTES:
            path.unlink()
