"""The output layer and the loss that the category and the tags share."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from jobmtl.model.batch import NO_LABEL
from jobmtl.model.linear import Linear


def label_layer(size: int, label_count: int) -> Linear:
    """Its sigmoids start near one over the count, or a binary loss would first learn only that."""
    layer = Linear(size, label_count)
    assert layer.bias is not None
    torch.nn.init.constant_(layer.bias, -math.log(label_count))
    return layer


def label_loss(logits_C: Tensor, labels_N: Tensor, binary: bool) -> Tensor:
    """Over the last axis: each case's cross-entropy with its N labels, or zero if it has none."""
    logits_C, given_N = logits_C.float(), labels_N != NO_LABEL
    labels_N = labels_N.clamp(min=0).expand(*logits_C.shape[:-1], -1)
    chosen = (logits_C.gather(-1, labels_N) * given_N).sum(dim=-1)
    if binary:
        return F.softplus(logits_C).sum(dim=-1) * given_N.any(dim=-1) - chosen
    return logits_C.logsumexp(dim=-1) * given_N.sum(dim=-1) - chosen
