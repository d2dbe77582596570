"""Batched beam search over any decoder that can take a step.

Shapes: B postings still searched, K beams, T words so far, X slots that a next word can be.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, Self

import torch
from torch import Tensor

from jobmtl.text.vocabulary import END, FIRST_WORD, START

if TYPE_CHECKING:
    from jobmtl.config.tree import DecodeConfig

# Asking a GPU which postings are done makes the host wait for it, so that is done seldom.
_WORDS_PER_GPU_CHECK = 8
_BLOCK = 128


class SearchState(Protocol):
    """A decoder part-way through its outputs. Slots below `FIRST_WORD` are the special ids."""

    def step(self, previous_BK: Tensor) -> tuple[Tensor, Self]: ...

    def follow(self, parents_BK: Tensor) -> Self: ...

    def keep(self, rows: Tensor) -> Self: ...


def beam_search(
    state: SearchState, blank_BX: Tensor, max_words: int, config: DecodeConfig
) -> Tensor:
    """Each posting's best slots, padded with `END`, whatever else is in the batch.

    No output starts with a slot that is true in `blank_BX`, so none is empty.
    """
    count, device = len(blank_BX), blank_BX.device
    best = torch.full((count, max_words), END, device=device)
    rows_B = torch.arange(count, device=device)
    best_B = torch.full((count,), -torch.inf, device=device)
    open_B = torch.ones(count, dtype=torch.bool, device=device)
    slots_BKT = torch.full((count, 1, 1), START, device=device)
    scores_BK = torch.zeros(count, 1, device=device)

    for length in range(max_words + 1):
        next_BKX, state = state.step(slots_BKT[..., -1])
        next_BKX += scores_BK[..., None]
        ended_B, ended_beam_B = next_BKX[..., END].max(dim=1)
        next_BKX[..., :FIRST_WORD].fill_(-torch.inf)
        if length == 0:
            next_BKX.masked_fill_(blank_BX[:, None], -torch.inf)
        _forbid_repeats(next_BKX, slots_BKT, config.no_repeat)
        scores_BK, chosen_BK = top_k(next_BKX.flatten(1), config.beam_size)

        penalty = (length + 1) ** config.length_penalty
        if length > 0:
            # An ending counts only if it would have earned a place in the beam, or if time is up.
            may_end_B = open_B if length == max_words else open_B & (ended_B >= scores_BK[:, -1])
            better_B = may_end_B & (ended_B / penalty > best_B)
            ended_BT = slots_BKT.take_along_dim(ended_beam_B[:, None, None], dim=1)[:, 0, 1:]
            best[rows_B, :length] = ended_BT.where(better_B[:, None], best[rows_B, :length])
            best_B = (ended_B / penalty).where(better_B, best_B)
        open_B = open_B & (scores_BK[:, 0] / penalty > best_B)

        parents_BK, slots_BK = chosen_BK // next_BKX.shape[-1], chosen_BK % next_BKX.shape[-1]
        history_BKT = slots_BKT.take_along_dim(parents_BK[..., None], dim=1)
        slots_BKT = torch.cat([history_BKT, slots_BK[..., None]], dim=-1)
        state = state.follow(parents_BK)

        if device.type == "cpu" or (length + 1) % _WORDS_PER_GPU_CHECK == 0:
            kept = open_B.nonzero()[:, 0]
            if len(kept) == 0:
                break
            # Dropping postings copies all that is held of the others, so it waits for a few.
            if len(kept) <= 0.75 * len(rows_B):
                rows_B, best_B, open_B = rows_B[kept], best_B[kept], open_B[kept]
                slots_BKT, scores_BK, state = slots_BKT[kept], scores_BK[kept], state.keep(kept)
    return best


def top_k(scores_BN: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`topk`, within the k blocks that have the largest maxima, which are far quicker to find."""
    rows, width = scores_BN.shape
    blocks = width // _BLOCK
    if blocks <= 4 * k:
        return scores_BN.topk(min(k, width))
    maxima = scores_BN[:, : blocks * _BLOCK].unflatten(1, (blocks, _BLOCK)).amax(dim=-1)
    offsets = torch.arange(_BLOCK, device=scores_BN.device)
    inside = (maxima.topk(k).indices[..., None] * _BLOCK + offsets).flatten(1)
    rest = (blocks * _BLOCK + offsets[: width % _BLOCK]).expand(rows, -1)
    candidates = torch.cat([inside, rest], dim=1)
    values, chosen = scores_BN.gather(1, candidates).topk(k)
    return values, candidates.gather(1, chosen)


def _forbid_repeats(next_BKX: Tensor, slots_BKT: Tensor, size: int) -> None:
    """Rule out each word that would complete a run of `size` words for the second time."""
    length = slots_BKT.shape[-1]
    if not 0 < size <= length:
        return
    runs = slots_BKT.unfold(-1, size, 1)
    begun = (runs[..., :-1] == slots_BKT[:, :, None, length - size + 1 :]).all(dim=-1)
    next_BKX.scatter_(-1, runs[..., -1].masked_fill(~begun, START), -torch.inf)
