"""Batched beam search over any decoder that can take a step.

Shapes: B postings still searched, K beams, T words so far, X slots that a next word can be.
"""

from typing import Protocol, Self

import torch
from torch import Tensor

from jobmtl.config.tree import DecodeConfig
from jobmtl.text.vocabulary import END, FIRST_WORD, START


class SearchState(Protocol):
    """A decoder part-way through its outputs. Slots below `FIRST_WORD` are the special ids."""

    def step(self, previous_BK: Tensor) -> tuple[Tensor, Self]: ...

    def follow(self, parents_BK: Tensor) -> Self: ...

    def keep(self, rows: Tensor) -> Self: ...


def beam_search(
    state: SearchState, blank_BX: Tensor, max_words: int, config: DecodeConfig
) -> list[list[int]]:
    """Each posting's best slots, whatever else is in the batch.

    No output starts with a slot that is true in `blank_BX`, so none is empty.
    """
    count, device = len(blank_BX), blank_BX.device
    best = torch.full((count, max_words), END, device=device)
    best_scores = torch.full((count,), -torch.inf, device=device)
    rows_B = torch.arange(count, device=device)
    slots_BKT = torch.full((count, 1, 1), START, device=device)
    scores_BK = torch.zeros(count, 1, device=device)

    for length in range(max_words + 1):
        next_BKX, state = state.step(slots_BKT[..., -1])
        next_BKX += scores_BK[..., None]
        ended_B, ended_beam_B = next_BKX[..., END].max(dim=1)
        next_BKX[..., :FIRST_WORD] = -torch.inf
        if length == 0:
            next_BKX.masked_fill_(blank_BX[:, None], -torch.inf)
        _forbid_repeats(next_BKX, slots_BKT, config.no_repeat)
        flat = next_BKX.flatten(1)
        scores_BK, chosen_BK = flat.topk(min(config.beam_size, flat.shape[1]))

        # An ending counts only if it would have earned a place in the beam, or if time is up.
        penalty = (length + 1) ** config.length_penalty
        may_end_B = (ended_B >= scores_BK[:, -1]) | (length == max_words)
        better_B = may_end_B & (ended_B / penalty > best_scores[rows_B]) & (length > 0)
        best[rows_B[better_B], :length] = slots_BKT[better_B, ended_beam_B[better_B], 1:]
        best_scores[rows_B[better_B]] = ended_B[better_B] / penalty

        parents_BK, slots_BK = chosen_BK // next_BKX.shape[-1], chosen_BK % next_BKX.shape[-1]
        history_BKT = slots_BKT.take_along_dim(parents_BK[..., None], dim=1)
        slots_BKT = torch.cat([history_BKT, slots_BK[..., None]], dim=-1)
        state = state.follow(parents_BK)

        open_B = scores_BK[:, 0] / penalty > best_scores[rows_B]
        if not open_B.any():
            break
        if not open_B.all():
            rows_B, slots_BKT, scores_BK = rows_B[open_B], slots_BKT[open_B], scores_BK[open_B]
            state = state.keep(open_B)
    return [[slot for slot in row if slot != END] for row in best.tolist()]


def _forbid_repeats(next_BKX: Tensor, slots_BKT: Tensor, size: int) -> None:
    """Rule out each word that would complete a run of `size` words for the second time."""
    length = slots_BKT.shape[-1]
    if not 0 < size <= length:
        return
    runs = slots_BKT.unfold(-1, size, 1)
    begun = (runs[..., :-1] == slots_BKT[:, :, None, length - size + 1 :]).all(dim=-1)
    next_BKX.scatter_(-1, runs[..., -1].masked_fill(~begun, START), -torch.inf)
