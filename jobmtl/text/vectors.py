"""fastText vectors for a vocabulary: trained on a text file, or read from `.bin` or `.vec`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import fasttext
import joblib
import numpy as np
from numpy.typing import NDArray

from jobmtl.config.tree import VectorsConfig
from jobmtl.errors import SettingsError
from jobmtl.text.vocabulary import FIRST_WORD, Vocabulary
from jobmtl.text.words import key_of

Vectors = dict[str, NDArray[np.float32]]

# Vectors stay nearly identical until fastText has seen millions of tokens, even repeated ones.
_TRAINING_TOKENS = 10_000_000
_MAX_EPOCHS = 30


@dataclass(frozen=True)
class WordVectors:
    matrix: NDArray[np.float32]
    """A row for each id of the vocabulary; zeros where there is no vector."""
    coverage: float
    """The share of the vocabulary that had a vector of its own, not one built from subwords."""


def word_vectors(config: VectorsConfig, vocabulary: Vocabulary, text: Path) -> WordVectors:
    """Read the configured vectors, or train them on `text`: rows of space-separated keys."""
    if config.path is not None:
        return _read(Path(config.path).expanduser(), vocabulary)
    if config.epochs == 0:
        return _as_matrix({}, 0, config.size, vocabulary)
    epochs = config.epochs or _fit_to_training_tokens(text)
    model = fasttext.train_unsupervised(
        str(text),
        dim=config.size,
        epoch=epochs,
        minCount=2,
        # fastText's two million buckets suit Wikipedia, and take gigabytes.
        bucket=100_000,
        thread=joblib.cpu_count(),
        verbose=0,
    )
    return _from_model(model, vocabulary)


def check_vectors_file(path: Path) -> None:
    if path.suffix not in (".bin", ".vec") or not path.is_file():
        raise SettingsError(f"{path} isn't a .bin or .vec file. Correct vectors.path or unset it.")


def _fit_to_training_tokens(text: Path) -> int:
    """The passes that see `_TRAINING_TOKENS`. Thins a text of several times as many, in place."""
    with text.open("rb") as lines:
        words = sum(line.count(b" ") + 1 for line in lines)
    if (stride := words // _TRAINING_TOKENS) > 1:
        with text.open("rb") as lines:
            sample = list(islice(lines, 0, None, stride))
        text.write_bytes(b"".join(sample))
    return min(math.ceil(_TRAINING_TOKENS / words), _MAX_EPOCHS)


def _read(path: Path, vocabulary: Vocabulary) -> WordVectors:
    check_vectors_file(path)
    try:
        if path.suffix == ".bin":
            return _from_model(fasttext.load_model(str(path)), vocabulary)
        with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as lines:
            _, size = map(int, next(lines, "").split())
            vectors = _from_lines(lines, vocabulary)
        return _as_matrix(vectors, len(vectors), size, vocabulary)
    except ValueError:
        raise SettingsError(
            f"{path} isn't a valid fastText {path.suffix} file. Download or export it again."
        ) from None


def _from_model(model: Any, vocabulary: Vocabulary) -> WordVectors:
    # Words are listed commonest first, and the commonest spelling has the best vector.
    known = {key_of(word): word for word in reversed(model.get_words(on_unicode_error="replace"))}
    vectors = {key: model.get_word_vector(known.get(key, key)) for key in vocabulary.keys}
    covered = sum(key in known for key in vocabulary.keys)
    return _as_matrix(vectors, covered, model.get_dimension(), vocabulary)


def _from_lines(lines: Iterable[str], vocabulary: Vocabulary) -> Vectors:
    vectors: Vectors = {}
    for line in lines:
        word, _, numbers = line.partition(" ")
        if numbers and (key := key_of(word)) in vocabulary.ids and key not in vectors:
            vectors[key] = np.array(numbers.split(), dtype=np.float32)
    return vectors


def _as_matrix(vectors: Vectors, covered: int, size: int, vocabulary: Vocabulary) -> WordVectors:
    matrix = np.zeros((len(vocabulary), size), dtype=np.float32)
    for key, vector in vectors.items():
        matrix[vocabulary.ids[key]] = vector.reshape(size)
    return WordVectors(np.asarray_chkfinite(matrix), covered / max(len(matrix) - FIRST_WORD, 1))
