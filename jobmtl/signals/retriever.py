"""What past postings say of a new one, with no network: the second opinion in a joint choice.

It is fitted to the training rows, so it is only ever asked about other rows.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from jobmtl.model.lexicon import Lexicon
from jobmtl.schema import TextTask
from jobmtl.signals.classifiers import TitleClassifier
from jobmtl.signals.ngrams import BigramFluency, Template, commonest_templates
from jobmtl.signals.tfidf import Corpus, Index, TfIdf, margins, terms_of
from jobmtl.text.hashing import HashedTokens, content_of
from jobmtl.text.tokenizer import Tokenizer

# A posting's weightiest terms find its neighbours as well as all of them do, and far sooner.
_TERMS_COMPARED = 100
_NEIGHBOURS = 10
# A neighbour's vote falls by e for each such step in cosine below the nearest one's.
_COSINE_STEP = 0.1


class PastTexts(BaseModel):
    answers: dict[TextTask, list[list[str]]]
    """Each row's, as keys; empty where it has none."""
    labels: list[list[int]]
    title_words: list[str]
    japanese: bool


@dataclass(frozen=True)
class Recall:
    margins: NDArray[np.float32]
    """The linear classifier's, for each label."""
    label_votes: NDArray[np.float32]
    answers: dict[TextTask, list[tuple[list[str], float]]]
    """The neighbours', nearest first, each with its vote times the nearest one's cosine."""
    familiarity: float
    """The share of the posting's words and pairs that training bodies have too."""


@dataclass(frozen=True)
class Past:
    texts: PastTexts
    arrays: dict[str, NDArray[Any]]

    @classmethod
    def fit(cls, corpus: Corpus, lexicon: Lexicon, tokenizer: Tokenizer) -> "Past":
        numbers = {label: number for number, label in enumerate(lexicon.labels)}
        labels = [[numbers[label] for label in row.categories] for row in corpus.postings]
        answers = {
            task: [tokenizer.split(row.answer(task) or "").keys for row in corpus.postings]
            for task in lexicon.outputs
        }
        named = [pair for rows in answers.values() for pair in zip(rows, labels, strict=True)]
        titles = TitleClassifier.fit([(content_of(keys), own) for keys, own in named], len(numbers))
        index = Index.of([v.strongest(_TERMS_COMPARED) for v in corpus.vectors], corpus.tfidf)
        arrays = vars(corpus.tfidf) | vars(index)
        arrays |= {"linear": corpus.fit_linear(lexicon.labels, True), "titles": titles.lifts}
        japanese = lexicon.language == "ja"
        texts = PastTexts(
            answers=answers, labels=labels, title_words=titles.words, japanese=japanese
        )
        return cls(texts, arrays)

    def recall(self, body: HashedTokens, label: int | None = None) -> Recall:
        """With a label, the answers are those of the nearest postings that have it."""
        arrays, texts = self.arrays, self.texts
        vector = TfIdf(arrays["hashes"], arrays["idf"]).vector(terms_of(body))
        index = Index.among(arrays)
        cosines = index.cosines(vector.strongest(_TERMS_COMPARED), len(texts.labels))
        voters = _voters(cosines)

        label_votes = np.zeros(self._linear.shape[1], dtype=np.float32)
        for row, vote in voters:
            label_votes[texts.labels[row]] += vote / max(len(texts.labels[row]), 1)
        if label is not None:
            voters = _voters(np.where([label in own for own in texts.labels], cosines + 1e-6, 0))
        answers = {
            task: [(own[row], vote) for row, vote in voters if own[row] and vote]
            for task, own in texts.answers.items()
        }
        return Recall(margins(self._linear, vector), label_votes, answers, vector.known)

    @cached_property
    def titles(self) -> TitleClassifier:
        return TitleClassifier(self.texts.title_words, self.arrays["titles"])

    @cached_property
    def uses(self) -> dict[TextTask, Counter[tuple[str, ...]]]:
        """How many rows have each answer."""
        return {task: Counter(map(tuple, rows)) for task, rows in self.texts.answers.items()}

    @cached_property
    def junctions(self) -> dict[TextTask, BigramFluency]:
        return {task: BigramFluency(uses, self.texts.japanese) for task, uses in self.uses.items()}

    @cached_property
    def frames(self) -> list[Template]:
        answers = self.texts.answers
        return commonest_templates(
            zip(answers.get("headline", []), answers.get("phrase", []), strict=False)
        )

    @cached_property
    def _linear(self) -> NDArray[np.float32]:
        return self.arrays["linear"].astype(np.float32)


def _voters(cosines: NDArray[np.float64]) -> list[tuple[int, float]]:
    rows = (-cosines).argpartition(min(_NEIGHBOURS, len(cosines) - 1))[:_NEIGHBOURS]
    rows = rows[np.argsort(-cosines[rows], kind="stable")]
    votes = np.exp((cosines[rows] - cosines[rows[0]]) / _COSINE_STEP) * (cosines[rows] > 0)
    votes *= cosines[rows[0]] / (votes.sum() or 1)
    return list(zip(rows.tolist(), votes.tolist(), strict=True))
