"""How often category, phrase and headline name the same job.

A judge (a linear SVM on character n-grams) classifies each phrase and headline. Training and
decoding must never use it: a model that was steered by its judge would pass by construction.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from jobmtl.evaluation.audit.morphology import fold
from jobmtl.evaluation.rates import Rate, Rates
from jobmtl.schema import TASKS, TEXT_TASKS, Posting, Prediction, Task

# These bound the time to fit, and the size of the weights at 8 MB.
_MAX_TITLES = 30_000
_MAX_TITLES_TIMES_LABELS = 4_000_000
_MAX_NGRAMS = 30_000
_MAX_WEIGHTS = 4_000_000
_MAX_ITERATIONS = 30
_MAX_TITLE_CHARS = 200
_BATCH_SIZE = 4096


@dataclass(frozen=True)
class Judge:
    """Predicts the category from a title (a phrase or a headline) alone."""

    labels: list[str]
    grams: list[str]
    weights: NDArray[np.float16]
    """One row per n-gram and a last row of biases; one column per label."""

    @classmethod
    def fit(cls, train: Sequence[Posting]) -> "Judge | None":
        """Returns None unless the training titles span at least two categories."""
        pairs = [
            (title, label)
            for posting in train
            for task in TEXT_TASKS
            if (title := posting.answer(task)) and (label := posting.answer("category"))
        ]
        label_count = len({label for _, label in pairs}) or 1
        limit = min(_MAX_TITLES, _MAX_TITLES_TIMES_LABELS // label_count)
        pairs = [pairs[row] for row in np.random.default_rng(0).permutation(len(pairs))[:limit]]
        if len({label for _, label in pairs}) < 2:
            return None
        titles, labels = zip(*pairs, strict=True)
        vectorizer = _vectorizer(max_features=min(_MAX_NGRAMS, _MAX_WEIGHTS // label_count))
        with warnings.catch_warnings(action="ignore"):  # non-convergence and tiny classes warn
            svm = LinearSVC(dual=True, max_iter=_MAX_ITERATIONS, random_state=0)
            svm.fit(vectorizer.fit_transform(titles), labels)
        weights = np.vstack([svm.coef_.T, svm.intercept_])
        if len(svm.classes_) == 2:
            weights = np.hstack([-weights, weights])
        grams = vectorizer.get_feature_names_out().tolist()
        return cls(svm.classes_.tolist(), grams, np.ascontiguousarray(weights, dtype=np.float16))

    def categories(self, titles: Sequence[str]) -> list[str | None]:
        """Each title's predicted category, or None if the title is blank."""
        vectorizer = _vectorizer(vocabulary=self.grams).fit([""])
        weights = self.weights.astype(np.float32)
        best = []
        for start in range(0, len(titles), _BATCH_SIZE):
            vectors = vectorizer.transform(titles[start : start + _BATCH_SIZE])
            best += (vectors @ weights[:-1] + weights[-1]).argmax(axis=1).tolist()
        return [self.labels[b] if t.strip() else None for t, b in zip(titles, best, strict=True)]


def agreement(
    judge: Judge | None, postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> Rates | None:
    """Agreement of all the outputs and of each pair, over the rows that have every reference."""
    tasks = [
        task
        for task in TASKS
        if any(p.answer(task) for p in postings)
        and any(p.answer(task) is not None for p in predictions)
    ]
    rows = [row for row, posting in enumerate(postings) if all(map(posting.answer, tasks))]
    if judge is None or len(tasks) < 2 or not rows:
        return None
    model = _categories_by_task(judge, tasks, [predictions[row] for row in rows])
    reference = _categories_by_task(judge, tasks, [postings[row] for row in rows])
    groups = {"all": tasks} | {"_".join(pair): list(pair) for pair in combinations(tasks, 2)}
    rates = {name: Rate.of(_agree(model, g), _agree(reference, g)) for name, g in groups.items()}
    return Rates(rows=len(rows), rates=rates)


def _categories_by_task(
    judge: Judge, tasks: list[Task], rows: Sequence[Posting | Prediction]
) -> dict[Task, list[str | None]]:
    return {
        task: [row.answer(task) for row in rows]
        if task == "category"
        else judge.categories([row.answer(task) or "" for row in rows])
        for task in tasks
    }


def _agree(categories: dict[Task, list[str | None]], tasks: list[Task]) -> list[bool]:
    rows = zip(*(categories[task] for task in tasks), strict=True)
    return [None not in labels and len(set(labels)) == 1 for labels in rows]


def _vectorizer(**limits: object) -> TfidfVectorizer:
    return TfidfVectorizer(
        analyzer="char_wb",
        ngram_range=(2, 4),
        preprocessor=lambda title: fold(title[:_MAX_TITLE_CHARS]),
        use_idf=False,
        dtype=np.float32,
        **limits,
    )
