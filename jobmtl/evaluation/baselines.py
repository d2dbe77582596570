"""What ten lines of scikit-learn would have predicted.

They are fitted to the training rows and saved in the model folder, so that any later file can be
scored against them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from jobmtl.evaluation.metrics import RougeTokenizer, language_of, rouge_l_f
from jobmtl.evaluation.verdicts import BEST_CONSTANT
from jobmtl.schema import TEXT_TASKS, Posting, Prediction, TextTask, can_score
from jobmtl.signals.classifiers import LinearClassifier
from jobmtl.signals.tfidf import InvertedLists, Terms, TfIdf, TfIdfIndex, Vector
from jobmtl.text.hashing import HashedTokens
from jobmtl.text.tokenizer import Language
from jobmtl.text.words import Words

_ROWS_AT_ONCE = 512
_ANY_CATEGORY = ""
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[.!?])\s|\n")
_MAX_TEXTS = 500
_SHORTLIST = 5


@dataclass(frozen=True)
class Baselines:
    tfidf: TfIdf
    classifier: LinearClassifier
    labels: list[str]
    lists: InvertedLists | None
    """Unlike the retriever's, these have every term. None if no row has a text to return."""
    answers: dict[TextTask, list[str | None]]
    """Each training row's phrase and headline."""
    constants: dict[TextTask, dict[str, str]]
    """The best constant output for each category."""
    commonest_label: str | None
    """None without categories, and in a model of format 1."""

    @classmethod
    def fit(cls, index: TfIdfIndex) -> Self:
        train = index.postings
        tasks = [task for task in TEXT_TASKS if can_score(train, [task])]
        counts = Counter(label for posting in train for label in posting.categories)
        labels = sorted(counts)
        return cls(
            index.tfidf,
            LinearClassifier.fit(index, labels, balanced=False),
            labels,
            index.inverted() if tasks else None,
            answers={task: [posting.answer(task) for posting in train] for task in tasks},
            constants={task: _fit_constants(train, task) for task in tasks},
            commonest_label=max(labels, key=counts.__getitem__, default=None),
        )

    def predict(self, bodies: Iterable[Words]) -> dict[str, list[Prediction]]:
        """Each baseline's predictions, under its name."""
        vectors, sentences, results = [], [], {}
        for body in bodies:
            vectors.append(self.tfidf.vector(Terms.of(HashedTokens.of(body.pieces))))
            sentences.append(Prediction(headline=first_sentence(body.text)))
        categories = [_ANY_CATEGORY] * len(vectors)
        if self.labels:
            results["linear_classifier"] = list(map(self._classify, vectors))
            categories = [result.labels[0] for result in results["linear_classifier"]]
        if "headline" in self.answers:
            results["first_sentence"] = sentences
        if self.lists is not None:
            results["nearest_posting"] = self._nearest(vectors, self.lists)
        if self.constants or self.commonest_label:
            results[BEST_CONSTANT] = list(map(self._constant, categories))
        return results

    def _classify(self, vector: Vector) -> Prediction:
        margins = self.classifier.margins(vector)
        ranked = (-margins).argsort(kind="stable")[: max(int((margins > 0).sum()), 1)]
        labels = [self.labels[number] for number in ranked]
        return Prediction(category=labels[0], labels=labels)

    def _constant(self, category: str) -> Prediction:
        texts = {task: of.get(category, of[_ANY_CATEGORY]) for task, of in self.constants.items()}
        return Prediction.model_validate({"category": self.commonest_label, **texts})

    def _nearest(self, vectors: Sequence[Vector], lists: InvertedLists) -> list[Prediction]:
        training_rows = lists.matrix(max(map(len, self.answers.values())))
        found: list[dict[str, str | None]] = [{} for _ in vectors]
        for start in range(0, len(vectors), _ROWS_AT_ONCE):
            queries = self.tfidf.matrix(vectors[start : start + _ROWS_AT_ONCE])
            cosines = (queries @ training_rows).toarray()
            for task, answers in self.answers.items():
                has_answer = np.array([answer is not None for answer in answers])
                for row, best in enumerate(np.where(has_answer, cosines, -1).argmax(1), start):
                    found[row][task] = answers[best]
        return [Prediction.model_validate(answers) for answers in found]


def first_sentence(body: str) -> str:
    return _SENTENCE_END.split(body, maxsplit=1)[0]


def _fit_constants(train: Sequence[Posting], task: TextTask) -> dict[str, str]:
    by_category, languages = defaultdict(list), defaultdict[str, Counter[Language]](Counter)
    for posting in train:
        if answer := posting.answer(task):
            language = language_of(posting)
            for category in (_ANY_CATEGORY, *posting.categories):
                by_category[category].append(answer)
                languages[category][language] += 1
    # A constant can match the rows of only one language: the category's commonest.
    words = cache(RougeTokenizer)
    return {
        category: best_constant(texts, words(languages[category].most_common(1)[0][0]))
        for category, texts in by_category.items()
    }


def best_constant(texts: Sequence[str], words: RougeTokenizer) -> str:
    """The text with the best ROUGE-L against them all. Word overlap, far cheaper, shortlists."""
    texts = texts[:: -(-len(texts) // _MAX_TEXTS)]
    split = {text: words.tokenize(text) for text in texts}
    tokens = [split[text] or [text] for text in texts]
    present = CountVectorizer(analyzer=list, binary=True).fit_transform(tokens)
    shared = (present @ present.T).toarray()
    overlap = (shared / (shared.diagonal()[:, None] + shared.diagonal())).sum(axis=1)
    shortlist: list[str] = list(dict.fromkeys(texts[row] for row in overlap.argsort()[::-1]))[
        :_SHORTLIST
    ]
    return max(shortlist, key=lambda text: sum(rouge_l_f(split[t], split[text]) for t in texts))
