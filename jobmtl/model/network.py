"""The shared encoder with a head for each task that the data has.

The network, its training step and beam search run with torch alone, so that they can be timed on a
machine that has nothing else. That is why they import settings only for their types.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from jobmtl.model.batch import NO_LABEL, Batch
from jobmtl.model.encoder import Encoder, PretrainedEncoder, WordEmbedding
from jobmtl.model.gru_decoder import GruDecoder
from jobmtl.model.heads import Classifier, PhraseTagger
from jobmtl.model.pretrained import Transformer, is_t5
from jobmtl.model.t5_decoder import T5Decoder

if TYPE_CHECKING:
    from jobmtl.config import Config
    from jobmtl.model.lexicon import Lexicon
    from jobmtl.schema import Head, TextTask

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Sizes:
    """The parts of the network's shape that depend on the training data."""

    vocabulary: int
    labels: int
    output_words: Mapping[TextTask, Sequence[int]]
    multi_label: bool = False
    architecture: Mapping[str, Any] | None = None
    """The pretrained model's config.json, if there is one."""
    output_subwords: Mapping[TextTask, Sequence[Sequence[int]]] = field(default_factory=dict)

    @classmethod
    def of(cls, lexicon: Lexicon) -> Sizes:
        architecture = lexicon.backbone.architecture if lexicon.backbone else None
        spelled = lexicon.outputs if architecture and is_t5(architecture) else ()
        return cls(
            vocabulary=len(lexicon.vocabulary),
            labels=len(lexicon.labels),
            output_words={task: output.ids for task, output in lexicon.outputs.items()},
            multi_label=lexicon.multi_label,
            architecture=architecture,
            output_subwords={task: lexicon.subwords_of(task) for task in spelled},
        )


class Network(nn.Module):
    encoder: Encoder | PretrainedEncoder

    def __init__(self, config: Config, sizes: Sizes) -> None:
        super().__init__()
        model, has_decoders = config.model, bool(sizes.output_words)
        embedding = WordEmbedding(sizes.vocabulary, config.vectors.size, model.word_dropout)
        if sizes.architecture is None:
            self.encoder, size, t5 = Encoder(model, embedding), model.hidden_size, None
        else:
            transformer = Transformer.build(sizes.architecture, decodes=has_decoders)
            if config.pretrained.frozen_layers is not None:
                transformer.freeze(config.pretrained.frozen_layers)
            size, t5 = transformer.size, transformer.t5
            words = Encoder(model, embedding, size) if has_decoders else None
            self.encoder = PretrainedEncoder(transformer, words)

        self.heads = nn.ModuleDict()
        binary = config.classifier.loss == "binary"
        if sizes.labels:
            self.heads["category"] = Classifier(
                config.classifier, model, size, sizes.labels, binary or sizes.multi_label
            )
        for task, ids in sizes.output_words.items():
            if t5 is None:
                self.heads[task] = GruDecoder(model, embedding, ids, sizes.labels)
            else:
                subwords = sizes.output_subwords[task]
                self.heads[task] = T5Decoder(
                    model, t5, sizes.vocabulary, ids, subwords, sizes.labels
                )
        if (variant := config.tags.variant) is not None:
            classes = 0 if variant == "class_free" else sizes.labels
            self.heads["tags"] = PhraseTagger(size, classes, binary)

    @property
    def transformer(self) -> Transformer | None:
        return self.encoder.transformer if isinstance(self.encoder, PretrainedEncoder) else None

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @torch.no_grad()
    def init_from(self, vectors_VE: Tensor, pretrained: Mapping[str, Any]) -> None:
        """Initialises the embedding from word vectors, and the transformer from its own weights."""
        for name, parameter in self.transformer.named_parameters() if self.transformer else ():
            parameter.copy_(torch.tensor(pretrained[name]))
        for module in self.modules():
            if isinstance(module, WordEmbedding):
                module.init_from(vectors_VE)
            elif isinstance(module, T5Decoder):
                module.init_from_pretrained()

    def forward(self, batch: Batch) -> dict[Head, Tensor]:
        """Each task's loss for each posting.

        Every head runs even when no row has its task, since DDP waits for every gradient.
        """
        encoded = self.encoder(batch)
        losses: dict[Head, Tensor] = {}
        labels_BN = batch.targets.get("category", torch.full_like(batch.words_BS[:, :1], NO_LABEL))
        for task, targets in batch.targets.items():
            hints = (labels_BN[:, 0],) if task in ("phrase", "headline") else ()
            losses[task] = self.heads[task](encoded, targets, *hints)
        return losses

    def weights(self) -> Weights:
        """Independent CPU copies, with each shared weight once."""
        return {name: p.detach().to("cpu", copy=True) for name, p in self.named_parameters()}

    def load_weights(self, weights: Weights, with_frozen: bool = True) -> None:
        """Raises `ValueError` unless they fit. A checkpoint's weights lack the frozen ones."""
        wanted = {n: p.shape for n, p in self.named_parameters() if with_frozen or p.requires_grad}
        if wanted != {name: weight.shape for name, weight in weights.items()}:
            raise ValueError("the weights don't fit the settings")
        # Not strict, since a shared weight is saved under only one of its names.
        self.load_state_dict(weights, strict=False)
