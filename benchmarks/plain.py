"""The paper's headline model as one would first write it: packed `nn.GRU`s, a word at a time."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from jobmtl.text.vocabulary import PAD, START, UNKNOWN

EMBEDDING, HIDDEN, LAYERS, DROPOUT, COVERAGE_WEIGHT = 300, 256, 2, 0.5, 0.1


class PlainModel(nn.Module):
    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, EMBEDDING)
        self.encoder = nn.GRU(
            EMBEDDING, HIDDEN // 2, LAYERS, batch_first=True, dropout=DROPOUT, bidirectional=True
        )
        self.bridge = nn.Linear(HIDDEN, LAYERS * HIDDEN)
        self.decoder = nn.GRU(EMBEDDING, HIDDEN, LAYERS, batch_first=True, dropout=DROPOUT)
        self.key = nn.Linear(HIDDEN, HIDDEN, bias=False)
        self.query = nn.Linear(HIDDEN, HIDDEN)
        self.coverage = nn.Linear(1, HIDDEN, bias=False)
        self.score = nn.Linear(HIDDEN, 1, bias=False)
        self.combine = nn.Linear(2 * HIDDEN, HIDDEN)
        self.output = nn.Linear(HIDDEN, vocabulary)
        self.gate = nn.Linear(2 * HIDDEN + EMBEDDING, 1)

    def forward(self, words_BS: Tensor, targets_BT: Tensor) -> Tensor:
        padding_BS, length = words_BS == PAD, words_BS.shape[1]
        lengths_B = (~padding_BS).sum(dim=1).cpu()
        packed, last = self.encoder(
            pack_padded_sequence(self._embed(words_BS), lengths_B, True, False)
        )
        states_BSH = pad_packed_sequence(packed, batch_first=True, total_length=length)[0]
        hidden_LBH = torch.stack(self.bridge(torch.cat([*last[-2:]], -1)).tanh().chunk(LAYERS, -1))
        keys_BSH, coverage_BS = self.key(states_BSH), torch.zeros_like(states_BSH[..., 0])

        losses, previous_B = [], torch.full_like(targets_BT[:, 0], START)
        for target_B in targets_BT.T:
            input_B1E = self._embed(previous_B[:, None])
            top_B1H, hidden_LBH = self.decoder(input_B1E, hidden_LBH)
            sums_BSH = keys_BSH + self.query(top_B1H) + self.coverage(coverage_BS[..., None])
            scores_BS = self.score(sums_BSH.tanh())[..., 0].masked_fill(padding_BS, -torch.inf)
            weights_BS = scores_BS.softmax(dim=-1)
            joined = torch.cat([top_B1H, weights_BS[:, None] @ states_BSH], dim=-1)[:, 0]
            gate_B1 = self.gate(torch.cat([joined, input_B1E[:, 0]], dim=-1)).sigmoid()
            generated = self.output(F.dropout(self.combine(joined), DROPOUT)).softmax(dim=-1)
            mixed = F.pad(gate_B1 * generated, (0, length))
            mixed = mixed.scatter_add(1, words_BS, (1 - gate_B1) * weights_BS)
            likelihood_B = mixed.gather(1, target_B[:, None])[:, 0] + 1e-12
            overlap_B = torch.minimum(weights_BS, coverage_BS).sum(dim=-1)
            losses.append((COVERAGE_WEIGHT * overlap_B - likelihood_B.log()) * (target_B != PAD))
            coverage_BS, previous_B = coverage_BS + weights_BS, target_B
        return torch.stack(losses).sum() / (targets_BT != PAD).sum()

    def _embed(self, words: Tensor) -> Tensor:
        known = words.masked_fill(words >= self.embedding.num_embeddings, UNKNOWN)
        return F.dropout(self.embedding(known), DROPOUT)
