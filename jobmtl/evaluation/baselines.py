"""What ten lines of scikit-learn would have predicted.

They are fitted to the training rows and saved in the model folder, so that any later file can be
scored against them.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.evaluation.metrics import ScoredWords, is_japanese, rouge_l_f
from jobmtl.schema import TEXT_TASKS, Posting, Prediction, TextTask
from jobmtl.signals.tfidf import Corpus, Index, TfIdf, as_matrix, margins, terms_of
from jobmtl.text.hashing import HashedTokens
from jobmtl.text.tokenizer import Tokenizer

_ROWS_AT_ONCE = 512
_ANY_CATEGORY = ""
_TEXTS, _ARRAYS = "baselines.json", "baselines.safetensors"
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[.!?])\s|\n")

_MAX_TEXTS = 500
_SHORTLIST = 5


class _Texts(BaseModel):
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
    def fit(cls, corpus: Corpus, tokenizer: Tokenizer) -> "Baselines":
        train = corpus.postings
        tasks = [task for task in TEXT_TASKS if any(posting.teaches(task) for posting in train)]
        texts = _Texts(
            labels=sorted({label for posting in train for label in posting.categories}),
            answers={task: [posting.answer(task) for posting in train] for task in tasks},
            constants={task: _fit_constants(train, task) for task in tasks},
        )
        arrays = vars(corpus.tfidf) | {"linear": corpus.fit_linear(texts.labels, balanced=False)}
        if tasks:
            arrays |= vars(Index.of(corpus.vectors, corpus.tfidf))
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
        tfidf, split = TfIdf(self.arrays["hashes"], self.arrays["idf"]), self.tokenizer.split
        vectors = [tfidf.vector(terms_of(HashedTokens.of(split(body).pieces))) for body in bodies]
        results = {}
        categories = [_ANY_CATEGORY] * len(bodies)
        if self.texts.labels:
            weights = self.arrays["linear"].astype(np.float32)
            linear = [self._linear(margins(weights, vector)) for vector in vectors]
            results["linear_classifier"], categories = linear, [own.labels[0] for own in linear]
        if "headline" in self.texts.answers:
            results["first_sentence"] = [Prediction(headline=first_sentence(b)) for b in bodies]
        if self.texts.answers:
            results["nearest_posting"] = self._nearest(as_matrix(vectors, tfidf))
            results["best_constant"] = [self._constant(category) for category in categories]
        return results

    def _linear(self, margins: NDArray[np.float32]) -> Prediction:
        ranked = (-margins).argsort(kind="stable")[: max(int((margins > 0).sum()), 1)]
        labels = [self.texts.labels[at] for at in ranked]
        return Prediction(category=labels[0], labels=labels)

    def _constant(self, category: str) -> Prediction:
        constants = self.texts.constants.items()
        return Prediction.model_validate(
            {task: texts.get(category, texts[_ANY_CATEGORY]) for task, texts in constants}
        )

    def _nearest(self, vectors: csr_matrix) -> list[Prediction]:
        index = Index.among(self.arrays)
        past_by_term = csr_matrix(
            (index.values.astype(np.float32), index.rows, index.offsets),
            shape=(vectors.shape[1], max(map(len, self.texts.answers.values()))),
        )
        found: list[dict[str, str | None]] = [{} for _ in range(vectors.shape[0])]
        for start in range(0, len(found), _ROWS_AT_ONCE):
            cosines = (vectors[start : start + _ROWS_AT_ONCE] @ past_by_term).toarray()
            for task, answers in self.texts.answers.items():
                answered = np.array([answer is not None for answer in answers])
                for row, past in enumerate(np.where(answered, cosines, -1).argmax(axis=1), start):
                    found[row][task] = answers[past]
        return [Prediction.model_validate(answers) for answers in found]


def first_sentence(body: str) -> str:
    return _SENTENCE_END.split(body, maxsplit=1)[0]


def _fit_constants(train: Sequence[Posting], task: TextTask) -> dict[str, str]:
    by_category = defaultdict(list)
    for posting in train:
        if answer := posting.answer(task):
            for category in (_ANY_CATEGORY, *posting.categories):
                by_category[category].append(answer)
    words = ScoredWords(is_japanese(train))
    return {category: best_constant(texts, words) for category, texts in by_category.items()}


def best_constant(texts: Sequence[str], words: ScoredWords) -> str:
    """Shared words, which are cheap to count for all pairs, shortlist for ROUGE-L itself."""
    texts = texts[:: -(-len(texts) // _MAX_TEXTS)]
    split = {text: words.tokenize(text) for text in texts}
    tokens = [split[text] or [text] for text in texts]
    present = CountVectorizer(analyzer=list, binary=True).fit_transform(tokens)
    shared = (present @ present.T).toarray()
    overlap = (shared / (shared.diagonal()[:, None] + shared.diagonal())).sum(axis=1)
    shortlist: list[str] = list(dict.fromkeys(texts[row] for row in overlap.argsort()[::-1]))[
        :_SHORTLIST
    ]
    return max(shortlist, key=lambda ours: sum(rouge_l_f(split[t], split[ours]) for t in texts))
