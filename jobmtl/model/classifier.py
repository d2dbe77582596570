"""The category head: a multilayer perceptron on the encoder's states."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from jobmtl.model.batch import NO_LABEL
from jobmtl.model.dropout import Dropout
from jobmtl.model.encoder import Encoded
from jobmtl.model.linear import Linear

if TYPE_CHECKING:
    from jobmtl.config.tree import ModelConfig


class Classifier(nn.Module):
    def __init__(self, config: ModelConfig, label_count: int) -> None:
        super().__init__()
        size = config.hidden_size
        self.relevance = Linear(size, 1, bias=False)
        self.perceptron = nn.Sequential(
            Dropout(config.dropout),
            Linear(size, size),
            nn.ReLU(),
            Dropout(config.dropout),
            Linear(size, label_count),
        )

    def log_probabilities(self, encoded: Encoded) -> Tensor:
        scores_BS = self.relevance(encoded.states_BSH).squeeze(-1).float()
        weights_BS = scores_BS.masked_fill(encoded.padding_BS, -torch.inf).softmax(dim=-1)
        pooled_BH = (weights_BS[:, None] @ encoded.states_BSH).squeeze(1)
        logits_BC: Tensor = self.perceptron(pooled_BH)
        return logits_BC.float().log_softmax(dim=-1)

    def forward(self, encoded: Encoded, labels_BN: Tensor) -> Tensor:
        """Each posting's cross-entropy, summed over its N labels: zero when it has none."""
        chosen_BN = self.log_probabilities(encoded).gather(1, labels_BN.clamp(min=0))
        return -chosen_BN.masked_fill(labels_BN == NO_LABEL, 0).sum(dim=1)
