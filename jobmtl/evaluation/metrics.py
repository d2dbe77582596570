"""ROUGE-L, accuracy and macro-F1.

Scoring splits words its own way, always with ipadic, so that scores from models with different
dictionaries can be compared.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from statistics import fmean

from rouge_score.rouge_scorer import RougeScorer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.metrics import f1_score

from jobmtl.schema import TASKS, Posting, Prediction, Task
from jobmtl.text.mecab import open_tagger
from jobmtl.text.tokenizer import KANA

Scores = dict[str, float]
"""Under names such as `headline_rouge_l` and `accuracy`."""

_CONTENT_PARTS_OF_SPEECH = {"名詞", "動詞", "形容詞"}
_SELECTION_METRICS = (
    ("accuracy",),
    ("phrase_rouge_l", "phrase_content_rouge_l"),
    ("headline_rouge_l", "headline_content_rouge_l"),
)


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
    scores: Scores = {}
    for task in TASKS:
        pairs = [
            (truth, prediction.answer(task) or "")
            for posting, prediction in zip(postings, predictions, strict=True)
            if (truth := posting.answer(task))
        ]
        if not pairs or all(prediction.answer(task) is None for prediction in predictions):
            continue
        if task == "category":
            scores |= _label_scores(pairs)
        else:
            scores |= _text_scores(task, pairs, is_japanese(postings))
    return scores


def overall(scores: Mapping[str, float]) -> float:
    """The one number that epochs, trials and promotions are decided by: each task counts alike.

    Plain ROUGE-L alone would reward an output made of particles and marks.
    """
    tasks = [names for names in _SELECTION_METRICS if names[0] in scores]
    return fmean(fmean(scores[name] for name in names) for names in tasks)


def _label_scores(pairs: list[tuple[str, str]]) -> Scores:
    truths, guesses = zip(*pairs, strict=True)
    labels = sorted(set(truths))
    macro_f1 = f1_score(truths, guesses, labels=labels, average="macro", zero_division=0)
    return {
        "accuracy": fmean(truth == guess for truth, guess in pairs),
        "macro_f1": float(macro_f1),
    }


def _text_scores(task: Task, pairs: list[tuple[str, str]], japanese: bool) -> Scores:
    def rouge_l(content_only: bool) -> list[float]:
        scorer = RougeScorer(["rougeL"], tokenizer=ScoredWords(japanese, content_only))
        rows = (scorer.score(truth, guess)["rougeL"] for truth, guess in pairs)
        return [fmean(column) for column in zip(*rows, strict=True)]

    precision, recall, f_measure = rouge_l(content_only=False)
    return {
        f"{task}_rouge_l_precision": precision,
        f"{task}_rouge_l_recall": recall,
        f"{task}_rouge_l": f_measure,
        f"{task}_content_rouge_l": rouge_l(content_only=True)[-1],
    }
