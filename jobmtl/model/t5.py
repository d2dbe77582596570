"""T5's decoder layers, with a key-value cache that a beam search can branch and reuse.

The library's own cache changes in place, and holds the body's keys once for each beam.
Shape suffixes are explained in `batch.py`; A is attention heads, and N the steps so far.
"""

from typing import Any, NamedTuple, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.model.plain_attention import attend


class KeysAndValues(NamedTuple):
    keys: Tensor
    values: Tensor


class T5(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        config, decoder = model.config, model.decoder
        self.start_id: int = getattr(config, "decoder_start_token_id", None) or 0
        self.end_id: int = config.eos_token_id
        self.embedding: nn.Embedding = model.encoder.get_input_embeddings()
        self.blocks = decoder.block
        self._heads: int = config.num_heads
        self._epsilon: float = config.layer_norm_epsilon

        # The last norm's weights fold into the output layer. Centring it changes no softmax, and
        # keeps the logits small enough for bf16.
        scale = config.d_model**-0.5 if getattr(config, "scale_decoder_outputs", False) else 1
        rows_VD = (model.lm_head.weight * decoder.final_layer_norm.weight * scale).detach()
        self.readout = nn.Embedding.from_pretrained(rows_VD - rows_VD.mean(dim=0))

    def read(self, tokens_BPD: Tensor) -> list[KeysAndValues]:
        """Each layer's view of the body."""
        attentions = (block.layer[1].EncDecAttention for block in self.blocks)
        return [
            KeysAndValues(self._split(own.k(tokens_BPD)), self._split(own.v(tokens_BPD)))
            for own in attentions
        ]

    def forward(
        self,
        states_BKTD: Tensor,
        body: list[KeysAndValues],
        gaps_BP: Tensor,
        past: list[KeysAndValues],
    ) -> tuple[Tensor, list[KeysAndValues]]:
        """T more steps after `past`, which is empty at the start."""
        steps, cache = states_BKTD.shape[2], list[KeysAndValues]()
        total = steps + (past[0].keys.shape[-2] if past else 0)
        seen_B11P = ~gaps_BP[:, None, None]
        for depth, block in enumerate(self.blocks):
            own, across, feed_forward = cast(Any, block).layer
            attention, inputs = own.SelfAttention, own.layer_norm(states_BKTD)
            if attention.has_relative_attention_bias:
                bias_1ATN = attention.compute_bias(steps, total, past_seen_tokens=total - steps)
                later_TN = torch.ones_like(bias_1ATN[0, 0], dtype=torch.bool).triu(
                    total - steps + 1
                )
                bias_1ATN = bias_1ATN.masked_fill(later_TN, -torch.inf)
            new = [self._split(attention.k(inputs)), self._split(attention.v(inputs))]
            if past:
                new = [torch.cat(both, dim=-2) for both in zip(past[depth], new, strict=True)]
            cache.append(KeysAndValues(*new))
            query, keys, values = (
                x.flatten(0, 1) for x in (self._split(attention.q(inputs)), *new)
            )
            found = attention.o(_attend(query, keys, values, bias_1ATN))
            states_BKTD = states_BKTD + own.dropout(found).view_as(states_BKTD)

            # A posting's beams are all just queries of its one body.
            attention, inputs = across.EncDecAttention, across.layer_norm(states_BKTD).flatten(1, 2)
            found = attention.o(_attend(self._split(attention.q(inputs)), *body[depth], seen_B11P))
            states_BKTD = feed_forward(states_BKTD + across.dropout(found).view_as(states_BKTD))
        return F.rms_norm(states_BKTD.float(), states_BKTD.shape[-1:], eps=self._epsilon), cache

    def _split(self, joined: Tensor) -> Tensor:
        """Heads apart, and before the steps."""
        return torch.unflatten(joined, -1, (self._heads, -1)).transpose(-2, -3).contiguous()


def _attend(query: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    return attend(query, keys, values, mask, scale=1.0).transpose(1, 2).flatten(2)
