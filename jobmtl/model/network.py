"""The shared encoder with a head for each task that the data has.

The network, its training step and beam search run with torch alone, so that they can be timed on a
machine that has nothing else. That is why they import settings only for their types.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from jobmtl.model.batch import NO_LABEL, Batch
from jobmtl.model.classifier import Classifier
from jobmtl.model.decoder import Decoder
from jobmtl.model.embedding import WordEmbedding
from jobmtl.model.encoder import Encoder

if TYPE_CHECKING:
    from jobmtl.config import Config
    from jobmtl.schema import Task, TextTask
    from jobmtl.text.lexicon import Lexicon

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Sizes:
    """What the data decides of the network's shape."""

    vocabulary: int
    labels: int
    output_words: Mapping[TextTask, Sequence[int]]

    @classmethod
    def of(cls, lexicon: Lexicon) -> Sizes:
        outputs = {task: output.ids for task, output in lexicon.outputs.items()}
        return cls(len(lexicon.vocabulary), len(lexicon.labels), outputs)


class Network(nn.Module):
    def __init__(self, config: Config, sizes: Sizes) -> None:
        super().__init__()
        embedding = WordEmbedding(sizes.vocabulary, config.vectors.size, config.model.word_dropout)
        self.encoder = Encoder(config.model, embedding)
        self.heads = nn.ModuleDict()
        if sizes.labels:
            self.heads["category"] = Classifier(config.model, sizes.labels)
        for task, words in sizes.output_words.items():
            self.heads[task] = Decoder(config.model, embedding, words, sizes.labels)

    def forward(self, batch: Batch) -> dict[Task, Tensor]:
        """Each task's loss for each posting.

        Every head runs even when no row has its task, since DDP waits for every gradient.
        """
        encoded = self.encoder(batch)
        losses: dict[Task, Tensor] = {}
        labels_BN = batch.targets.get("category", torch.full_like(batch.words_BS[:, :1], NO_LABEL))
        for task, targets in batch.targets.items():
            hints = () if task == "category" else (labels_BN[:, 0],)
            losses[task] = self.heads[task](encoded, targets, *hints)
        return losses

    def weights(self) -> Weights:
        """Independent CPU copies, with the shared embedding once."""
        return {name: p.detach().to("cpu", copy=True) for name, p in self.named_parameters()}

    @classmethod
    def restored(cls, config: Config, lexicon: Lexicon, weights: Weights) -> Network:
        network = cls(config, Sizes.of(lexicon))
        shapes = {name: parameter.shape for name, parameter in network.named_parameters()}
        if shapes != {name: weight.shape for name, weight in weights.items()}:
            raise ValueError("the weights don't fit the settings")
        # Not strict, since the shared embedding is there under only one of its names.
        network.load_state_dict(weights, strict=False)
        return network
