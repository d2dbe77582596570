"""A Hugging Face model, taken apart into an encoder and, for the T5 family, a decoder."""

from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.errors import SettingsError
from jobmtl.model.kernels.attention import attend, quickest_attention
from jobmtl.model.kernels.layers import Dropout, linear

# Dropout on attention weights draws a number for each pair of tokens, which is slow on a CPU.
_ATTENTION_DROPOUTS = ("attention_probs_dropout_prob", "attention_dropout")
# The learning rate is this over the width: 1e-4 at MiniLM's 384, the usual 5e-5 at BERT's 768.
_RATE_BY_WIDTH = 0.0384
# T5's weights have much larger values than BERT's, so they need larger steps.
_T5_RATE_FACTOR = 4


def transformers_library() -> Any:
    try:
        import transformers
    except ImportError:
        raise SettingsError(
            "Pretrained models need transformers. Install it: pip install 'jobmtl[pretrained]'"
        ) from None
    return transformers


def is_t5(architecture: Mapping[str, Any]) -> bool:
    return architecture["model_type"] in ("t5", "mt5", "umt5")


def model_class(architecture: Mapping[str, Any]) -> Any:
    """The auto class to load with. For T5, it is the one that includes the output layer."""
    library = transformers_library()
    return library.AutoModelForSeq2SeqLM if is_t5(architecture) else library.AutoModel


class Transformer(nn.Module):
    def __init__(self, model: Any, decodes: bool = True) -> None:
        super().__init__()
        config, has_decoder = model.config, is_t5(model.config.to_dict())
        self.size: int = config.hidden_size
        self.padding_id: int = getattr(config, "pad_token_id", None) or 0
        self.encoder = model.get_encoder() if has_decoder or config.is_encoder_decoder else model
        self.t5 = T5(model) if has_decoder and decodes else None
        self.learning_rate = _RATE_BY_WIDTH / self.size * (_T5_RATE_FACTOR if has_decoder else 1)
        self._depth: int = config.num_hidden_layers
        _use_fast_layers(self)

    @classmethod
    def build(cls, architecture: Mapping[str, Any], decodes: bool) -> "Transformer":
        """Build with random weights, using only classes that ship with transformers."""
        settings = dict(architecture) | {k: 0.0 for k in _ATTENTION_DROPOUTS if k in architecture}
        # These could make the library fetch code, and a model folder may come from anywhere.
        unsafe = ("attn_implementation", "experts_implementation", "auto_map", "quantization")
        settings = {k: v for k, v in settings.items() if not any(part in k for part in unsafe)}
        auto_class = model_class(settings)
        config = transformers_library().AutoConfig.for_model(**settings)
        model = auto_class.from_config(config, trust_remote_code=False, dtype=torch.float32)
        return cls(model, decodes)

    def forward(self, ids_BP: Tensor, padding_BP: Tensor) -> Tensor:
        ids_BP, mask_BP = ids_BP.masked_fill(padding_BP, self.padding_id), (~padding_BP).long()
        with quickest_attention():
            states_BPD: Tensor = self.encoder(input_ids=ids_BP, attention_mask=mask_BP)[0]
        return states_BPD

    def freeze(self, layers: int) -> None:
        """Freeze the embeddings and the encoder's lowest `layers` layers."""
        self.encoder.requires_grad_(False)
        stacks = (m for m in self.encoder.modules() if isinstance(m, nn.ModuleList))
        # A model that shares one layer, as ALBERT does, has no lower ones.
        stack = next((stack for stack in stacks if len(stack) == self._depth), None)
        (self.encoder if stack is None else stack[layers:]).requires_grad_(True)
        for module in self.modules():
            if isinstance(module, nn.Embedding):
                module.requires_grad_(False)


class _FastLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def _use_fast_layers(model: nn.Module) -> None:
    """Swap in equivalent layers that are faster on a CPU, and turn off T5's attention dropout."""
    for module in list(model.modules()):
        if type(module).__name__.endswith("T5Attention"):
            vars(module)["dropout"] = 0.0
        for name, child in module.named_children():
            if type(child) is nn.Linear:
                child.__class__ = _FastLinear
            elif type(child) is nn.Dropout:
                child.__class__ = Dropout
            elif type(child).__name__ == "NewGELUActivation":
                module.add_module(name, nn.GELU("tanh"))


class KeysAndValues(NamedTuple):
    keys: Tensor
    values: Tensor


class T5(nn.Module):
    """T5's decoder layers, with a key-value cache that a beam search can branch and reuse.

    The library's own cache changes in place, and holds the body's keys once for each beam.
    Shapes: see `batch.py`; A is attention heads, and N the steps so far.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        config, decoder = model.config, model.decoder
        self.start_id: int = getattr(config, "decoder_start_token_id", None) or 0
        self.end_id: int = config.eos_token_id
        self.embedding: nn.Embedding = model.encoder.get_input_embeddings()
        self.blocks = decoder.block
        self._heads: int = config.num_heads
        self._epsilon: float = config.layer_norm_epsilon

        # `readout` is the output layer, with the final norm's weights folded in. Centring its rows
        # leaves the softmax unchanged, and keeps the logits small enough for bf16.
        scale = config.d_model**-0.5 if getattr(config, "scale_decoder_outputs", False) else 1
        rows_VD = (model.lm_head.weight * decoder.final_layer_norm.weight * scale).detach()
        self.readout = nn.Embedding.from_pretrained(rows_VD - rows_VD.mean(dim=0))

    def project_body(self, tokens_BPD: Tensor) -> list[KeysAndValues]:
        """Each layer's cross-attention keys and values, from the encoder's states."""
        return [self._project(block.layer[1].EncDecAttention, tokens_BPD) for block in self.blocks]

    def forward(
        self,
        states_BKTD: Tensor,
        body: list[KeysAndValues],
        padding_BP: Tensor,
        past: list[KeysAndValues],
    ) -> tuple[Tensor, list[KeysAndValues]]:
        """Decode T more steps, and return the extended cache. `past` is empty at the start."""
        steps, cache = states_BKTD.shape[2], list[KeysAndValues]()
        total = steps + (past[0].keys.shape[-2] if past else 0)
        mask_B11P = ~padding_BP[:, None, None]
        for depth, block in enumerate(self.blocks):
            self_layer, cross_layer, feed_forward = cast(Any, block).layer
            attention, inputs = self_layer.SelfAttention, self_layer.layer_norm(states_BKTD)
            if attention.has_relative_attention_bias:
                bias_1ATN = attention.compute_bias(steps, total, past_seen_tokens=total - steps)
                ones_TN = torch.ones_like(bias_1ATN[0, 0], dtype=torch.bool)
                bias_1ATN = bias_1ATN.masked_fill(ones_TN.triu(total - steps + 1), -torch.inf)
            keys, values = self._project(attention, inputs)
            if past:
                keys = torch.cat([past[depth].keys, keys], dim=-2)
                values = torch.cat([past[depth].values, values], dim=-2)
            cache.append(KeysAndValues(keys, values))
            query = self._split(attention.q(inputs)).flatten(0, 1)
            context = _attend(query, keys.flatten(0, 1), values.flatten(0, 1), bias_1ATN)
            output = self_layer.dropout(attention.o(context))
            states_BKTD = states_BKTD + output.view_as(states_BKTD)

            # Cross-attention treats a posting's beams as more queries, so they share its keys.
            attention, inputs = cross_layer.EncDecAttention, cross_layer.layer_norm(states_BKTD)
            query = self._split(attention.q(inputs.flatten(1, 2)))
            output = cross_layer.dropout(attention.o(_attend(query, *body[depth], mask_B11P)))
            states_BKTD = feed_forward(states_BKTD + output.view_as(states_BKTD))
        return F.rms_norm(states_BKTD.float(), states_BKTD.shape[-1:], eps=self._epsilon), cache

    def _project(self, attention: Any, inputs: Tensor) -> KeysAndValues:
        return KeysAndValues(self._split(attention.k(inputs)), self._split(attention.v(inputs)))

    def _split(self, joined: Tensor) -> Tensor:
        """Split into attention heads: (..., T, D) to (..., A, T, D / A)."""
        return torch.unflatten(joined, -1, (self._heads, -1)).transpose(-2, -3).contiguous()


def _attend(query: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    return attend(query, keys, values, mask, scale=1.0).transpose(1, 2).flatten(2)
