"""What ten lines of scikit-learn would have predicted.

They are fitted to the training rows and saved in the model folder, so that any later file can be
scored against them.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.evaluation.constant import best_constant
from jobmtl.evaluation.metrics import ScoredWords, is_japanese
from jobmtl.schema import TEXT_TASKS, Posting, Prediction, TextTask
from jobmtl.signals.tfidf import TfIdf
from jobmtl.text.tokenizer import Tokenizer

# Bounds the time to fit, and the model folder's size.
MAX_ROWS = 20_000
_ROWS_AT_ONCE = 512
_ANY_CATEGORY = ""
_TEXTS, _ARRAYS = "baselines.json", "baselines.safetensors"
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[.!?])\s|\n")


class _Texts(BaseModel):
    terms: list[str]
    labels: list[str]
    answers: dict[TextTask, list[str | None]]
    """For each past posting."""
    constants: dict[TextTask, dict[str, str]]
    """For each category."""


@dataclass(frozen=True)
class Baselines:
    tokenizer: Tokenizer
    texts: _Texts
    arrays: dict[str, NDArray[Any]]

    @classmethod
    def fit(cls, train: Sequence[Posting], tokenizer: Tokenizer) -> "Baselines":
        sample = np.random.default_rng(0).permutation(len(train))[:MAX_ROWS]
        train = [train[row] for row in sorted(sample)]
        tfidf, vectors = TfIdf.fit(tokenizer.split(posting.body).keys for posting in train)
        labels, weights, biases = _fit_linear(train, vectors)
        tasks = [task for task in TEXT_TASKS if any(posting.teaches(task) for posting in train)]
        texts = _Texts(
            terms=tfidf.terms,
            labels=labels,
            answers={task: [posting.answer(task) for posting in train] for task in tasks},
            constants={task: _fit_constants(train, task) for task in tasks},
        )
        past = vectors if tasks else vectors[:0]
        arrays = {
            "idf": tfidf.idf,
            "weights": np.ascontiguousarray(weights, dtype=np.float16),
            "biases": biases,
            "past_values": past.data.astype(np.float16),
            "past_terms": past.indices,
            "past_offsets": past.indptr,
        }
        return cls(tokenizer, texts, arrays)

    @classmethod
    def load(cls, folder: ModelFolder, tokenizer: Tokenizer) -> "Baselines":
        texts = _Texts.model_validate_json(folder.read(_TEXTS))
        return cls(tokenizer, texts, safetensors.numpy.load(folder.read(_ARRAYS)))

    def files(self) -> dict[str, bytes]:
        return {
            _TEXTS: self.texts.model_dump_json().encode(),
            _ARRAYS: safetensors.numpy.save(self.arrays),
        }

    def predict(self, bodies: Sequence[str]) -> dict[str, list[Prediction]]:
        """Each baseline's predictions, under its name."""
        tfidf = TfIdf(self.texts.terms, self.arrays["idf"])
        vectors = tfidf.vectors(self.tokenizer.split(body).keys for body in bodies)
        results = {}
        categories = [_ANY_CATEGORY] * len(bodies)
        if self.texts.labels:
            margins = vectors @ self.arrays["weights"].astype(np.float32).T + self.arrays["biases"]
            categories = [self.texts.labels[label] for label in margins.argmax(axis=1)]
            results["linear_classifier"] = [Prediction(category=label) for label in categories]
        if "headline" in self.texts.answers:
            results["first_sentence"] = [Prediction(headline=_first_sentence(b)) for b in bodies]
        if self.texts.answers:
            results["nearest_posting"] = self._nearest(vectors)
            results["best_constant"] = [self._constant(category) for category in categories]
        return results

    def _constant(self, category: str) -> Prediction:
        constants = self.texts.constants.items()
        return Prediction.model_validate(
            {task: texts.get(category, texts[_ANY_CATEGORY]) for task, texts in constants}
        )

    def _nearest(self, vectors: csr_matrix) -> list[Prediction]:
        values, offsets = self.arrays["past_values"], self.arrays["past_offsets"]
        past_by_term = csr_matrix(
            (values.astype(np.float32), self.arrays["past_terms"], offsets),
            shape=(len(offsets) - 1, len(self.texts.terms)),
        ).T.tocsr()
        found: list[dict[str, str | None]] = [{} for _ in range(vectors.shape[0])]
        for start in range(0, len(found), _ROWS_AT_ONCE):
            cosines = (vectors[start : start + _ROWS_AT_ONCE] @ past_by_term).toarray()
            for task, answers in self.texts.answers.items():
                answered = np.array([answer is not None for answer in answers])
                for row, past in enumerate(np.where(answered, cosines, -1).argmax(axis=1), start):
                    found[row][task] = answers[past]
        return [Prediction.model_validate(answers) for answers in found]


def _first_sentence(body: str) -> str:
    return _SENTENCE_END.split(body, maxsplit=1)[0]


def _fit_linear(
    train: Sequence[Posting], vectors: csr_matrix
) -> tuple[list[str], NDArray[Any], NDArray[Any]]:
    """A linear SVM, as a row of weights and a bias for each label."""
    answers = {row: label for row, p in enumerate(train) if (label := p.answer("category"))}
    labels = sorted(set(answers.values()))
    if len(labels) < 2:
        return labels, np.zeros((len(labels), vectors.shape[1])), np.zeros(len(labels))
    with warnings.catch_warnings(action="ignore"):  # about tiny classes; nothing to act on here
        svm = LinearSVC(random_state=0).fit(vectors[list(answers)], list(answers.values()))
    if len(labels) == 2:
        return labels, np.vstack([-svm.coef_, svm.coef_]), np.r_[-svm.intercept_, svm.intercept_]
    return labels, svm.coef_, svm.intercept_


def _fit_constants(train: Sequence[Posting], task: TextTask) -> dict[str, str]:
    by_category = defaultdict(list)
    for posting in train:
        if answer := posting.answer(task):
            for category in (_ANY_CATEGORY, *posting.categories):
                by_category[category].append(answer)
    words = ScoredWords(is_japanese(train))
    return {category: best_constant(texts, words) for category, texts in by_category.items()}
