"""Weigh the joint choice's evidence on validation rows, which nothing else was fitted to.

Each fit has a dozen numbers at most, and is drawn to the defaults, so that a few rows do no harm.
"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from jobmtl.evaluation.metrics import ScoredWords, is_japanese
from jobmtl.evaluation.rouge import rouge_l_f
from jobmtl.inference.calibration import Calibration
from jobmtl.inference.evidence import CATEGORY_EVIDENCE, DRAFT_EVIDENCE, Pool
from jobmtl.inference.predictor import Predictor
from jobmtl.schema import Posting, TextTask
from jobmtl.signals.titles import log_softmax
from jobmtl.text.form import OFTEN
from jobmtl.text.shapes import content_of
from jobmtl.training.category_fit import fit_categories

_MAX_ROWS = 3000
_ROWS_TO_TRY_A_RULE = 500
_DRAFT_PULL = 3.0
# The shares of validation rows that would be flagged as unlikely, and as unfamiliar.
_UNLIKELY_SHARE, _UNFAMILIAR_SHARE = 0.03, 0.01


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
