"""Weigh the joint choice's evidence on validation rows, which nothing else was fitted to.

Each fit has a dozen numbers at most, and is drawn to the defaults, so that a few rows do no harm.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from jobmtl.evaluation.metrics import ScoredWords, is_japanese, rouge_l_f
from jobmtl.guards.form import OFTEN
from jobmtl.inference.calibration import Calibration
from jobmtl.inference.evidence import CATEGORY_EVIDENCE, DRAFT_EVIDENCE, Floats, Pool
from jobmtl.inference.predictor import Predictor
from jobmtl.model.lexicon import Lexicon
from jobmtl.schema import Posting, TextTask
from jobmtl.signals.classifiers import log_softmax
from jobmtl.text.hashing import content_of

_MAX_ROWS = 3000
_ROWS_TO_TRY_A_RULE = 500
_DRAFT_PULL = 3.0
# The shares of validation rows that would be flagged as unlikely, and as unfamiliar.
_UNLIKELY_SHARE, _UNFAMILIAR_SHARE = 0.03, 0.01

_PULL = 0.5
_CUTS = np.linspace(0.05, 0.95, 37)
# A category with this many validation rows gets a threshold halfway from the shared one to its own.
_ROWS_FOR_HALF = 50


def calibrate(predictor: Predictor, valid: Sequence[Posting]) -> Calibration:
    valid = valid[:: -(-len(valid) // _MAX_ROWS)]
    cases = list(zip(valid, predictor.evidence([posting.body for posting in valid]), strict=True))
    start = CATEGORY_EVIDENCE if predictor.past else Calibration().category_weights
    japanese = is_japanese(valid)
    draft_weights, least_likelihood = {}, {}
    for task in predictor.lexicon.outputs:
        pools = [(row.answer(task), own.pools[task]) for row, own in cases if task in own.pools]
        if predictor.config.decode.joint:
            draft_weights[task] = _fit_drafts([(a, pool) for a, pool in pools if a], japanese)
        best = [max(draft.likelihood for draft in pool.drafts) for _, pool in pools]
        least_likelihood[task] = float(np.quantile(best or [-100], _UNLIKELY_SHARE))
    familiarities = [own.familiarity for _, own in cases]
    return Calibration(
        **fit_categories(valid, [own.categories for _, own in cases], predictor.lexicon, start),
        draft_weights=draft_weights,
        # A new posting is always a little less familiar than those of the export's own time.
        least_familiarity=0.9 * float(np.quantile(familiarities, _UNFAMILIAR_SHARE)),
        least_length=int(np.quantile([own.length for _, own in cases], _UNFAMILIAR_SHARE) / 3),
        least_likelihood=least_likelihood,
        strict_junctions=_strict_junctions(valid, predictor),
        phrase_in_headline=_phrase_in_headline(valid, predictor) if predictor.past else 0,
    )


def _fit_drafts(pools: Sequence[tuple[str, Pool]], japanese: bool) -> dict[str, float]:
    """Ridge regression of ROUGE-L on the evidence, both measured from their posting's mean."""
    prior = np.array(list(DRAFT_EVIDENCE.values()))
    squares, products = _DRAFT_PULL * np.eye(len(prior)), _DRAFT_PULL * prior
    splitters = [ScoredWords(japanese, content_only).tokenize for content_only in (False, True)]
    for answer, pool in pools:
        truths = [(split, split(answer)) for split in splitters]
        gains = [
            fmean(rouge_l_f(t, split(draft.text)) for split, t in truths) for draft in pool.drafts
        ]
        # Only drafts that have a chance matter, so the least likely count for little.
        likelihoods = np.array([draft.likelihood for draft in pool.drafts])
        shares = np.exp(log_softmax(likelihoods))
        features = pool.features - shares @ pool.features
        squares += 5 * features.T * shares @ features
        products += 5 * features.T * shares @ gains
    return dict(zip(DRAFT_EVIDENCE, np.linalg.solve(squares, products).tolist(), strict=True))


def _strict_junctions(valid: Sequence[Posting], predictor: Predictor) -> list[TextTask]:
    split, strict = predictor.tokenizer.split, list[TextTask]()
    for task, junctions in (predictor.past.junctions if predictor.past else {}).items():
        oddities = [
            junctions.oddity(split(answer).keys, split(posting.body))
            for posting in valid[:_ROWS_TO_TRY_A_RULE]
            if (answer := posting.answer(task))
        ]
        if sum(oddity >= 1 for oddity in oddities) < OFTEN * len(oddities):
            strict.append(task)
    return strict


def _phrase_in_headline(valid: Sequence[Posting], predictor: Predictor) -> float:
    def content(text: str) -> frozenset[str]:
        return content_of(predictor.tokenizer.split(text).keys)

    both = [(content(p.phrase), content(p.headline)) for p in valid if p.headline and p.phrase]
    return fmean([len(phrase & headline) / len(phrase) for phrase, headline in both] or [0])


def fit_categories(
    valid: Sequence[Posting], evidence: Sequence[Floats], lexicon: Lexicon, start: dict[str, float]
) -> dict[str, Any]:
    """Fields of `Calibration`. Maximum likelihood both joins the classifiers and calibrates them.

    Shapes: R rows, E kinds of evidence, C categories.
    """
    several = lexicon.multi_label
    truth_RC = np.array([[label in row.categories for label in lexicon.labels] for row in valid])
    usable_R = truth_RC.any(axis=1) if several else truth_RC.sum(axis=1) == 1
    if not usable_R.any():
        return {"category_weights": start, "thresholds": Calibration.unfitted(lexicon).thresholds}
    truth_RC, evidence_REC = truth_RC[usable_R], np.array(evidence, dtype=np.float64)[usable_R]
    # The bias is the weight of one more kind, which is always one.
    evidence_REC = np.concatenate([evidence_REC, np.ones_like(evidence_REC[:, :1])], axis=1)
    prior = np.array([*start.values(), 0])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits_RC, pull = weights @ evidence_REC, _PULL * (weights - prior)
        if several:
            expected_RC = expit(logits_RC)
            surprise = np.logaddexp(0, logits_RC).sum() - logits_RC[truth_RC].sum()
        else:
            logs_RC = log_softmax(logits_RC).astype(np.float64)
            expected_RC, surprise = np.exp(logs_RC), -logs_RC[truth_RC].sum()
        slope = np.einsum("rec,rc->e", evidence_REC, expected_RC - truth_RC)
        return pull @ (weights - prior) / 2 + surprise, pull + slope

    # No evidence may count against what it speaks for.
    bounds = [(0.01, None), *[(0, None)] * (len(start) - 1), (None, None) if several else (0, 0)]
    fitted = minimize(loss, prior, jac=True, bounds=bounds).x
    return {
        "category_weights": dict(zip(CATEGORY_EVIDENCE, fitted[:-1].tolist(), strict=True)),
        "category_bias": float(fitted[-1]),
        "thresholds": thresholds(expit(fitted @ evidence_REC), truth_RC) if several else [],
    }


def thresholds(probabilities_RC: np.ndarray, truth_RC: NDArray[np.bool_]) -> list[float]:
    """The best for micro-F1, moved towards each category's own best as far as its rows warrant."""
    likeliest_RC = probabilities_RC == probabilities_RC.max(axis=1, keepdims=True)
    rights, sizes = [], []
    for cut in _CUTS:
        chosen_RC = likeliest_RC | (probabilities_RC >= cut)
        rights.append((chosen_RC & truth_RC).sum(axis=0))
        sizes.append(chosen_RC.sum(axis=0) + truth_RC.sum(axis=0))

    def best(halves: np.ndarray) -> np.ndarray:
        """The middle of the cuts that tie."""
        ties = halves == halves.max(axis=0)
        middles: np.ndarray = _CUTS @ ties / ties.sum(axis=0)
        return middles

    shared = best(np.sum(rights, axis=1) / np.sum(sizes, axis=1))
    own_C, rows_C = best(np.array(rights) / np.maximum(sizes, 1)), truth_RC.sum(axis=0)
    moved_C = shared + (own_C - shared) * rows_C / (rows_C + _ROWS_FOR_HALF)
    return [round(threshold, 3) for threshold in moved_C.tolist()]
