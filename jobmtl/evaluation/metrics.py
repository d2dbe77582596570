"""ROUGE-L, specificity, accuracy, F1 and the overall score that combines them.

Scoring has its own tokenizer, which always uses ipadic for Japanese, so that scores from models
with different dictionaries can be compared.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from statistics import fmean
from typing import TypeVar, cast

import numpy as np
from rouge_score.rouge_scorer import RougeScorer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from jobmtl.config.tree import ScoreConfig
from jobmtl.evaluation.references import references_of
from jobmtl.evaluation.row_scores import Floats, LabelIndicators, PooledMetric, RowScores, Scores
from jobmtl.schema import TASKS, TEXT_TASKS, Posting, Prediction, Task
from jobmtl.text.tokenizer import Language, detect_language, open_tagger

_CONTENT_PARTS_OF_SPEECH = {"名詞", "動詞", "形容詞"}
_SELECTION_METRICS: dict[Task, tuple[str, ...]] = {
    "category": ("accuracy", "labels_micro_f1"),
    "phrase": ("phrase_rouge_l", "phrase_content_rouge_l"),
    "headline": ("headline_rouge_l", "headline_content_rouge_l", "headline_specificity"),
}
_EQUAL_WEIGHTS = ScoreConfig()
_DISTRACTORS = 5

Score = TypeVar("Score", float, Floats)


class RougeTokenizer:
    """A tokenizer for rouge-score, whose default tokenizer drops every Japanese character."""

    def __init__(self, language: Language, content_only: bool = False) -> None:
        self._tagger = open_tagger() if language == "ja" else None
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


def language_of(posting: Posting) -> Language:
    """The language that a row is scored in. Neither other rows nor predictions affect it."""
    return detect_language([posting.body, *filter(None, map(posting.answer, TEXT_TASKS))])


def score(postings: Sequence[Posting], predictions: Sequence[Prediction]) -> Scores:
    """Scores each predicted task over the postings that have a reference for it."""
    return score_rows(postings, predictions).means()


def score_rows(
    postings: Sequence[Posting],
    predictions: Sequence[Prediction],
    references: Sequence[Posting] | None = None,
) -> RowScores:
    """`references` are the same rows with only the answers to score, by default `references_of`.

    A row's language and its distractors still come from all of its answers.
    """
    references = references_of(postings) if references is None else references
    values: dict[str, Floats] = {}
    languages = list(map(language_of, postings))
    for task in TASKS:
        if all(prediction.answer(task) is None for prediction in predictions):
            continue
        for language in sorted(set(languages)):
            rows = [
                r for r, p in enumerate(references) if p.answer(task) and languages[r] == language
            ]
            answered = [postings[row] for row in rows]
            guesses = [predictions[row].answer(task) or "" for row in rows]
            for name, column in _scores(task, answered, guesses, language).items():
                values.setdefault(name, np.full(len(postings), np.nan))[rows] = column
    return RowScores(len(postings), values, _f1_scores(references, predictions))


def overall(scores: Mapping[str, Score], weights: ScoreConfig = _EQUAL_WEIGHTS) -> Score:
    """The one number that epochs, trials and promotions are decided by.

    Plain ROUGE-L alone would reward an output made of particles and punctuation, and any overlap
    metric rewards a generic headline. Content-word ROUGE-L and specificity offset those.
    """
    means: dict[Task, Floats] = {
        task: np.mean(task_scores, axis=0)
        for task in TASKS
        if (task_scores := [scores[name] for name in selection_metrics(task, scores)])
    }
    shares = [getattr(weights, task) for task in means]
    mean = np.average([*means.values()], axis=0, weights=shares if any(shares) else None)
    return cast(Score, mean if mean.ndim else float(mean))


def with_overall(rows: RowScores, weights: ScoreConfig) -> RowScores:
    """Adds `overall` to the metrics, so that it gets a bootstrap interval too."""
    pooled = PooledMetric(
        lambda weights_WN: overall(rows.weighted_means(weights_WN), weights),
        np.any([*rows.coverage.values()], axis=0),
    )
    return replace(rows, pooled=rows.pooled | {"overall": pooled})


def selection_metrics(task: Task, scores: Collection[str]) -> list[str]:
    """Those of `scores` whose mean is the task's part of the overall score."""
    return [name for name in _SELECTION_METRICS[task] if name in scores]


class _Pretokenized:
    def tokenize(self, words: Sequence[str]) -> Sequence[str]:
        return words


_SCORER = RougeScorer(["rougeL"], tokenizer=_Pretokenized())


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
    """Each guess's ROUGE-L F against its own reference, minus its mean against distractors.

    The texts come tokenized. There must be at least two postings.
    """
    return [
        rouge_l_f(references[row], guess) - fmean(rouge_l_f(references[r], guess) for r in others)
        for row, (guess, others) in enumerate(zip(guesses, _distractors(postings), strict=True))
    ]


def _f1_scores(
    postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> dict[str, PooledMetric]:
    """Top-1 macro-F1 on single-label rows, and multi-label F1 if any row has several labels."""
    if not any(prediction.category for prediction in predictions):
        return {}
    truths = [posting.categories for posting in postings]
    top1 = [[guess.category] if guess.category else [] for guess in predictions]
    single = [truth if len(truth) == 1 else () for truth in truths]
    labels = LabelIndicators(single, top1)
    scores = {"macro_f1": PooledMetric(labels.macro_f1, labels.covered_N)}
    if single != truths:
        guesses = [guess.labels or best for guess, best in zip(predictions, top1, strict=True)]
        labels = LabelIndicators(truths, guesses)
        scores["labels_micro_f1"] = PooledMetric(labels.micro_f1, labels.covered_N)
        scores["labels_macro_f1"] = PooledMetric(labels.macro_f1, labels.covered_N)
    return scores


def _scores(
    task: Task, postings: Sequence[Posting], guesses: Sequence[str], language: Language
) -> dict[str, list[float]]:
    """Each of the task's metrics by row, for postings of one language that have its answer."""
    if not postings:
        return {}
    truths = [posting.answer(task) or "" for posting in postings]
    if task == "category":
        return {"accuracy": [float(t == guess) for t, guess in zip(truths, guesses, strict=True)]}

    def tokenized(content_only: bool) -> tuple[list[list[str]], list[list[str]]]:
        tokenize = cache(RougeTokenizer(language, content_only).tokenize)
        return list(map(tokenize, truths)), list(map(tokenize, guesses))

    precision, recall, f_measure = zip(*map(rouge_l, *tokenized(content_only=False)), strict=True)
    content = tokenized(content_only=True)
    columns = {
        f"{task}_rouge_l_precision": list(precision),
        f"{task}_rouge_l_recall": list(recall),
        f"{task}_rouge_l": list(f_measure),
        f"{task}_content_rouge_l": list(map(rouge_l_f, *content)),
    }
    if task == "headline" and len(postings) > 1:
        columns["headline_specificity"] = specificities(postings, *content)
    return columns


def _distractors(postings: Sequence[Posting]) -> list[list[int]]:
    """For each row, the next few rows of its shuffled group, wrapping around at the end."""
    # Each row of a group is a distractor equally often, so a constant output averages exactly 0.
    distractors: list[list[int]] = [[] for _ in postings]
    for group in _shuffled_groups(postings):
        steps = range(1, min(_DISTRACTORS + 1, len(group)))
        for index, row in enumerate(group):
            distractors[row] = [group[(index + step) % len(group)] for step in steps]
    return distractors


def _shuffled_groups(postings: Sequence[Posting]) -> list[list[int]]:
    """Row numbers grouped by set of categories. Rows that would be alone share one group."""
    by_category = defaultdict(list)
    for row in np.random.default_rng(0).permutation(len(postings)).tolist():
        by_category[frozenset(postings[row].categories)].append(row)
    groups = [rows for rows in by_category.values() if len(rows) > 1]
    alone = [rows[0] for rows in by_category.values() if len(rows) == 1]
    if len(alone) == 1:
        max(groups, key=len).extend(alone)
        return groups
    return [*groups, alone]
