"""One worker's copy of the network, and the step that all workers take together."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from jobmtl.config import Config
from jobmtl.model.batch import Batch
from jobmtl.model.examples import Rows
from jobmtl.model.network import Network
from jobmtl.model.precision import choose_precision, computing_in
from jobmtl.training.prepare import Prepared
from jobmtl.training.schedule import loss_weight
from jobmtl.training.team import Team


class Learner:
    def __init__(self, prepared: Prepared, config: Config, team: Team) -> None:
        self.examples = prepared.examples
        self.config = config
        self.team = team
        self.steps_per_epoch = -(-len(self.examples) // (config.train.batch_size * team.size))
        self.precision = team.gather(choose_precision(config.train.precision, team.device))[0]

        torch.manual_seed(config.train.seed)
        self.network = Network(config.model, config.vectors.size, prepared.lexicon)
        self.network.encoder.embedding.start_from(torch.tensor(prepared.vectors.matrix))
        # The copy that is validated and kept: a moving average of the weights.
        self.averaged = copy.deepcopy(self.network).to(team.device)
        self.network.to(team.device)
        self._synchronised: nn.Module = self.network
        if team.size > 1:
            self._synchronised = DistributedDataParallel(
                self.network, forward_sync_buffers=False, gradient_as_bucket_view=True
            )
        self._optimizer = torch.optim.Adam(
            self.network.parameters(),
            lr=config.train.learning_rate,
            weight_decay=config.train.l2,
            fused=True,
        )

    def step(self, rows: Rows, number: int) -> Tensor:
        """Learn from this worker's share of `rows`. Returns its part of each task's mean loss."""
        train, team = self.config.train, self.team
        seeds = np.random.SeedSequence([train.seed, number, team.rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        own = rows[team.rank :: team.size]
        # A worker with no rows must still join the step, so it runs one that counts for nothing.
        batch = Batch.of(self.examples, own if len(own) else rows[:1], team.device)
        with computing_in(self.precision, team.device):
            losses = self._synchronised(batch)

        # Means over all workers' words and labels, so that the step is that of the joined batch.
        means = {
            task: losses[task][: len(own)].sum() / max(int(targets.lengths(rows).sum()), 1)
            for task, targets in self.examples.targets.items()
        }
        progress = number / self.steps_per_epoch
        weighted = [loss_weight(self.config.schedule, t, progress) * m for t, m in means.items()]
        self._optimizer.zero_grad()
        # Eq. 10. DDP averages the workers' gradients, and their sum is wanted.
        (torch.stack(weighted).sum() * team.size).backward()
        if train.clip_norm is not None:
            nn.utils.clip_grad_norm_(self.network.parameters(), train.clip_norm, foreach=True)
        self._optimizer.step()
        self._update_average(number)
        return torch.stack(list(means.values())).detach()

    @torch.no_grad()
    def _update_average(self, number: int) -> None:
        # Early on, the average spans only the last tenth of the steps, to forget the random start.
        span = min(self.config.train.average_epochs * self.steps_per_epoch, number / 10)
        for average, now in zip(self.averaged.parameters(), self.network.parameters(), strict=True):
            average.lerp_(now, 1 / max(span, 1))
