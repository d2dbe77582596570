"""What validation rows say of the evidence. `training/calibration.py` fits it."""

import numpy as np
from pydantic import BaseModel

from jobmtl.inference.evidence import CATEGORY_EVIDENCE, DRAFT_EVIDENCE, Floats, Pool
from jobmtl.model.lexicon import Lexicon
from jobmtl.schema import TextTask
from jobmtl.signals.classifiers import log_softmax


class Calibration(BaseModel):
    """The defaults trust the network alone, and flag nothing."""

    category_weights: dict[str, float] = dict.fromkeys(CATEGORY_EVIDENCE, 0.0) | {"network": 1.0}
    category_bias: float = 0.0
    thresholds: list[float] = []
    """For each category, the probability at which it applies. Empty where only one can."""
    draft_weights: dict[TextTask, dict[str, float]] = {}
    least_familiarity: float = 0.0
    least_length: int = 0
    least_likelihood: dict[TextTask, float] = {}
    """For a word, on average."""
    strict_junctions: list[TextTask] = []
    """The outputs whose real examples hardly ever read oddly."""
    phrase_in_headline: float = 0.0
    """The share of its phrase's words that a real headline has, on average."""

    @classmethod
    def unfitted(cls, lexicon: Lexicon) -> "Calibration":
        return cls(thresholds=[0.5] * len(lexicon.labels) * lexicon.multi_label)

    @property
    def headlines_name_phrase(self) -> bool:
        return self.phrase_in_headline > 0.75

    def probabilities(self, evidence: Floats) -> Floats:
        weights = np.array([self.category_weights[name] for name in CATEGORY_EVIDENCE])
        logits = weights @ evidence + self.category_bias
        if self.thresholds or not evidence.size:
            return np.asarray(np.exp(-np.logaddexp(0, -logits)), np.float32)
        return np.exp(log_softmax(logits))

    def applying(self, probabilities: Floats, chosen: int | None) -> list[int]:
        """The chosen category, then the others that reach their thresholds, likeliest first."""
        reached = [at for at, least in enumerate(self.thresholds) if probabilities[at] >= least]
        reached.sort(key=lambda at: -probabilities[at])
        return [] if chosen is None else list(dict.fromkeys([chosen, *reached]))

    def merits(self, task: TextTask, pool: Pool) -> Floats:
        weights = self.draft_weights.get(task, DRAFT_EVIDENCE)
        return pool.features @ np.array([weights[name] for name in DRAFT_EVIDENCE], np.float32)
