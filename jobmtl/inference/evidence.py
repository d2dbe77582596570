"""All that speaks for each category and each draft of one posting, as numbers to be weighed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from math import log, log1p

import numpy as np
from numpy.typing import NDArray

from jobmtl.inference.request import Request
from jobmtl.inference.review import Draft, overlap
from jobmtl.schema import TEXT_TASKS, TextTask
from jobmtl.signals.classifiers import log_softmax
from jobmtl.signals.retriever import Past, Recall
from jobmtl.text.hashing import content_of

Floats = NDArray[np.float32]

# Each kind of evidence, with the weight that it has until validation rows say better.
CATEGORY_EVIDENCE = {
    "network": 0.4,
    "linear": 2.0,
    "neighbours": 0.5,
    "phrase": 0.0,
    "headline": 0.0,
}
DRAFT_EVIDENCE = {
    "likelihood_per_word": 0.05,
    "likelihood": 0.0,
    "likelihood_of_ending": 0.01,
    "length": 0.05,
    "like_other_drafts": 0.2,
    "like_neighbours": 0.3,
    "like_other_output": 0.0,
    "past_uses": 0.0,
    "salience": 0.1,
    "in_posting": 0.0,
    "quoted": 0.0,
}


@dataclass(frozen=True)
class Pool:
    """The drafts of one output that may be shown."""

    drafts: list[Draft]
    features: Floats
    """A row for each draft, and a column for each of `DRAFT_EVIDENCE`."""
    categories: Floats
    """For each draft, the log-probability of each category, judged by its words alone."""


@dataclass(frozen=True)
class Evidence:
    categories: Floats
    """A row for each of `CATEGORY_EVIDENCE`, and a column for each label."""
    pools: dict[TextTask, Pool]
    fixed_phrase: Floats | None
    """The log-probability of each category, judged by the phrase that the editor gave."""
    familiarity: float
    length: int


def category_evidence(network: Floats, recall: Recall | None) -> Floats:
    """All but what the drafts say, which `gather` adds."""
    evidence = np.zeros((len(CATEGORY_EVIDENCE), len(network)), dtype=np.float32)
    evidence[0] = network
    if recall is not None:
        evidence[1:3] = recall.margins, recall.label_votes
    return evidence


def gather(
    request: Request,
    categories: Floats,
    drafts: Mapping[TextTask, Sequence[Draft]],
    recall: Recall | None,
    past: Past | None,
) -> Evidence:
    shares = {task: _shares(own) for task, own in drafts.items()}
    votes = {
        task: [(draft.content, share) for draft, share in zip(own, shares[task], strict=True)]
        for task, own in drafts.items()
    }
    categories, pools = categories.copy(), {}
    for task, own in drafts.items():
        others = [vote for other in votes if other != task for vote in votes[other]]
        near = [(content_of(keys), vote) for keys, vote in recall.answers[task]] if recall else []
        features = [
            [
                *_likelihoods(draft),
                *(_likeness(draft, voters) for voters in (votes[task], near, others)),
                log1p(past.uses[task][tuple(draft.keys)]) / 3 if past else 0,
                *_support(draft, request),
            ]
            for draft in own
        ]
        sounds = np.zeros((len(own), categories.shape[1]), dtype=np.float32)
        if past is not None and sounds.size:
            sounds = past.titles.log_probabilities(draft.content for draft in own)
            categories[3 + TEXT_TASKS.index(task)] = shares[task] @ sounds
        pools[task] = Pool(list(own), np.array(features, dtype=np.float32), sounds)
    fixed = None
    if past is not None and categories.size and request.brief.phrase_keys:
        (fixed,) = past.titles.log_probabilities([content_of(request.brief.phrase_keys)])
    familiarity = recall.familiarity if recall else 1.0
    return Evidence(categories, pools, fixed, familiarity, len(request.shaped))


def _shares(drafts: Sequence[Draft]) -> list[float]:
    """How far the decoder believes in each. The root keeps long outputs from being all or none."""
    scores = np.array([draft.likelihood * (len(draft.keys) + 1) ** 0.5 for draft in drafts])
    shares: list[float] = np.exp(log_softmax(scores)).tolist() if drafts else []
    return shares


def _likelihoods(draft: Draft) -> list[float]:
    length = len(draft.keys) + 1
    return [draft.likelihood, draft.likelihood * length / 10, max(draft.end, -10), log(length)]


def _likeness(draft: Draft, voters: Sequence[tuple[frozenset[str], float]]) -> float:
    return sum(overlap(draft.content, content) * vote for content, vote in voters)


def _support(draft: Draft, request: Request) -> list[float]:
    """Its words' mean salience, the share that the posting has, and the share of its pairs."""
    quoted = sum(starmap(request.words.has_pair, pairwise(draft.keys)))
    return [
        sum(request.salience.get(key, 0) for key in sorted(draft.content)) / len(draft.content),
        len(draft.content & request.words.key_set) / len(draft.content),
        (quoted + 0.5) / len(draft.keys),
    ]
