"""Each headline's chance of being published, whichever generator proposed it."""

from collections.abc import Mapping

from jobmtl.inference.candidates import Candidate
from jobmtl.spans.composer import Composer
from jobmtl.spans.linear import Features, logit
from jobmtl.spans.quality import Quality, free_text_features


def quality_of(
    candidate: Candidate, features: Mapping[str, float], model: Quality, composer: Composer | None
) -> float:
    """`features` are its `CandidateFeatures`. Only a Japanese model has a `composer`."""
    evidence = signals(candidate, features)
    if composer is None or composer.analysis.is_article:
        return model.chance(model.logits(evidence))
    if candidate.quality is not None:
        # The network of a job board is seldom good enough for its opinion to add anything.
        return candidate.quality
    evidence |= free_text_features(candidate.text, composer.analysis)
    chance = model.chance(model.logits(evidence), may_be_plain=not composer.style.has_hooks)
    return min(chance, composer.ceiling(candidate.text))


def signals(candidate: Candidate, features: Mapping[str, float]) -> Features:
    """What only a trained model can tell. The starter's ratings store these, under these names."""
    verdict = candidate.verdict
    found = {
        **features,
        "bias": 1,
        "disfluency": min(verdict.disfluency, 2),
        "soft_faults": min(verdict.soft_faults, 2),
        "is_rough": "rough_wording" in verdict.flags,
        "is_retrieved": candidate.source == "retrieved",
    }
    if candidate.quality is None:
        return found
    # Spans get weights of their own, since a low likelihood says less against them.
    found["logit"] = logit(candidate.quality)
    return {f"span_{name}": value for name, value in found.items()}
