"""Each headline's chance of being published, whichever generator proposed it."""

from collections.abc import Mapping

from jobmtl.inference.candidates import Candidate
from jobmtl.spans.composer import Composer
from jobmtl.spans.fragments import text_features
from jobmtl.spans.linear import Features
from jobmtl.spans.quality import Quality


def quality_of(
    candidate: Candidate, features: Mapping[str, float], model: Quality, composer: Composer | None
) -> float:
    """`features` are its `CandidateFeatures`. Only a Japanese model has a `composer`."""
    if candidate.quality is not None:
        return candidate.quality
    evidence = signals(candidate, features)
    if composer is not None:
        evidence |= text_features(candidate.text, composer.analysis)
    may_be_plain = composer is not None and not composer.style.has_hooks
    return model.chance(model.logits(evidence), may_be_plain)


def signals(candidate: Candidate, features: Mapping[str, float]) -> Features:
    """What only a trained model can tell. The starter's ratings store these, under these names."""
    verdict = candidate.verdict
    return {
        **features,
        "bias": 1,
        "disfluency": min(verdict.disfluency, 2),
        "soft_faults": min(verdict.soft_faults, 2),
        "is_rough": "rough_wording" in verdict.flags,
        "is_retrieved": candidate.source == "retrieved",
    }
