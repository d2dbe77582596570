"""What validation rows say of the evidence. `training/calibration.py` fits it."""

import numpy as np
from pydantic import BaseModel

from jobmtl.inference.evidence import CATEGORY_EVIDENCE, DRAFT_EVIDENCE, Floats, Pool
from jobmtl.schema import TextTask
from jobmtl.signals.titles import log_softmax


class Calibration(BaseModel):
    """The defaults trust the network alone, and flag nothing."""

    category_weights: dict[str, float] = dict.fromkeys(CATEGORY_EVIDENCE, 0.0) | {"network": 1.0}
    draft_weights: dict[TextTask, dict[str, float]] = {}
    least_familiarity: float = 0.0
    least_length: int = 0
    least_likelihood: dict[TextTask, float] = {}
    """For a word, on average."""
    strict_junctions: list[TextTask] = []
    """The outputs whose real examples hardly ever read oddly."""
    phrase_in_headline: float = 0.0
    """The share of its phrase's words that a real headline has, on average."""

    @property
    def headlines_name_phrase(self) -> bool:
        return self.phrase_in_headline > 0.75

    def probabilities(self, evidence: Floats) -> Floats:
        weights = np.array([self.category_weights[name] for name in CATEGORY_EVIDENCE])
        return np.exp(log_softmax(weights @ evidence)) if evidence.size else evidence[0]

    def merits(self, task: TextTask, pool: Pool) -> Floats:
        weights = self.draft_weights.get(task, DRAFT_EVIDENCE)
        return pool.features @ np.array([weights[name] for name in DRAFT_EVIDENCE], np.float32)
