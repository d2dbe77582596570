"""A transformer's attention as plain matrix products, which in bf16 beat torch's CPU kernel."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode


def quickest_attention() -> AbstractContextManager[object]:
    """Route attention to `attend` in bf16 on a CPU, where torch's fused kernel is slower."""
    return _UnfusedAttention() if torch.is_autocast_enabled("cpu") else nullcontext()


class _UnfusedAttention(TorchFunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        is_special = any(kwargs.get(name) for name in ("dropout_p", "is_causal", "enable_gqa"))
        if func is F.scaled_dot_product_attention and len(args) <= 4 and not is_special:
            return attend(*args, **kwargs)
        return func(*args, **kwargs)


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
    **unused: object,
) -> Tensor:
    """`F.scaled_dot_product_attention` as two plain matrix products."""
    scores = (query * (scale or query.shape[-1] ** -0.5)) @ key.mT
    if attn_mask is not None:
        if attn_mask.dtype == torch.bool:
            attn_mask = torch.where(attn_mask, 0, -torch.inf)
        # Keep the mask finite, or a fully masked row would give NaN.
        scores += attn_mask.to(scores.dtype).clamp(min=torch.finfo(scores.dtype).min / 2)
    return scores.softmax(dim=-1) @ value
