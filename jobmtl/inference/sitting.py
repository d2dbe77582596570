"""One batch of postings on its way through the network: encoded once, then drafted for."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
import torch

from jobmtl.inference.calibration import Calibration
from jobmtl.inference.desk import Custom
from jobmtl.inference.evidence import CATEGORY_EVIDENCE, Evidence, category_evidence, gather
from jobmtl.inference.request import Request
from jobmtl.inference.review import Draft
from jobmtl.inference.writer import Drafting, Writer
from jobmtl.model.batch import NO_LABEL
from jobmtl.model.heads import Classifier
from jobmtl.model.inputs import Examples, Ragged, ragged_subwords
from jobmtl.model.lexicon import Lexicon
from jobmtl.model.network import Network
from jobmtl.schema import TextTask
from jobmtl.signals.retriever import Past

_NEIGHBOURS_OFFERED = 5
# A headline with less of the neighbours' vote all but never wins, and scoring it takes time.
_LEAST_VOTE = 0.1


class Sitting:
    MOST_ATTEMPTS = 9
    """Further searches for headlines that differ."""

    @torch.inference_mode()
    def __init__(
        self,
        network: Network,
        lexicon: Lexicon,
        writers: Mapping[TextTask, Writer],
        past: Past | None,
        calibration: Calibration,
        requests: Sequence[Request],
    ) -> None:
        self.requests = requests
        self._past = past
        self._recalls = [
            past.recall(own.shaped, own.brief.label) if past else None for own in requests
        ]
        ids = (lexicon.vocabulary.encode(own.read_keys, own.read_keys) for own in requests)
        cues = Ragged.of(own.reading.cues for own in requests)
        subwords = ragged_subwords([own.reading.subwords for own in requests])
        examples = Examples(Ragged.of(ids), cues, {}, subwords)
        device = network.device
        encoded = network.encoder(examples.batch(np.arange(len(requests))).to(device))

        by_network = np.zeros((len(requests), 0), dtype=np.float32)
        if lexicon.labels:
            classifier = cast(Classifier, network.heads["category"])
            by_network = classifier.logits(encoded).cpu().numpy()
        self._categories = list(map(category_evidence, by_network, self._recalls))
        labels_B = torch.tensor(list(map(self._hint, range(len(requests)))), device=device)
        self._draftings: dict[TextTask, Drafting] = {}
        for task, writer in writers.items():
            custom = Custom()
            if past is not None:
                is_strict = task in calibration.strict_junctions
                custom = Custom(past.junctions[task], is_strict, past.frames)
            drafting = Drafting(writer, custom, encoded, requests, labels_B)
            for row, desk in enumerate(drafting.desks if task == "headline" else ()):
                if calibration.headlines_name_phrase or requests[row].brief.phrase:
                    desk.titles = self._titles(row)
            drafting.draft([self._offers(task, row) for row in range(len(requests))])
            self._draftings[task] = drafting

    def evidence(self, row: int) -> Evidence:
        drafts = {
            task: drafts
            for task, drafting in self._draftings.items()
            if self._wants(task, row) and (drafts := drafting.desks[row].showable)
        }
        request, recall = self.requests[row], self._recalls[row]
        return gather(request, self._categories[row], drafts, recall, self._past)

    def unwritten(self, row: int) -> str | None:
        """Why an output has no draft that may be shown, if that is so."""
        for task, drafting in self._draftings.items():
            if self._wants(task, row) and not drafting.desks[row].showable:
                return (
                    f"No {task} can be made from this posting within the options. "
                    "Give more text, raise max_chars or avoid fewer."
                )
        return None

    @torch.inference_mode()
    def draft_other_headlines(self, shown: Mapping[int, list[Draft]], attempt: int) -> None:
        self._draftings["headline"].draft_others(shown, attempt)

    def _wants(self, task: TextTask, row: int) -> bool:
        return task == "headline" or self.requests[row].brief.phrase is None

    def _hint(self, row: int) -> int:
        """The category that the decoders write for."""
        if (fixed := self.requests[row].brief.label) is not None:
            return fixed
        scores = np.array(list(CATEGORY_EVIDENCE.values())) @ self._categories[row]
        return int(scores.argmax()) if scores.size else NO_LABEL

    def _offers(self, task: TextTask, row: int) -> list[list[str]]:
        recall = self._recalls[row]
        nearest = recall.answers[task][:_NEIGHBOURS_OFFERED] if recall else []
        return [keys for keys, vote in nearest if task == "phrase" or vote >= _LEAST_VOTE]

    def _titles(self, row: int) -> list[list[str]]:
        """The fixed phrase if there is one, then the drafted ones, likeliest first."""
        drafting = self._draftings.get("phrase")
        drafts = sorted(drafting.desks[row].clean if drafting else [], key=lambda d: -d.likelihood)
        return list(filter(None, [self.requests[row].brief.phrase_keys, *(d.keys for d in drafts)]))
