"""The heads that assign labels: the category classifier, and the tagger of Kimura's subtask."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.model.batch import NO_LABEL
from jobmtl.model.encoder import EncoderOutput
from jobmtl.model.kernels.layers import Dropout, Linear
from jobmtl.model.recurrent import StackedBiLSTM

if TYPE_CHECKING:
    from jobmtl.config.tree import ClassifierConfig, ModelConfig


class Classifier(nn.Module):
    def __init__(
        self, config: ClassifierConfig, model: ModelConfig, size: int, labels: int, binary: bool
    ) -> None:
        """`size` is the encoder's state size. `binary` gives each label its own sigmoid."""
        super().__init__()
        self.binary = binary
        self.dropout_samples = config.dropout_samples
        self.lstm = self.relevance = None
        if config.lstm_layers:
            self.lstm = StackedBiLSTM(size, model.hidden_size, config.lstm_layers)
            size = model.hidden_size
        hidden = []
        if config.kind == "perceptron":
            self.relevance = Linear(size, 1, bias=False)
            hidden = [Dropout(model.dropout), Linear(size, size), nn.ReLU()]
        self.perceptron = nn.Sequential(*hidden, Dropout(model.dropout), label_layer(size, labels))

    def logits(self, encoded: EncoderOutput) -> Tensor:
        logits_BC: Tensor = self.perceptron(self._pooled(encoded))
        return logits_BC.float()

    def forward(self, encoded: EncoderOutput, labels_BN: Tensor) -> Tensor:
        """Each posting's loss, averaged over M dropout samples: zero when it has no label."""
        pooled_MBD = self._pooled(encoded).expand(self.dropout_samples, -1, -1)
        return label_loss(self.perceptron(pooled_MBD), labels_BN, self.binary).mean(dim=0)

    def _pooled(self, encoded: EncoderOutput) -> Tensor:
        states_BPD = encoded.tokens_BPD
        if self.lstm is not None:
            states_BPD = self.lstm(states_BPD, encoded.padding_BP)
        if self.relevance is None:
            return states_BPD[:, 0]
        scores_BP = self.relevance(states_BPD).squeeze(-1).float()
        weights_BP = scores_BP.masked_fill(encoded.padding_BP, -torch.inf).softmax(dim=-1)
        if self.binary:
            # Add mean pooling: attention alone peaks at one place, and misses a second category.
            weights_BP = weights_BP + F.normalize((~encoded.padding_BP).float(), p=1)
        pooled_BD: Tensor = (weights_BP[:, None] @ states_BPD).squeeze(1)
        return pooled_BD


class PhraseTagger(nn.Module):
    def __init__(self, size: int, classes: int, binary: bool) -> None:
        """The tags are O, then B and I for the common phrases and for each class's own."""
        super().__init__()
        self.output = label_layer(size, 3 + 2 * classes)
        self.binary = binary

    def forward(self, encoded: EncoderOutput, tags_BP: Tensor) -> Tensor:
        """Each posting's loss, summed over its tokens."""
        return label_loss(self.output(encoded.tokens_BPD), tags_BP[..., None], self.binary).sum(1)


def label_layer(size: int, label_count: int) -> Linear:
    """Each sigmoid starts near 1 / `label_count`, so a binary loss needn't learn that prior."""
    layer = Linear(size, label_count)
    assert layer.bias is not None
    torch.nn.init.constant_(layer.bias, -math.log(label_count))
    return layer


def label_loss(logits_C: Tensor, labels_N: Tensor, binary: bool) -> Tensor:
    """Cross-entropy over the last axis against up to N labels, or zero where there are none."""
    logits_C, is_label_N = logits_C.float(), labels_N != NO_LABEL
    labels_N = labels_N.clamp(min=0).expand(*logits_C.shape[:-1], -1)
    label_logits = (logits_C.gather(-1, labels_N) * is_label_N).sum(dim=-1)
    if binary:
        return F.softplus(logits_C).sum(dim=-1) * is_label_N.any(dim=-1) - label_logits
    return logits_C.logsumexp(dim=-1) * is_label_N.sum(dim=-1) - label_logits
