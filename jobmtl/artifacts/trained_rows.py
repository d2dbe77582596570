"""Which postings a model has trained on, kept as sketches and not as text."""

from collections.abc import Sequence

import safetensors.numpy

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.data.duplicates import has_duplicate_in, sketch
from jobmtl.schema import Posting

_FILE = "trained_rows.safetensors"


def trained_rows_files(train: Sequence[Posting]) -> dict[str, bytes]:
    return {_FILE: safetensors.numpy.save({"sketches": sketch([p.body for p in train])})}


def unseen_by(model: ModelFolder, postings: Sequence[Posting]) -> list[Posting]:
    """Those that the model didn't train on, not even as a near-duplicate."""
    trained = safetensors.numpy.load(model.read(_FILE))["sketches"]
    seen = has_duplicate_in(sketch([posting.body for posting in postings]), trained)
    return [posting for posting, is_seen in zip(postings, seen, strict=True) if not is_seen]
