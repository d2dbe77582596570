"""The features by which `rerank.py` chooses one posting's category, phrase and headline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, starmap
from math import log, log1p
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from jobmtl.guards.sentences import fold
from jobmtl.inference.candidates import Candidate
from jobmtl.inference.filter import dice
from jobmtl.inference.quality import quality_of
from jobmtl.inference.request import Request
from jobmtl.schema import TextTask
from jobmtl.signals.auxiliary import AuxiliaryModels
from jobmtl.signals.classifiers import log_softmax
from jobmtl.signals.retriever import Retrieved
from jobmtl.spans.composer import Composer
from jobmtl.spans.titles import OWN_NARROW_TITLE
from jobmtl.text.hashing import content_of

Floats = NDArray[np.float32]
Value = TypeVar("Value")
Votes = Sequence[tuple[frozenset[str], float]]
"""Some outputs' content words, each with a weight."""

_QUALITY_FLOOR = 1e-3


class CategoryFeatures(NamedTuple, Generic[Value]):
    """Each is an array with a number for each label, or a weight for such an array."""

    network: Value
    """The network's logits."""
    linear: Value
    """The linear classifier's margins."""
    neighbours: Value
    """The votes of the nearest training postings."""
    phrase: Value
    """The title classifier's log-probabilities, averaged over the phrase candidates."""
    headline: Value


class CandidateFeatures(NamedTuple):
    log_prob_per_word: float
    log_prob: float
    end_log_prob: float
    log_length: float
    consensus: float
    """Expected overlap with the other candidates, as in minimum Bayes risk decoding."""
    neighbour_overlap: float
    """Expected overlap with the outputs of the nearest training postings."""
    other_task_overlap: float
    """A headline's expected overlap with the phrase candidates, or a phrase's with headlines."""
    log_training_count: float
    """From the number of training rows that have exactly this output."""
    salience: float
    copied_words: float
    """The share of its content words that the posting has."""
    copied_bigrams: float
    title_preference: float
    """The title ranker's opinion of a phrase. Zero for a headline, and without that ranker."""


# Calibration starts from these weights, and is regularised towards them.
PRIOR_CATEGORY_WEIGHTS = CategoryFeatures(
    network=0.4, linear=2.0, neighbours=0.5, phrase=0.0, headline=0.0
)
PRIOR_CANDIDATE_WEIGHTS = CandidateFeatures(
    log_prob_per_word=0.05,
    log_prob=0.0,
    end_log_prob=0.01,
    log_length=0.05,
    consensus=0.2,
    neighbour_overlap=0.3,
    other_task_overlap=0.0,
    log_training_count=0.0,
    salience=0.1,
    copied_words=0.0,
    copied_bigrams=0.0,
    title_preference=0.3,
)


@dataclass(frozen=True)
class NBestList:
    """One posting's accepted candidates for one output."""

    candidates: Sequence[Candidate]
    features: Floats
    """Candidates by the fields of `CandidateFeatures`."""
    label_log_probs: Floats
    """Candidates by labels: the category that each candidate's own words suggest."""
    qualities: Floats | None = None
    """Each headline's chance of being published. None with `decode.spans` off."""
    is_ranked: bool = False
    """A large language model's drafts keep its own order, and have no features."""

    @property
    def title_preferences(self) -> Floats:
        return self.features[:, CandidateFeatures._fields.index("title_preference")]

    @property
    def log_qualities(self) -> Floats:
        """On this scale a hopeless headline never wins, however well it overlaps the board's."""
        assert self.qualities is not None
        return np.asarray(np.log(self.qualities + _QUALITY_FLOOR), np.float32)


@dataclass(frozen=True)
class RerankFeatures:
    categories: CategoryFeatures[Floats]
    outputs: dict[TextTask, NBestList]
    fixed_phrase_log_probs: Floats | None
    """The category that the caller's `phrase` option suggests."""
    familiarity: float
    """The share of the body's words and word pairs that training bodies have too."""
    body_words: int
    body_keys: Sequence[str] = ()


def body_features(
    logits: Floats, retrieved: Retrieved | None, auxiliary: AuxiliaryModels | None
) -> CategoryFeatures[Floats]:
    """What the body alone says of the category, before any text is generated."""
    zeros = np.zeros_like(logits)
    if retrieved is None or auxiliary is None:
        return CategoryFeatures(logits, zeros, zeros, zeros, zeros)
    margins = auxiliary.body_classifier.margins(retrieved.query)
    return CategoryFeatures(logits, margins, retrieved.label_votes, zeros, zeros)


def extract_features(
    request: Request,
    candidates: Mapping[TextTask, Sequence[Candidate]],
    categories: CategoryFeatures[Floats],
    retrieved: Retrieved | None,
    auxiliary: AuxiliaryModels | None,
    composer: Composer | None = None,
) -> RerankFeatures:
    """`categories` are the `body_features`. Each list of `candidates` has at least one."""
    titles = auxiliary.title_classifier if auxiliary else None
    if composer and composer.style.has_titles and (phrases := candidates.get("phrase")):
        candidates = {**candidates, "phrase": [_credited(c, phrases, composer) for c in phrases]}
    posteriors = {task: _posterior(pool) for task, pool in candidates.items()}
    votes = {
        task: [(c.content, weight) for c, weight in zip(pool, posteriors[task], strict=True)]
        for task, pool in candidates.items()
    }
    outputs = {}
    for task, pool in candidates.items():
        others = [vote for other in votes if other != task for vote in votes[other]]
        nearest = retrieved.neighbours[task] if retrieved else []
        neighbours = [(content_of(keys), vote) for keys, vote in nearest]
        counts = auxiliary.output_counts[task] if auxiliary else {}
        rows = [_features(c, request, votes[task], neighbours, others, counts) for c in pool]
        qualities = None
        if task == "phrase" and composer and composer.style.has_titles:
            preferences = (_title_preference(c, composer, counts) for c in pool)
            rows = [r._replace(title_preference=p) for r, p in zip(rows, preferences, strict=True)]
        elif task == "headline" and auxiliary and auxiliary.quality:
            estimate = partial(quality_of, model=auxiliary.quality, composer=composer)
            qualities = np.array(list(map(estimate, pool, (r._asdict() for r in rows))), np.float32)
        log_probs = np.zeros((len(pool), len(categories.network)), dtype=np.float32)
        if titles is not None:
            log_probs = titles.log_probabilities(candidate.content for candidate in pool)
            categories = categories._replace(**{task: posteriors[task] @ log_probs})
        outputs[task] = NBestList(pool, np.array(rows, dtype=np.float32), log_probs, qualities)

    fixed = None
    if titles is not None and request.options.phrase_keys:
        (fixed,) = titles.log_probabilities([content_of(request.options.phrase_keys)])
    familiarity = retrieved.query.known_share if retrieved else 1.0
    keys = request.words.keys
    return RerankFeatures(categories, outputs, fixed, familiarity, len(request.tokens), keys)


def _features(
    candidate: Candidate,
    request: Request,
    same_task: Votes,
    neighbours: Votes,
    other_task: Votes,
    training_counts: Mapping[tuple[str, ...], int],
) -> CandidateFeatures:
    """The divisors bring all features to a similar scale, as they share one regulariser."""
    assert candidate.likelihood is not None
    keys, content, length = candidate.keys, candidate.content, len(candidate.keys) + 1

    def expected_overlap(votes: Votes) -> float:
        return sum(dice(content, other) * weight for other, weight in votes)

    return CandidateFeatures(
        log_prob_per_word=candidate.log_prob_per_word,
        log_prob=candidate.likelihood.total / 10,
        end_log_prob=max(candidate.likelihood.end, -10),
        log_length=log(length),
        consensus=expected_overlap(same_task),
        neighbour_overlap=expected_overlap(neighbours),
        other_task_overlap=expected_overlap(other_task),
        log_training_count=log1p(training_counts.get(tuple(keys), 0)) / 3,
        salience=sum(request.salience.get(key, 0) for key in sorted(content)) / len(content),
        copied_words=len(content & request.words.key_set) / len(content),
        copied_bigrams=(sum(starmap(request.words.has_pair, pairwise(keys))) + 0.5) / len(keys),
        title_preference=0.0,
    )


def _title_preference(
    phrase: Candidate, composer: Composer, training_counts: Mapping[tuple[str, ...], int]
) -> float:
    """Zero for a title that the decoder coined, since the ranker has learnt only of real ones."""
    analysis = composer.analysis
    is_real = (
        tuple(phrase.keys) in training_counts
        or any(title.text == phrase.text for title in analysis.titles)
        or analysis.document.has(fold(phrase.text).lower())
    )
    return analysis.rank_title(phrase.text).preference if is_real else 0.0


def _credited(phrase: Candidate, others: Sequence[Candidate], composer: Composer) -> Candidate:
    """The posting's own title is as likely as the decoder's shortening of it.

    A small board's decoder writes Railsエンジニア, since it has never copied Ruby on Rails.
    """
    shorter = [c for c in others if c is not phrase and phrase.text.endswith(c.text)]
    if not shorter or OWN_NARROW_TITLE not in composer.analysis.rank_title(phrase.text).features:
        return phrase
    per_word = max(candidate.log_prob_per_word for candidate in [phrase, *shorter])
    assert phrase.likelihood is not None
    total = per_word * (len(phrase.keys) + 1)
    return replace(phrase, likelihood=phrase.likelihood._replace(total=total))


def _posterior(candidates: Sequence[Candidate]) -> list[float]:
    """The decoder's probability of each candidate among them all."""
    # Scale by √length rather than by length, so that the softmax doesn't saturate.
    scores = np.array([c.log_prob_per_word * (len(c.keys) + 1) ** 0.5 for c in candidates])
    probabilities: list[float] = np.exp(log_softmax(scores)).tolist()
    return probabilities
