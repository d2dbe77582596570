"""How often category, phrase and headline name the same job.

The judge reads character n-grams of titles. Training and decoding must never use it: a model that
was steered by its judge would pass by construction.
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
_MAX_TITLES_BY_LABELS = 4_000_000
_MAX_GRAMS = 30_000
_MAX_WEIGHTS = 4_000_000
_MAX_PASSES = 30
_MAX_TITLE_CHARS = 200
_TITLES_AT_ONCE = 4096


@dataclass(frozen=True)
class Judge:
    """Tells the category from a phrase or a headline alone."""

    labels: list[str]
    grams: list[str]
    weights: NDArray[np.float16]
    """A row for each gram and a last one of biases; a column for each label."""

    @classmethod
    def fit(cls, train: Sequence[Posting]) -> "Judge | None":
        """None unless there are titles in two categories."""
        pairs = [
            (title, label)
            for posting in train
            for task in TEXT_TASKS
            if (title := posting.answer(task)) and (label := posting.answer("category"))
        ]
        label_count = len({label for _, label in pairs}) or 1
        most = min(_MAX_TITLES, _MAX_TITLES_BY_LABELS // label_count)
        pairs = [pairs[row] for row in np.random.default_rng(0).permutation(len(pairs))[:most]]
        if len({label for _, label in pairs}) < 2:
            return None
        titles, labels = zip(*pairs, strict=True)
        reader = _reader(max_features=min(_MAX_GRAMS, _MAX_WEIGHTS // label_count))
        with warnings.catch_warnings(action="ignore"):  # about the capped passes, and tiny classes
            svm = LinearSVC(dual=True, max_iter=_MAX_PASSES, random_state=0)
            svm.fit(reader.fit_transform(titles), labels)
        weights = np.vstack([svm.coef_.T, svm.intercept_])
        if len(svm.classes_) == 2:
            weights = np.hstack([-weights, weights])
        grams = reader.get_feature_names_out().tolist()
        return cls(svm.classes_.tolist(), grams, np.ascontiguousarray(weights, dtype=np.float16))

    def categories(self, titles: Sequence[str]) -> list[str | None]:
        """None for a blank title."""
        reader = _reader(vocabulary=self.grams).fit([""])
        weights = self.weights.astype(np.float32)
        best = []
        for start in range(0, len(titles), _TITLES_AT_ONCE):
            vectors = reader.transform(titles[start : start + _TITLES_AT_ONCE])
            best += (vectors @ weights[:-1] + weights[-1]).argmax(axis=1).tolist()
        return [self.labels[b] if t.strip() else None for t, b in zip(titles, best, strict=True)]


def agreement(
    judge: Judge | None, postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> Rates | None:
    """Under `all`, and each pair's name, over the rows that have every reference."""
    tasks = [
        task
        for task in TASKS
        if any(p.answer(task) for p in postings)
        and any(p.answer(task) is not None for p in predictions)
    ]
    rows = [row for row, posting in enumerate(postings) if all(map(posting.answer, tasks))]
    if judge is None or len(tasks) < 2 or not rows:
        return None
    ours = _judged(judge, tasks, [predictions[row] for row in rows])
    theirs = _judged(judge, tasks, [postings[row] for row in rows])
    groups = {"all": tasks} | {"_".join(pair): list(pair) for pair in combinations(tasks, 2)}
    rates = {name: Rate.of(_agree(ours, g), _agree(theirs, g)) for name, g in groups.items()}
    return Rates(rows=len(rows), rates=rates)


def _judged(
    judge: Judge, tasks: list[Task], rows: Sequence[Posting | Prediction]
) -> dict[Task, list[str | None]]:
    return {
        task: [row.answer(task) for row in rows]
        if task == "category"
        else judge.categories([row.answer(task) or "" for row in rows])
        for task in tasks
    }


def _agree(judged: dict[Task, list[str | None]], tasks: list[Task]) -> list[bool]:
    rows = zip(*(judged[task] for task in tasks), strict=True)
    return [None not in labels and len(set(labels)) == 1 for labels in rows]


def _reader(**limits: object) -> TfidfVectorizer:
    return TfidfVectorizer(
        analyzer="char_wb",
        ngram_range=(2, 4),
        preprocessor=lambda title: fold(title[:_MAX_TITLE_CHARS]),
        use_idf=False,
        dtype=np.float32,
        **limits,
    )
