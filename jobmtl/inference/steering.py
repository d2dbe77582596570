"""Keeps a beam search to allowed words, within a length, and with its brackets closed.

All of it is tensors, so that a GPU never waits for the host. Shapes are as in `beam.py`; M is the
next words that are looked at.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import torch
from torch import Tensor

BRACKET_KINDS = 12
# A slot's kind. Bracket n opens as OPENS + n and closes as CLOSES + n.
PLAIN, LOOSE, OPENS, CLOSES = 0, 1, 2, 2 + BRACKET_KINDS
_KINDS = CLOSES + BRACKET_KINDS
_MAX_DEPTH = 2


@dataclass(frozen=True)
class Steering:
    bias_BX: Tensor
    repeat_bias_BX: Tensor
    """Added for each time that a beam has the slot already."""
    kinds_BX: Tensor
    widths_BX: Tensor
    room_BK: Tensor
    """The characters that each beam has left."""
    places_BK: Tensor
    """Where each beam stands in `_moves`; zero at the start."""

    def weigh(self, next_BKX: Tensor, slots_BKT: Tensor) -> None:
        next_BKX += self.bias_BX[:, None]
        repeats = self.repeat_bias_BX.gather(1, slots_BKT.flatten(1))
        next_BKX.scatter_add_(-1, slots_BKT, repeats.view(slots_BKT.shape))

    def cost_of_ending(self) -> Tensor:
        return _moves(self.places_BK.device)[1].take(self.places_BK)

    def pick(
        self, scores_BM: Tensor, parents_BM: Tensor, slots_BM: Tensor, count: int
    ) -> tuple[Tensor, Tensor, Tensor, "Steering"]:
        """The best of some next words that break no rule, and the steering after them."""
        moves_BM = self.places_BK.gather(1, parents_BM) + self.kinds_BX.gather(1, slots_BM)
        places_BM = _moves(moves_BM.device)[0].take(moves_BM)
        room_BM = self.room_BK.gather(1, parents_BM) - self.widths_BX.gather(1, slots_BM)
        scores_BM.masked_fill_(places_BM.minimum(room_BM) < 0, -torch.inf)
        scores_BK, kept = scores_BM.topk(min(count, scores_BM.shape[1]))
        columns = torch.stack([parents_BM, slots_BM, places_BM.clamp_(min=0), room_BM])
        parents_BK, slots_BK, places_BK, room_BK = columns.gather(2, kept.expand(4, -1, -1))
        return scores_BK, parents_BK, slots_BK, replace(self, places_BK=places_BK, room_BK=room_BK)

    def keep(self, rows: Tensor) -> "Steering":
        return Steering(**{name: tensor[rows] for name, tensor in vars(self).items()})


@cache
def _moves(device: torch.device) -> tuple[Tensor, Tensor]:
    """An automaton over the open brackets, and whether the last word can't end an output.

    Both tables are flat, and a place is the offset of its row. The first holds the place after each
    kind of word, or -1; the second, the cost of ending.
    """
    stacks = [s for n in range(_MAX_DEPTH + 1) for s in product(range(BRACKET_KINDS), repeat=n)]
    places = {place: n * _KINDS for n, place in enumerate(product(stacks, (False, True)))}
    moves, endings = [], []
    for stack, loose in places:
        after = [(stack, False), (stack, True)]
        after += [((*stack, n), True) for n in range(BRACKET_KINDS)]
        moves += [places.get(place, -1) for place in after]
        moves += [
            places[stack[:-1], False] if stack[-1:] == (n,) else -1 for n in range(BRACKET_KINDS)
        ]
        endings += [-torch.inf if stack or loose else 0.0] * _KINDS
    return torch.tensor(moves, device=device), torch.tensor(endings, device=device)
