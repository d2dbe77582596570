"""Fits the reranker's weights and thresholds on the validation rows.

Rows that repeat a training row are left out: the retriever and the linear classifier are always
right on those, and would get weights that no new posting justifies.

Each fit has a dozen parameters at most and is regularised towards a prior, so few rows do no harm.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from jobmtl.config import with_settings
from jobmtl.evaluation.references import references_of, sample_rows
from jobmtl.guards.form import MAX_VIOLATION_RATE
from jobmtl.inference.features import (
    PRIOR_CATEGORY_WEIGHTS,
    CategoryFeatures,
    RerankFeatures,
)
from jobmtl.inference.predictor import Predictor, SearchCache
from jobmtl.inference.rerank import Calibration
from jobmtl.schema import Posting, TextTask
from jobmtl.signals.auxiliary import AuxiliaryModels
from jobmtl.signals.classifiers import log_softmax
from jobmtl.signals.ngrams import BigramFluency
from jobmtl.spans.fitting import fit_span_model
from jobmtl.spans.starter import starter
from jobmtl.text.hashing import content_of
from jobmtl.text.tokenizer import Tokenizer
from jobmtl.training.candidate_weights import (
    fit_candidate_weights,
    fit_quality_fields,
    fit_title_fields,
    with_rouges,
)
from jobmtl.training.corpus import Corpus
from jobmtl.training.events import Trained
from jobmtl.training.prepare import Prepared

_MAX_ROWS, _MAX_FLUENCY_ROWS = 3000, 500
_CATEGORY_L2 = 0.5
# The shares of validation rows that would be flagged `low_confidence` and `unfamiliar`.
_LOW_CONFIDENCE_SHARE, _UNFAMILIAR_SHARE = 0.03, 0.01
_THRESHOLD_GRID = np.linspace(0.05, 0.95, 37)
# With this many validation rows, a category's threshold is midway between the shared and its best.
_THRESHOLD_SHRINKAGE = 50


def fit_auxiliary(corpus: Corpus, prepared: Prepared) -> AuxiliaryModels:
    lexicon = prepared.lexicon
    models = AuxiliaryModels.fit(corpus.index, lexicon.labels, [*lexicon.outputs], corpus.tokenizer)
    if not (corpus.config.decode.spans and "headline" in lexicon.outputs):
        return models
    spans = fit_span_model(corpus.splits.train) if lexicon.language == "ja" else None
    return replace(models, spans=spans, quality=starter().candidates[lexicon.language])


def calibrated_predictor(
    corpus: Corpus,
    prepared: Prepared,
    trained: Trained,
    auxiliary: AuxiliaryModels | None,
    searches: SearchCache,
    device: torch.device,
) -> Predictor:
    """`searches` gets the validation rows' beam searches, so that scoring needn't repeat them."""
    config = with_settings(trained.config, {"train.precision": trained.best.precision})
    network = prepared.new_network(config).to(device)
    network.load_weights(trained.weights, with_frozen=False)
    auxiliary = auxiliary if config.decode.joint else None
    predictor = Predictor(network, prepared.lexicon, config, prepared.salience, auxiliary)
    return predictor.with_calibration(_calibrate(predictor, corpus, searches))


def calibration_sample(corpus: Corpus) -> dict[int, Posting]:
    """Validation rows by number, with only the answers that count in scores."""
    rows = corpus.calibration_rows
    references = references_of([corpus.splits.valid[row] for row in rows])
    return {rows[n]: references[n] for n in sample_rows(references, _MAX_ROWS)}


def _calibrate(predictor: Predictor, corpus: Corpus, searches: SearchCache) -> Calibration:
    if not corpus.calibration_rows:
        return _uncalibrated(predictor)
    sample = calibration_sample(corpus)
    rows, valid, auxiliary = list(sample), list(sample.values()), predictor.auxiliary
    features = list(predictor.features((corpus.valid[row] for row in rows), searches))

    candidate_weights, min_log_probs = {}, {}
    of_spans: dict[str, Any] = {}
    for task in predictor.lexicon.outputs:
        pairs = zip(valid, features, strict=True)
        lists = [(row, f.outputs[task]) for row, f in pairs if task in f.outputs]
        if predictor.config.decode.joint:
            scored = with_rouges(task, lists)
            candidate_weights[task] = fit_candidate_weights(scored)
            if scored and auxiliary and auxiliary.spans:
                fit = fit_quality_fields if task == "headline" else fit_title_fields
                of_spans |= fit(scored, candidate_weights[task])
        best = [max(c.log_prob_per_word for c in nbest.candidates) for _, nbest in lists]
        min_log_probs[task] = float(np.quantile(best or [-100], _LOW_CONFIDENCE_SHARE))

    familiarity = np.quantile([f.familiarity for f in features], _UNFAMILIAR_SHARE)
    # A small board's few validation rows may all be one company's long postings.
    lengths = [len(corpus.train.numbers(row)) for row in range(len(corpus.train))[:_MAX_ROWS]]
    body_words = np.quantile(lengths, _UNFAMILIAR_SHARE)
    trade_words = corpus.trade_words if predictor.config.decode.flag_other_trades else None
    return Calibration(
        **_fit_category_weights(valid, features, predictor),
        candidate_weights=candidate_weights,
        **of_spans,
        # New postings are always a little less familiar than those of the same export.
        # Beside the trade words, this limit need only catch text that is no posting at all.
        min_familiarity=(0.75 if trade_words else 0.9) * float(familiarity),
        trade_words=trade_words,
        min_body_words=int(body_words / 3),
        min_log_prob_per_word=min_log_probs,
        strict_fluency=[
            task
            for task, fluency in (auxiliary.fluency if auxiliary else {}).items()
            if _are_references_fluent(task, fluency, corpus, rows[:_MAX_FLUENCY_ROWS])
        ],
        phrase_in_headline=_phrase_in_headline(valid, corpus.tokenizer) if auxiliary else 0,
    )


def _uncalibrated(predictor: Predictor) -> Calibration:
    weights = {"category_weights": _category_prior(predictor)._asdict()}
    return predictor.calibration.model_copy(update=weights)


def _category_prior(predictor: Predictor) -> CategoryFeatures[float]:
    return PRIOR_CATEGORY_WEIGHTS if predictor.auxiliary else CategoryFeatures(1.0, 0, 0, 0, 0)


def _fit_category_weights(
    valid: Sequence[Posting], features: Sequence[RerankFeatures], predictor: Predictor
) -> dict[str, Any]:
    """Fields of `Calibration`. Maximum likelihood both combines the classifiers and calibrates.

    Shapes: R rows, F features, C categories.
    """
    labels, multi_label = predictor.lexicon.labels, predictor.lexicon.multi_label
    start = _category_prior(predictor)
    truth_RC = np.array([[label in row.categories for label in labels] for row in valid])
    usable_R = truth_RC.any(axis=1) if multi_label else truth_RC.sum(axis=1) == 1
    if not usable_R.any():
        return {"category_weights": start._asdict(), "thresholds": predictor.calibration.thresholds}
    truth_RC = truth_RC[usable_R]
    features_RFC = np.array([f.categories for f in features], np.float32).astype(float)[usable_R]
    # The bias is the weight of one more feature, which is always 1.
    features_RFC = np.concatenate([features_RFC, np.ones_like(features_RFC[:, :1])], axis=1)
    prior = np.array([*start, 0])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits_RC, l2_gradient = weights @ features_RFC, _CATEGORY_L2 * (weights - prior)
        if multi_label:
            predicted_RC = expit(logits_RC)
            loss = np.logaddexp(0, logits_RC).sum() - logits_RC[truth_RC].sum()
        else:
            log_probs_RC = log_softmax(logits_RC).astype(np.float64)
            predicted_RC, loss = np.exp(log_probs_RC), -log_probs_RC[truth_RC].sum()
        gradient = np.einsum("rfc,rc->f", features_RFC, predicted_RC - truth_RC)
        return l2_gradient @ (weights - prior) / 2 + loss, l2_gradient + gradient

    # No weight may be negative, and the network always counts. A softmax has no use for a bias.
    bias = (None, None) if multi_label else (0, 0)
    bounds = [(0.01, None), *[(0, None)] * (len(start) - 1), bias]
    fitted = minimize(loss_and_gradient, prior, jac=True, bounds=bounds).x
    return {
        "category_weights": dict(zip(start._fields, fitted[:-1].tolist(), strict=True)),
        "category_bias": float(fitted[-1]),
        "thresholds": thresholds(expit(fitted @ features_RFC), truth_RC) if multi_label else [],
    }


def thresholds(probabilities_RC: np.ndarray, truth_RC: NDArray[np.bool_]) -> list[float]:
    """Each category's best threshold for F1, shrunk towards the one that is best for micro-F1."""
    likeliest_RC = probabilities_RC == probabilities_RC.max(axis=1, keepdims=True)
    hits, sizes = [], []
    for threshold in _THRESHOLD_GRID:
        chosen_RC = likeliest_RC | (probabilities_RC >= threshold)
        hits.append((chosen_RC & truth_RC).sum(axis=0))
        sizes.append(chosen_RC.sum(axis=0) + truth_RC.sum(axis=0))

    def best(scores: np.ndarray) -> np.ndarray:
        """The mean of the thresholds that tie for the best score."""
        ties = scores == scores.max(axis=0)
        return np.asarray(_THRESHOLD_GRID @ ties / ties.sum(axis=0))

    shared = best(np.sum(hits, axis=1) / np.sum(sizes, axis=1))
    best_C, rows_C = best(np.array(hits) / np.maximum(sizes, 1)), truth_RC.sum(axis=0)
    shrunk_C = shared + (best_C - shared) * rows_C / (rows_C + _THRESHOLD_SHRINKAGE)
    return [round(threshold, 3) for threshold in shrunk_C.tolist()]


def _are_references_fluent(
    task: TextTask, fluency: BigramFluency, corpus: Corpus, rows: Sequence[int]
) -> bool:
    is_disfluent = [
        fluency.disfluency(corpus.tokenizer.split(answer).keys, corpus.valid[row]) >= 1
        for row in rows
        if (answer := corpus.splits.valid[row].answer(task))
    ]
    return sum(is_disfluent) < MAX_VIOLATION_RATE * len(is_disfluent)


def _phrase_in_headline(valid: Sequence[Posting], tokenizer: Tokenizer) -> float:
    def content(text: str) -> frozenset[str]:
        return content_of(tokenizer.split(text).keys)

    both = [(content(p.phrase), content(p.headline)) for p in valid if p.headline and p.phrase]
    return fmean([len(phrase & headline) / len(phrase) for phrase, headline in both] or [0])
