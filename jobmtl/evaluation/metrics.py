"""ROUGE-L, specificity, accuracy and F1.

Scoring splits words its own way, always with ipadic, so that scores from models with different
dictionaries can be compared.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from statistics import fmean
from typing import TypeVar, cast

import numpy as np
from rouge_score.rouge_scorer import RougeScorer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from jobmtl.config.tree import ScoreConfig
from jobmtl.evaluation.row_scores import Floats, LabelMarks, RowScores, Scores
from jobmtl.schema import TASKS, Posting, Prediction, Task
from jobmtl.text.tokenizer import KANA, open_tagger

_CONTENT_PARTS_OF_SPEECH = {"名詞", "動詞", "形容詞"}
_SELECTION_METRICS: dict[Task, tuple[str, ...]] = {
    "category": ("accuracy", "labels_micro_f1"),
    "phrase": ("phrase_rouge_l", "phrase_content_rouge_l"),
    "headline": ("headline_rouge_l", "headline_content_rouge_l", "headline_specificity"),
}
_ALIKE = ScoreConfig()

Score = TypeVar("Score", float, Floats)

_RIVALS = 5


class ScoredWords:
    """A tokenizer for rouge-score, whose own drops every Japanese character."""

    def __init__(self, japanese: bool, content_only: bool = False) -> None:
        self._tagger = open_tagger() if japanese else None
        self._content_only = content_only

    def tokenize(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFKC", text).lower()
        if self._tagger is None:
            skipped = ENGLISH_STOP_WORDS if self._content_only else ()
            return [word for word in re.findall(r"[^\W_]+", text) if word not in skipped]
        nodes = self._tagger(text)
        if self._content_only:
            nodes = [node for node in nodes if node.feature[0] in _CONTENT_PARTS_OF_SPEECH]
            nodes = [node for node in nodes if any(map(str.isalnum, node.surface))]
        return [node.surface for node in nodes]


def is_japanese(postings: Sequence[Posting]) -> bool:
    return 2 * sum(bool(KANA.search(posting.body)) for posting in postings) > len(postings)


def score(postings: Sequence[Posting], predictions: Sequence[Prediction]) -> Scores:
    """Each task that the predictions have, over the postings that have an answer to it."""
    return score_rows(postings, predictions).means()


def score_rows(postings: Sequence[Posting], predictions: Sequence[Prediction]) -> RowScores:
    values: dict[str, Floats] = {}
    for task in TASKS:
        rows = [row for row, posting in enumerate(postings) if posting.answer(task)]
        if not rows or all(prediction.answer(task) is None for prediction in predictions):
            continue
        answered = [postings[row] for row in rows]
        guesses = [predictions[row].answer(task) or "" for row in rows]
        if task == "category":
            right = [p.answer(task) == guess for p, guess in zip(answered, guesses, strict=True)]
            columns = {"accuracy": list(map(float, right))}
        else:
            columns = _text_scores(task, answered, guesses, is_japanese(postings))
        for name, column in columns.items():
            values[name] = np.full(len(postings), np.nan)
            values[name][rows] = column
    return RowScores(len(postings), values, _f1_scores(postings, predictions))


def _f1_scores(
    postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> dict[str, Callable[[Floats], Floats]]:
    """Of the likeliest category where one is right, and of all if some rows have several."""
    if not any(prediction.category for prediction in predictions):
        return {}
    truths = [posting.categories for posting in postings]
    likeliest = [[guess.category] if guess.category else [] for guess in predictions]
    single = [truth * (len(truth) == 1) for truth in truths]
    scores = {"macro_f1": LabelMarks(list(zip(single, likeliest, strict=True))).macro_f1}
    if single != truths:
        guesses = [guess.labels or one for guess, one in zip(predictions, likeliest, strict=True)]
        marks = LabelMarks(list(zip(truths, guesses, strict=True)))
        scores |= {"labels_micro_f1": marks.micro_f1, "labels_macro_f1": marks.macro_f1}
    return dict(scores)


def overall(scores: Mapping[str, Score], weights: ScoreConfig = _ALIKE) -> Score:
    """The one number that epochs, trials and promotions are decided by.

    Plain ROUGE-L alone would reward an output made of particles and marks, and overlap of any
    kind rewards a bland headline.
    """
    means: dict[Task, Floats] = {
        task: np.mean(known, axis=0)
        for task, names in _SELECTION_METRICS.items()
        if (known := [scores[name] for name in names if name in scores])
    }
    shares = [getattr(weights, task) for task in means]
    mean = np.average([*means.values()], axis=0, weights=shares if any(shares) else None)
    return cast(Score, mean if mean.ndim else float(mean))


def with_overall(rows: RowScores, weights: ScoreConfig) -> RowScores:
    """With `overall` among the metrics, so that it gets an interval too."""
    pooled = {"overall": lambda drawn: overall(rows.weighted_means(drawn), weights)}
    return replace(rows, pooled=rows.pooled | pooled)


def _text_scores(
    task: Task, postings: Sequence[Posting], guesses: Sequence[str], japanese: bool
) -> dict[str, list[float]]:
    truths = [posting.answer(task) or "" for posting in postings]

    def split(content_only: bool) -> tuple[list[list[str]], list[list[str]]]:
        words = cache(ScoredWords(japanese, content_only).tokenize)
        return list(map(words, truths)), list(map(words, guesses))

    precision, recall, f_measure = zip(*map(rouge_l, *split(content_only=False)), strict=True)
    content = split(content_only=True)
    columns = {
        f"{task}_rouge_l_precision": list(precision),
        f"{task}_rouge_l_recall": list(recall),
        f"{task}_rouge_l": list(f_measure),
        f"{task}_content_rouge_l": list(map(rouge_l_f, *content)),
    }
    if task == "headline" and len(postings) > 1:
        columns["headline_specificity"] = specificities(postings, *content)
    return columns


class _AlreadySplit:
    def tokenize(self, words: Sequence[str]) -> Sequence[str]:
        return words


_SCORER = RougeScorer(["rougeL"], tokenizer=_AlreadySplit())


def rouge_l(reference: Sequence[str], guess: Sequence[str]) -> tuple[float, float, float]:
    """Precision, recall and F."""
    if set(reference).isdisjoint(guess):
        return 0.0, 0.0, 0.0
    precision, recall, f_measure = _SCORER.score(reference, guess)["rougeL"]
    return precision, recall, f_measure


def rouge_l_f(reference: Sequence[str], guess: Sequence[str]) -> float:
    return rouge_l(reference, guess)[-1]


def specificities(
    postings: Sequence[Posting],
    references: Sequence[Sequence[str]],
    guesses: Sequence[Sequence[str]],
) -> list[float]:
    """For each of two or more postings, from its reference's words and its guess's."""
    return [
        rouge_l_f(references[row], guess) - fmean(rouge_l_f(references[r], guess) for r in rivals)
        for row, (guess, rivals) in enumerate(zip(guesses, _rivals(postings), strict=True))
    ]


def _rivals(postings: Sequence[Posting]) -> list[list[int]]:
    """The next few in a shuffled ring.

    Every reference is then a rival equally often, so a constant averages exactly 0.
    """
    rivals: list[list[int]] = [[] for _ in postings]
    for ring in _rings(postings):
        steps = range(1, min(_RIVALS + 1, len(ring)))
        for place, row in enumerate(ring):
            rivals[row] = [ring[(place + step) % len(ring)] for step in steps]
    return rivals


def _rings(postings: Sequence[Posting]) -> list[list[int]]:
    """One for each category, or set of them. Postings that are alone in theirs share one."""
    by_category = defaultdict(list)
    for row in np.random.default_rng(0).permutation(len(postings)).tolist():
        by_category[frozenset(postings[row].categories)].append(row)
    rings = [rows for rows in by_category.values() if len(rows) > 1]
    alone = [rows[0] for rows in by_category.values() if len(rows) == 1]
    if len(alone) == 1:
        max(rings, key=len).extend(alone)
        return rings
    return [*rings, alone]
