"""rouge-score's ROUGE-L on words that are already split, so that no text is split twice."""

from collections.abc import Sequence

from rouge_score.rouge_scorer import RougeScorer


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
