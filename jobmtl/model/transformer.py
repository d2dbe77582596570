"""A Hugging Face model, taken apart into an encoder and, for the T5 family, a decoder."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from jobmtl.errors import SettingsError
from jobmtl.model.dropout import Dropout
from jobmtl.model.linear import linear
from jobmtl.model.plain_attention import quickest_attention
from jobmtl.model.t5 import T5

# Dropout on attention weights draws a number for each pair of tokens, which is slow on a CPU.
_ATTENTION_DROPOUTS = ("attention_probs_dropout_prob", "attention_dropout")
# Wider models need smaller steps: 1e-4 at MiniLM's 384, and the usual 5e-5 at BERT's 768.
_RATE_BY_WIDTH = 0.0384
# T5's weights are much larger than BERT's.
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
    """T5's output layer is wanted too."""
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
        _quicken(self)

    @classmethod
    def build(cls, architecture: Mapping[str, Any], decodes: bool) -> "Transformer":
        """With random weights, from the library's own classes and nothing else."""
        settings = dict(architecture) | {k: 0.0 for k in _ATTENTION_DROPOUTS if k in architecture}
        # These could make the library fetch code, and a model folder may come from anywhere.
        unsafe = ("attn_implementation", "experts_implementation", "auto_map", "quantization")
        settings = {k: v for k, v in settings.items() if not any(part in k for part in unsafe)}
        kind, config = (
            model_class(settings),
            transformers_library().AutoConfig.for_model(**settings),
        )
        return cls(kind.from_config(config, trust_remote_code=False, dtype=torch.float32), decodes)

    def forward(self, ids_BP: Tensor, gaps_BP: Tensor) -> Tensor:
        ids_BP = ids_BP.masked_fill(gaps_BP, self.padding_id)
        with quickest_attention():
            states_BPD: Tensor = self.encoder(input_ids=ids_BP, attention_mask=(~gaps_BP).long())[0]
        return states_BPD

    def freeze(self, layers: int) -> None:
        """The embeddings, and the encoder's lowest `layers`."""
        self.encoder.requires_grad_(False)
        stacks = (m for m in self.encoder.modules() if isinstance(m, nn.ModuleList))
        # A model that shares one layer, as ALBERT does, has no lower ones.
        stack = next((stack for stack in stacks if len(stack) == self._depth), None)
        (self.encoder if stack is None else stack[layers:]).requires_grad_(True)
        for module in self.modules():
            if isinstance(module, nn.Embedding):
                module.requires_grad_(False)


class QuickLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def _quicken(model: nn.Module) -> None:
    """Swaps in layers that compute the same, and sooner on a CPU."""
    for module in list(model.modules()):
        if type(module).__name__.endswith("T5Attention"):
            vars(module)["dropout"] = 0.0
        for name, child in module.named_children():
            if type(child) is nn.Linear:
                child.__class__ = QuickLinear
            elif type(child) is nn.Dropout:
                child.__class__ = Dropout
            elif type(child).__name__ == "NewGELUActivation":
                module.add_module(name, nn.GELU("tanh"))
