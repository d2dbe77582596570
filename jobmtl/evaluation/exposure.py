"""Which rows a model has met before, in training or in validation. It scores too high on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from jobmtl.data.duplicates import Sketches, has_duplicate_in
from jobmtl.evaluation.row_scores import Mask
from jobmtl.evaluation.verdicts import MIN_ROWS

VALIDATED = "The model was chosen and calibrated on"


@dataclass(frozen=True)
class Exposure:
    """A near-duplicate of a row counts as the row."""

    trained: Mask
    validated: Mask
    """The rows that chose and calibrated the model, apart from those that it trained on."""

    @classmethod
    def of(cls, rows: Sketches, train: Sketches | None, valid: Sketches | None = None) -> Self:
        trained, validated = (
            np.zeros(len(rows), dtype=bool) if met is None else has_duplicate_in(rows, met)
            for met in (train, valid)
        )
        return cls(trained, validated & ~trained)

    @property
    def unseen(self) -> Mask:
        return ~(self.trained | self.validated)

    @property
    def fairest(self) -> Mask:
        """The rows to judge the model on: the unseen, and if those are few the validated too."""
        return self.unseen if self.unseen.sum() >= MIN_ROWS else ~self.trained

    def masks(self) -> dict[str, Mask]:
        masks: dict[str, Mask] = {}
        if self.trained.any():
            masks |= {"trained_on": self.trained, "not_trained_on": ~self.trained}
        if self.validated.any() and not self.validated.all():
            masks |= {"validated_on": self.validated, "unseen": self.unseen}
        return masks

    def warnings(self) -> Iterator[str]:
        rows = len(self.trained)
        if trained := int(self.trained.sum()):
            yield (
                f"The model trained on {trained:,} of these {rows:,} rows, or on near-duplicates, "
                "so the scores are too high. Evaluate on rows that it hasn't seen."
            )
        if validated := int(self.validated.sum()):
            yield (
                f"{VALIDATED} {validated:,} of these {rows:,} rows, or "
                "on near-duplicates, so the scores are optimistic. Evaluate on test rows."
            )
