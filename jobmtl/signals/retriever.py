"""The training postings nearest to a new one, by tf-idf cosine, with their labels and outputs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jobmtl.schema import TextTask
from jobmtl.signals.tfidf import InvertedLists, Terms, TfIdf, Vector
from jobmtl.text.hashing import HashedTokens

# A posting's heaviest terms find its neighbours as well as all of them do, and far sooner.
TERMS_COMPARED = 100
_NEIGHBOURS = 10
# The neighbours' votes are a softmax over their cosines, at this temperature.
_TEMPERATURE = 0.1


class Neighbour(NamedTuple):
    keys: list[str]
    """The words of its phrase or headline."""
    vote: float
    """The votes of all neighbours sum to the nearest one's cosine."""


@dataclass(frozen=True)
class Retrieved:
    query: Vector
    label_votes: NDArray[np.float32]
    neighbours: dict[TextTask, list[Neighbour]]
    """Nearest first."""


@dataclass(frozen=True)
class Retriever:
    tfidf: TfIdf
    lists: InvertedLists
    outputs: dict[TextTask, list[list[str]]]
    """Each training row's phrase and headline, as keys. Empty where the row has none."""
    labels: list[list[int]]
    """Each training row's categories."""
    label_count: int

    def retrieve(self, body: HashedTokens, label: int | None = None) -> Retrieved:
        """With a `label`, only postings of that category are returned, but all of them vote."""
        query = self.tfidf.vector(Terms.of(body))
        cosines = self.lists.cosines(query.pruned(TERMS_COMPARED), len(self.labels))
        nearest = _votes(cosines)
        label_votes = np.zeros(self.label_count, dtype=np.float32)
        for row, vote in nearest:
            label_votes[self.labels[row]] += vote / max(len(self.labels[row]), 1)
        if label is not None:
            has_label = [label in labels for labels in self.labels]
            nearest = _votes(np.where(has_label, cosines + 1e-6, 0))
        neighbours = {
            task: [Neighbour(outputs[row], vote) for row, vote in nearest if outputs[row] and vote]
            for task, outputs in self.outputs.items()
        }
        return Retrieved(query, label_votes, neighbours)


def _votes(cosines: NDArray[np.float64]) -> list[tuple[int, float]]:
    """The nearest rows, each with its vote."""
    rows = (-cosines).argpartition(min(_NEIGHBOURS, len(cosines) - 1))[:_NEIGHBOURS]
    rows = rows[np.argsort(-cosines[rows], kind="stable")]
    votes = np.exp((cosines[rows] - cosines[rows[0]]) / _TEMPERATURE) * (cosines[rows] > 0)
    votes *= cosines[rows[0]] / (votes.sum() or 1)
    return list(zip(rows.tolist(), votes.tolist(), strict=True))
