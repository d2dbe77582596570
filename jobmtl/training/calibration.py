"""Weigh the joint choice's evidence on validation rows, which nothing else was fitted to.

Each fit has a dozen numbers at most, and is drawn to the defaults, so that a few rows do no harm.
"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from scipy.optimize import minimize

from jobmtl.evaluation.metrics import ScoredWords, is_japanese
from jobmtl.evaluation.rouge import rouge_l_f
from jobmtl.inference.choice import Calibration
from jobmtl.inference.evidence import CATEGORY_EVIDENCE, DRAFT_EVIDENCE, Evidence, Pool
from jobmtl.inference.predictor import Predictor
from jobmtl.schema import Posting, TextTask
from jobmtl.signals.titles import log_softmax
from jobmtl.text.shapes import content_of

_MAX_ROWS = 3000
_CATEGORY_PULL, _DRAFT_PULL = 0.5, 3.0
# The shares of validation rows that would be flagged as unlikely, and as unfamiliar.
_UNLIKELY_SHARE, _UNFAMILIAR_SHARE = 0.03, 0.01
_NEARLY_ALWAYS = 0.85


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
        category_weights=_fit_categories(cases, predictor.lexicon.labels, start),
        draft_weights=draft_weights,
        # A new posting is always a little less familiar than those of the export's own time.
        least_familiarity=0.9 * float(np.quantile(familiarities, _UNFAMILIAR_SHARE)),
        least_likelihood=least_likelihood,
        outputs_share_words=_outputs_share_words(valid, predictor),
    )


def _fit_categories(
    cases: Sequence[tuple[Posting, Evidence]], labels: list[str], start: dict[str, float]
) -> dict[str, float]:
    """Maximum likelihood, which both joins the classifiers and calibrates them."""
    numbers = {label: number for number, label in enumerate(labels)}
    known = [(own, numbers[a]) for row, own in cases if (a := row.answer("category")) in numbers]
    if not known:
        return start
    evidence = np.array([own.categories for own, _ in known], dtype=np.float64)
    rows, answers = np.arange(len(known)), [answer for _, answer in known]
    prior, wanted = np.array(list(start.values())), evidence[rows, :, answers].sum(axis=0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(weights @ evidence).astype(np.float64)
        expected = np.einsum("rec,rc->e", evidence, np.exp(logs))
        pull = _CATEGORY_PULL * (weights - prior)
        return pull @ (weights - prior) / 2 - logs[rows, answers].sum(), pull + expected - wanted

    # No evidence may count against what it speaks for.
    fitted = minimize(loss, prior, jac=True, bounds=[(0.01, None)] + [(0, None)] * (len(prior) - 1))
    return dict(zip(CATEGORY_EVIDENCE, fitted.x.tolist(), strict=True))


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


def _outputs_share_words(valid: Sequence[Posting], predictor: Predictor) -> bool:
    def content(posting: Posting, task: TextTask) -> frozenset[str]:
        return content_of(predictor.tokenizer.split(posting.answer(task) or "").keys)

    both = [posting for posting in valid if posting.headline and posting.phrase]
    sharing = sum(bool(content(row, "headline") & content(row, "phrase")) for row in both)
    return sharing > _NEARLY_ALWAYS * len(both)
