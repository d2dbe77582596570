"""Batched beam search over any decoder that can take a step, with optional constraints.

Shapes: B postings still searched, K beams, T words so far, X slots (the choices for a next word),
M continuations that the constraints are tried on.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from jobmtl.text.vocabulary import END, FIRST_WORD, START

if TYPE_CHECKING:
    from jobmtl.config.tree import DecodeConfig

# Asking a GPU which postings are done makes the host wait for it, so that is done seldom.
_WORDS_PER_GPU_CHECK = 8
_BLOCK = 128
# Constraints are tried on this many continuations for each beam, since they refuse some.
_OVERSAMPLING = 4

BRACKET_KINDS = 12
# Kinds of word. A LOOSE one can't end an output. Bracket n is OPENS + n, then CLOSES + n.
PLAIN, LOOSE, OPENS, CLOSES = 0, 1, 2, 2 + BRACKET_KINDS
_KINDS = CLOSES + BRACKET_KINDS
_MAX_DEPTH = 2


class SearchState(Protocol):
    """A decoder part-way through its outputs. Slots below `FIRST_WORD` are the special ids."""

    def step(self, previous_BK: Tensor) -> tuple[Tensor, Self]: ...

    def reorder_beams(self, parents_BK: Tensor) -> Self: ...

    def select_rows(self, rows: Tensor) -> Self: ...


class Hypothesis(NamedTuple):
    slots: list[int]
    score: float
    """The log-probability of the words and of the end token after them, plus their biases."""
    end: float
    """The log-probability of the end token alone."""

    def rank(self, length_penalty: float) -> float:
        return float(self.score / (len(self.slots) + 1) ** length_penalty)


def beam_search(
    state: SearchState,
    never_first_BX: Tensor,
    max_words: int,
    config: DecodeConfig,
    constraints: BeamConstraints | None = None,
) -> list[list[Hypothesis]]:
    """Each posting's finished outputs, best first, whatever else is in the batch."""
    count, device = len(never_first_BX), never_first_BX.device
    rows_B = torch.arange(count, device=device)
    best_B1 = torch.full((count, 1), -torch.inf, device=device)
    slots_BKT = torch.full((count, 1, max_words + 2), START, device=device)
    scores_BK = torch.zeros(count, 1, device=device)
    found: list[tuple[Tensor, ...]] = []

    for length in range(max_words + 1):
        next_BKX, state = state.step(slots_BKT[..., length])
        end_BK = next_BKX[..., END].clone()
        ended_BK = scores_BK + end_BK
        next_BKX += scores_BK[..., None]
        next_BKX[..., :FIRST_WORD].fill_(-torch.inf)
        if length == 0:
            next_BKX.masked_fill_(never_first_BX[:, None], -torch.inf)
        _forbid_repeats(next_BKX, slots_BKT[..., : length + 1], config.no_repeat)
        if constraints is None:
            scores_BK, parents_BK, next_BK = _best(next_BKX, config.beam_size)
        else:
            ended_BK += constraints.cost_of_ending()
            constraints.add_biases(next_BKX, slots_BKT)
            continuations = _best(next_BKX, _OVERSAMPLING * config.beam_size)
            constraints.forbid_misjoins(*continuations, slots_BKT[..., length])
            scores_BK, parents_BK, next_BK, constraints = constraints.pick(
                *continuations, config.beam_size
            )

        penalty = (length + 1) ** config.length_penalty
        if length > 0:
            # Keep a finished hypothesis if it is within `slack` of the beam, or at the last step.
            if length < max_words:
                ended_BK.masked_fill_(ended_BK < scores_BK[:, -1:] - config.slack, -torch.inf)
            found.append((rows_B[:, None].expand_as(end_BK), slots_BKT, ended_BK, end_BK))
            best_B1 = best_B1.maximum(ended_BK.amax(dim=1, keepdim=True) / penalty)
        done_B1 = scores_BK[:, :1] <= best_B1 * penalty - config.slack
        scores_BK.masked_fill_(done_B1, -torch.inf)

        slots_BKT = slots_BKT.gather(1, parents_BK[..., None].expand(-1, -1, max_words + 2))
        slots_BKT[..., length + 1] = next_BK
        state = state.reorder_beams(parents_BK)

        if device.type == "cpu" or (length + 1) % _WORDS_PER_GPU_CHECK == 0:
            going = [row for row, (done,) in enumerate(done_B1.tolist()) if not done]
            if not going:
                break
            # Dropping finished postings copies the others' state, so wait until a quarter are done.
            if len(going) <= 0.75 * len(rows_B):
                kept = torch.tensor(going, device=device)
                rows_B, best_B1, scores_BK = rows_B[kept], best_B1[kept], scores_BK[kept]
                slots_BKT, state = slots_BKT[kept], state.select_rows(kept)
                constraints = constraints and constraints.select_rows(kept)
    return [
        sorted(hypotheses, key=lambda hypothesis: -hypothesis.rank(config.length_penalty))
        for hypotheses in _by_posting(found, count)
    ]


def score_outputs(state: SearchState, slots_BKT: Tensor) -> Tensor:
    """Forced decoding: the log-probability of each word of the given outputs, up to their `END`.

    Outputs are padded with `END`. With each posting's longest first, little padding is decoded.
    """
    previous_BKT = F.pad(slots_BKT[..., :-1], (1, 0), value=START)
    numbers_K = torch.arange(slots_BKT.shape[1], device=slots_BKT.device)
    widths = ((previous_BKT != END).any(dim=0) * (numbers_K[:, None] + 1)).amax(dim=0).tolist()
    scores_BKT = torch.zeros_like(slots_BKT, dtype=torch.float32)
    state, beams = state.reorder_beams(torch.zeros_like(slots_BKT[..., 0])), len(numbers_K)
    for step, width in enumerate(filter(None, widths)):
        if width < beams:
            state, beams = state.reorder_beams(numbers_K[:width].expand(len(slots_BKT), -1)), width
        next_BKX, state = state.step(previous_BKT[:, :beams, step])
        scores_BKT[:, :beams, step, None] = next_BKX.gather(-1, slots_BKT[:, :beams, step, None])
    return scores_BKT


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


def _best(next_BKX: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The scores, beams and slots of each posting's best next words."""
    scores, chosen = top_k(next_BKX.flatten(1), count)
    return scores, chosen // next_BKX.shape[-1], chosen % next_BKX.shape[-1]


def _forbid_repeats(next_BKX: Tensor, slots_BKT: Tensor, size: int) -> None:
    """Rule out each word that would complete a run of `size` words for the second time."""
    length = slots_BKT.shape[-1]
    if not 0 < size <= length:
        return
    runs = slots_BKT.unfold(-1, size, 1)
    begun = (runs[..., :-1] == slots_BKT[:, :, None, length - size + 1 :]).all(dim=-1)
    next_BKX.scatter_(-1, runs[..., -1].masked_fill(~begun, START), -torch.inf)


def _by_posting(found: list[tuple[Tensor, ...]], count: int) -> list[list[Hypothesis]]:
    hypotheses: list[list[Hypothesis]] = [[] for _ in range(count)]
    if not found:
        return hypotheses  # No word could even start an output.
    columns = [torch.cat([x.flatten(0, 1) for x in part]) for part in zip(*found, strict=True)]
    ended = (columns[2] > -torch.inf).nonzero()[:, 0]
    for row, slots, score, end in zip(*(x[ended].tolist() for x in columns), strict=True):
        hypotheses[row].append(Hypothesis(slots[1 : slots.index(START, 1)], score, end))
    return hypotheses


@dataclass(frozen=True)
class BeamConstraints:
    """Keeps a search to allowed words, within a character limit, and with its brackets closed.

    All of it is tensors, so that a GPU never waits for the host.
    """

    bias_BX: Tensor
    repeat_bias_BX: Tensor
    """Added to a word's score for each time that the beam has used it already."""
    kinds_BX: Tensor
    chars_BX: Tensor
    chars_left_BK: Tensor
    states_BK: Tensor
    """Each beam's state in `_automaton`; zero at the start."""
    forms_BX: Tensor | None = None
    follows_BX: Tensor | None = None
    """A word may follow another only if this shares a bit with the other's `forms_BX`."""

    def add_biases(self, next_BKX: Tensor, slots_BKT: Tensor) -> None:
        next_BKX += self.bias_BX[:, None]
        repeats = self.repeat_bias_BX.gather(1, slots_BKT.flatten(1))
        next_BKX.scatter_add_(-1, slots_BKT, repeats.view(slots_BKT.shape))

    def cost_of_ending(self) -> Tensor:
        return _automaton(self.states_BK.device)[1].take(self.states_BK)

    def forbid_misjoins(
        self, scores_BM: Tensor, parents_BM: Tensor, slots_BM: Tensor, previous_BK: Tensor
    ) -> None:
        if self.forms_BX is not None and self.follows_BX is not None:
            forms_BM = self.forms_BX.gather(1, previous_BK).gather(1, parents_BM)
            scores_BM.masked_fill_(
                (forms_BM & self.follows_BX.gather(1, slots_BM)) == 0, -torch.inf
            )

    def pick(
        self, scores_BM: Tensor, parents_BM: Tensor, slots_BM: Tensor, count: int
    ) -> tuple[Tensor, Tensor, Tensor, BeamConstraints]:
        """The best continuations that break no constraint, and the constraints after them."""
        moves_BM = self.states_BK.gather(1, parents_BM) + self.kinds_BX.gather(1, slots_BM)
        states_BM = _automaton(moves_BM.device)[0].take(moves_BM)
        chars_left_BM = self.chars_left_BK.gather(1, parents_BM) - self.chars_BX.gather(1, slots_BM)
        scores_BM.masked_fill_(states_BM.minimum(chars_left_BM) < 0, -torch.inf)
        scores_BK, kept = scores_BM.topk(min(count, scores_BM.shape[1]))
        columns = torch.stack([parents_BM, slots_BM, states_BM.clamp_(min=0), chars_left_BM])
        parents_BK, slots_BK, states_BK, chars_left_BK = columns.gather(2, kept.expand(4, -1, -1))
        return (
            scores_BK,
            parents_BK,
            slots_BK,
            replace(self, states_BK=states_BK, chars_left_BK=chars_left_BK),
        )

    def select_rows(self, rows: Tensor) -> BeamConstraints:
        tensors = {name: tensor for name, tensor in vars(self).items() if tensor is not None}
        return BeamConstraints(**{name: tensor[rows] for name, tensor in tensors.items()})


@cache
def _automaton(device: torch.device) -> tuple[Tensor, Tensor]:
    """A state is the stack of open brackets, and whether the last word can't end an output.

    Returns two flat tables, in which a state is the offset of its row: the next state after each
    kind of word, or -1 if that word is illegal; and the cost of ending in each state.
    """
    stacks = [s for n in range(_MAX_DEPTH + 1) for s in product(range(BRACKET_KINDS), repeat=n)]
    offsets = {state: n * _KINDS for n, state in enumerate(product(stacks, (False, True)))}
    transitions, end_costs = [], []
    for stack, is_loose in offsets:
        after = [(stack, False), (stack, True)]
        after += [((*stack, n), True) for n in range(BRACKET_KINDS)]
        transitions += [offsets.get(state, -1) for state in after]
        transitions += [
            offsets[stack[:-1], False] if stack[-1:] == (n,) else -1 for n in range(BRACKET_KINDS)
        ]
        end_costs += [-torch.inf if stack or is_loose else 0.0] * _KINDS
    return torch.tensor(transitions, device=device), torch.tensor(end_costs, device=device)
