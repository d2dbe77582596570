"""Step 3, rerank: choose a category, a phrase and a headline that are each likely, and that agree.

The category is chosen first. Among each output's candidates of the filter's best tier, the pair
with the highest score wins. If the headline must contain the phrase, it is then chosen again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product, repeat
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from jobmtl.inference.candidates import Candidate
from jobmtl.inference.features import (
    PRIOR_CANDIDATE_WEIGHTS,
    CandidateFeatures,
    CategoryFeatures,
    Floats,
    NBestList,
    RerankFeatures,
)
from jobmtl.inference.filter import are_alike, dice, limits_sex_or_age
from jobmtl.inference.request import ResolvedOptions
from jobmtl.model.lexicon import Lexicon
from jobmtl.schema import Flag, TextTask
from jobmtl.signals.classifiers import log_softmax
from jobmtl.signals.ngrams import template_of
from jobmtl.signals.trade import TradeWords
from jobmtl.text.hashing import content_of

# The calibrated score estimates ROUGE-L. These terms add, in its units, what ROUGE-L can't see.
_LOG_PROB_BONUS = 0.1
_SOFT_FAULT_PENALTY = 0.03
_DISFLUENCY_PENALTY = 0.1
_CATEGORY_AGREEMENT_BONUS, _FIXED_CATEGORY_AGREEMENT_BONUS = 0.1, 0.5
_PHRASE_HEADLINE_OVERLAP_BONUS = 0.05
DOUBTED_TITLE_PENALTY = 1.0

# A text disagrees with a category that it makes 20 times less likely than some other.
_MIN_AGREEMENT = 0.05
_MIN_CONFIDENCE = 0.5
# A limit may be one validation row's own score, and its like mustn't be flagged by rounding.
_ROUNDING = 1e-6
# Probability floor, so that a fixed title can override the classifier.
_PROBABILITY_FLOOR = 0.05
# Headlines must contain their phrase if real ones have more than this share of its words.
_PHRASE_IN_HEADLINE = 0.75


class Calibration(BaseModel, extra="forbid"):
    """Weights and thresholds that `training/calibrate.py` fits on the validation rows.

    By default the network alone gives the category, and nothing is flagged.
    """

    category_weights: dict[str, float] = {"network": 1.0}
    category_bias: float = 0.0
    thresholds: list[float] = []
    """If a posting may have several categories, the probability at which each one applies."""
    candidate_weights: dict[TextTask, dict[str, float]] = {}
    """An output that isn't here, as in validation during training, gets the prior weights."""
    quality_weight: float = 0.25
    """Of a headline's log `quality`, beside the estimated ROUGE-L that keeps the board's style."""
    min_quality: float = 0.55
    min_title_preference: float = 0.0
    """A phrase that the title ranker likes less than this is chosen only if no other is left."""
    min_familiarity: float = 0.0
    trade_words: TradeWords | None = None
    min_body_words: int = 0
    min_log_prob_per_word: dict[TextTask, float] = {}
    strict_fluency: list[TextTask] = []
    """The outputs for which the filter treats a bad bigram as a fault."""
    phrase_in_headline: float = 0.0
    """The mean share of its phrase's words that a real headline has."""

    @classmethod
    def unfitted(cls, lexicon: Lexicon) -> Self:
        return cls(thresholds=[0.5] * len(lexicon.labels) if lexicon.multi_label else [])

    @property
    def headlines_contain_phrase(self) -> bool:
        return self.phrase_in_headline > _PHRASE_IN_HEADLINE


@dataclass(frozen=True)
class Choice:
    probabilities: Floats
    labels: list[int]
    """Every category that applies, the chosen one first."""
    outputs: dict[TextTask, Candidate]
    title: list[str]
    """The keys of the chosen phrase, if the headline should contain it."""
    flags: list[Flag]
    quality: float | None = None

    @property
    def label(self) -> int | None:
        return self.labels[0] if self.labels else None


class _Scored(NamedTuple):
    candidate: Candidate
    score: float
    agreement: float
    """P(chosen category | its words), over the highest such probability of any category."""
    quality: float | None


@dataclass(frozen=True)
class Reranker:
    calibration: Calibration
    joint: bool = True
    """With `decode.joint` off, as in the paper, candidates keep beam search's own order."""

    def rerank(self, features: RerankFeatures, options: ResolvedOptions) -> Choice:
        probabilities = self._probabilities(features)
        label = options.label
        if label is None and probabilities.size:
            label = int(probabilities.argmax())

        scored = {
            task: self._score(task, nbest, label, options)
            for task, nbest in features.outputs.items()
        }
        best_pair = max(product(*map(_best_tier, scored.values())), key=self._joint_score)
        chosen = dict(zip(scored, best_pair, strict=True))

        title = options.phrase_keys
        if "phrase" in chosen and self.calibration.headlines_contain_phrase:
            title = chosen["phrase"].candidate.keys
        if title and "headline" in chosen:
            # Choose the headline again, for the chosen phrase. In the joint score, containing
            # the phrase would favour short, vague phrases.
            chosen["headline"] = _ranked_for_title(scored["headline"], title)[0]

        return Choice(
            probabilities,
            self._labels(probabilities, label),
            {task: winner.candidate for task, winner in chosen.items()},
            title,
            self._flags(features, options, probabilities, chosen, title),
            chosen["headline"].quality if "headline" in chosen else None,
        )

    def ranked(self, task: TextTask, nbest: NBestList, options: ResolvedOptions) -> list[Candidate]:
        """One output's candidates, best first, whatever the other output is."""
        scored = self._score(task, nbest, options.label, options)
        return [output.candidate for output in sorted(scored, key=lambda output: -output.score)]

    def alternatives(
        self, headlines: NBestList, choice: Choice, options: ResolvedOptions
    ) -> list[Candidate]:
        """The chosen headline, then the best clean ones that differ from all before them."""
        scored = self._score("headline", headlines, choice.label, options)
        selected, title = [choice.outputs["headline"]], content_of(choice.title)
        for candidate, *_ in _ranked_for_title(scored, choice.title):
            is_new = not any(are_alike(candidate.content, c.content, title) for c in selected)
            if candidate.verdict.is_clean and is_new and not _lacks_title(candidate, choice.title):
                selected.append(candidate)
        return selected[: options.candidates]

    def _probabilities(self, features: RerankFeatures) -> Floats:
        calibration = self.calibration
        weights = [calibration.category_weights.get(name, 0.0) for name in CategoryFeatures._fields]
        logits = weights @ np.array(features.categories, np.float32) + calibration.category_bias
        if calibration.thresholds or not logits.size:
            probabilities = np.asarray(np.exp(-np.logaddexp(0, -logits)), np.float32)  # sigmoid
        else:
            probabilities = np.exp(log_softmax(logits))
        if features.fixed_phrase_log_probs is None:
            return probabilities
        # A fixed phrase changes nothing unless it disagrees with the likeliest category.
        by_phrase = np.exp(features.fixed_phrase_log_probs)
        if by_phrase[probabilities.argmax()] > _MIN_AGREEMENT * by_phrase.max():
            return probabilities
        posterior: Floats = (probabilities + _PROBABILITY_FLOOR) * by_phrase
        return posterior / float(posterior.sum())

    def _labels(self, probabilities: Floats, chosen: int | None) -> list[int]:
        thresholds = enumerate(self.calibration.thresholds)
        reached = [label for label, least in thresholds if probabilities[label] >= least]
        reached.sort(key=lambda label: -probabilities[label])
        return [] if chosen is None else list(dict.fromkeys([chosen, *reached]))

    def _score(
        self, task: TextTask, nbest: NBestList, label: int | None, options: ResolvedOptions
    ) -> list[_Scored]:
        candidates, log_probs = nbest.candidates, nbest.label_log_probs
        agreements = np.ones(len(candidates), dtype=np.float32)
        if label is not None:
            agreements = np.exp(log_probs[:, label] - log_probs.max(axis=1))
        if self.joint and not nbest.is_ranked:
            fitted = self.calibration.candidate_weights.get(task, PRIOR_CANDIDATE_WEIGHTS._asdict())
            weights = [fitted.get(name, 0.0) for name in CandidateFeatures._fields]
            scores = nbest.features @ np.array(weights, np.float32)
            if nbest.qualities is not None:
                scores += self.calibration.quality_weight * nbest.log_qualities
            else:
                scores += [
                    _LOG_PROB_BONUS * c.log_prob_per_word
                    - _SOFT_FAULT_PENALTY * c.verdict.soft_faults
                    for c in candidates
                ]
                scores -= [_DISFLUENCY_PENALTY * c.verdict.disfluency for c in candidates]
            is_fixed = options.label is not None
            # A caller who fixes the category knows better than the title ranker.
            if task == "phrase" and not is_fixed:
                is_doubted = nbest.title_preferences < self.calibration.min_title_preference
                scores -= DOUBTED_TITLE_PENALTY * is_doubted
            bonus = _FIXED_CATEGORY_AGREEMENT_BONUS if is_fixed else _CATEGORY_AGREEMENT_BONUS
            scores += agreements * bonus
        else:
            scores = -np.arange(len(candidates), dtype=np.float32)
        qualities = repeat(None) if nbest.qualities is None else nbest.qualities.tolist()
        return list(map(_Scored, candidates, scores.tolist(), agreements.tolist(), qualities))

    def _joint_score(self, outputs: Sequence[_Scored]) -> float:
        score = sum(output.score for output in outputs)
        if self.joint and len(outputs) == 2:
            score += _PHRASE_HEADLINE_OVERLAP_BONUS * dice(*(o.candidate.content for o in outputs))
        return score

    def _flags(
        self,
        features: RerankFeatures,
        options: ResolvedOptions,
        probabilities: Floats,
        chosen: Mapping[TextTask, _Scored],
        title: list[str],
    ) -> list[Flag]:
        limits, flags = self.calibration, list[Flag]()
        lacks_title = "headline" in chosen and _lacks_title(chosen["headline"].candidate, title)
        if lacks_title or any(output.agreement < _MIN_AGREEMENT for output in chosen.values()):
            flags.append("disagreement")
        predicts_category = options.label is None and probabilities.size > 0
        if (predicts_category and probabilities.max() < _MIN_CONFIDENCE) or any(
            output.candidate.log_prob_per_word + _ROUNDING
            < limits.min_log_prob_per_word.get(task, -np.inf)
            for task, output in chosen.items()
            if output.candidate.is_judged_by_decoder
        ):
            flags.append("low_confidence")
        is_short = features.body_words < limits.min_body_words
        is_other = limits.trade_words and limits.trade_words.is_other_trade(features.body_keys)
        if is_short or is_other or features.familiarity < limits.min_familiarity:
            flags.append("unfamiliar")
        of_texts = {flag for output in chosen.values() for flag in output.candidate.verdict.flags}
        if limits_sex_or_age(options.phrase or ""):
            of_texts.add("sex_or_age")
        if any(o.quality is not None and o.quality < limits.min_quality for o in chosen.values()):
            of_texts.add("needs_editing")
        return flags + sorted(of_texts)


def _best_tier(scored: Sequence[_Scored]) -> list[_Scored]:
    best = min(output.candidate.verdict.tier for output in scored)
    return [output for output in scored if output.candidate.verdict.tier == best]


def _ranked_for_title(headlines: Sequence[_Scored], title: list[str]) -> list[_Scored]:
    """Best first. Containing the title counts for less than a flag, and for more than the score."""
    title_words = content_of(title)

    def rank(headline: _Scored) -> tuple[float, ...]:
        candidate, tier = headline.candidate, headline.candidate.verdict.tier
        missing_words = len(title_words - candidate.content)
        is_split_up = template_of(candidate.keys, title) is None
        flags = tier.limits_sex_or_age, tier.is_flagged
        return *flags, missing_words, tier.resembles_avoided, is_split_up, -headline.score

    return sorted(headlines, key=rank)


def _lacks_title(headline: Candidate, title: list[str]) -> bool:
    """Whether the headline has at most half of the title's content words."""
    title_words = content_of(title)
    return bool(title_words) and 2 * len(title_words & headline.content) <= len(title_words)
