"""Prepared data as one safetensors file, for the cache and for a run's checkpoints."""

from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from jobmtl.model.examples import Examples, Ragged
from jobmtl.schema import Head
from jobmtl.signals.salience import Salience
from jobmtl.text.lexicon import Lexicon
from jobmtl.text.subwords import Split
from jobmtl.text.vectors import WordVectors
from jobmtl.training.prepare import Prepared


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
        *zip(Split._fields, examples.subwords, strict=False),
    ]:
        arrays |= {f"{name}.values": ragged.values, f"{name}.offsets": ragged.offsets}
    return safetensors.numpy.save(arrays)


def unpack(content: bytes) -> tuple[Lexicon, Salience | None, WordVectors, Examples]:
    arrays = safetensors.numpy.load(content)

    def ragged(name: str) -> Ragged:
        return Ragged(arrays[f"{name}.values"], arrays[f"{name}.offsets"])

    lexicon = Lexicon.model_validate_json(arrays["lexicon"].tobytes())
    targets: dict[Head, Ragged] = {task: ragged(task) for task in lexicon.tasks}
    subwords = tuple(map(ragged, Split._fields if lexicon.backbone else ()))
    vectors = WordVectors(arrays["vectors"], arrays["coverage"].item())
    salience = Salience.from_arrays(arrays) if "lifts" in arrays else None
    return lexicon, salience, vectors, Examples(ragged("words"), ragged("cues"), targets, subwords)
