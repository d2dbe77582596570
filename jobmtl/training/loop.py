"""The training loop: epochs, validation and early stopping. It knows nothing of Ray."""

import math
import time
from collections.abc import Callable, Iterator

import torch

from jobmtl.config import Config
from jobmtl.errors import TrainingError
from jobmtl.evaluation.metrics import overall, score
from jobmtl.evaluation.row_scores import Scores
from jobmtl.inference.predictor import Predictor
from jobmtl.model.network import Network, Sizes, Weights
from jobmtl.training.batching import epoch_batches, shares_ahead
from jobmtl.training.events import EpochEnd, Event, Progress, Trained
from jobmtl.training.learner import Learner
from jobmtl.training.prepare import Prepared
from jobmtl.training.schedule import all_switched_on, loss_weight
from jobmtl.training.tagging import with_tags
from jobmtl.training.team import Team

_STEPS_PER_PROGRESS = 10


class TrainingLoop:
    """Iterate over it to train. Every worker of a team gets the same events in the same order."""

    def __init__(
        self, prepared: Prepared, config: Config, team: Team, deadline: float | None = None
    ) -> None:
        """At `deadline`, a Unix time, the epoch under way is cut short, validated, and the last."""
        self.prepared = prepared
        self.examples = with_tags(prepared.examples, prepared.lexicon, config.tags)
        self.config = config
        self.team = team
        self.deadline = deadline
        torch.manual_seed(config.train.seed)
        network = Network(config, Sizes.of(prepared.lexicon))
        network.start_from(torch.tensor(prepared.vectors.matrix), prepared.pretrained)
        steps_per_epoch = -(-len(prepared.examples) // (config.train.batch_size * team.size))
        self.learner = Learner(network, config, team, steps_per_epoch)

    def weights(self) -> Weights:
        """After an `EpochEnd`, the weights that it scored."""
        return self.learner.averaged.weights()

    def __iter__(self) -> Iterator[Event]:
        train, schedule = self.config.train, self.config.schedule
        examples, steps = self.examples, self.learner.steps_per_epoch
        tasks = list(examples.targets)
        started, best, stale_epochs = time.monotonic(), -math.inf, 0
        for epoch in range(train.epochs):
            totals = torch.zeros(len(tasks), device=self.team.device)
            batches = epoch_batches(examples, train.batch_size * self.team.size, train.seed, epoch)
            for done, share in enumerate(shares_ahead(examples, batches, self.team), 1):
                totals += self.learner.step(share, epoch * steps + done - 1)
                if done % _STEPS_PER_PROGRESS == 0:
                    yield Progress(epoch + done / steps, time.monotonic() - started)
                    if self._out_of_time():
                        break

            losses = torch.tensor(self.team.gather(totals.tolist())).sum(dim=0) / done
            if not all(weight.isfinite().all() for weight in self.learner.averaged.parameters()):
                raise TrainingError(
                    f"Training diverged in epoch {epoch + 1}. Lower train.learning_rate."
                )
            scores = self.validate()
            is_best = overall(scores) > best
            yield EpochEnd(
                epoch=epoch + 1,
                seconds=time.monotonic() - started,
                losses=dict(zip(tasks, losses.tolist(), strict=True)),
                loss_weights={t: loss_weight(schedule, t, epoch + done / steps) for t in tasks},
                scores=scores,
                overall=overall(scores),
                is_best=is_best,
                precision=self.learner.precision,
            )
            if is_best:
                best, stale_epochs = overall(scores), 0
            elif all_switched_on(schedule, tasks, epoch):
                stale_epochs += 1
            if stale_epochs >= train.patience or self._out_of_time():
                return

    def validate(self) -> Scores:
        """Each row is predicted by one worker, and every worker scores them all."""
        valid, team = self.prepared.valid, self.team
        own = valid[team.rank :: team.size]
        predictor = Predictor(
            self.learner.averaged, self.prepared.lexicon, self.config, self.prepared.salience
        )
        shares = team.gather(predictor.predict_many(posting.body for posting in own))
        return score(
            valid, [shares[row % team.size][row // team.size] for row in range(len(valid))]
        )

    def _out_of_time(self) -> bool:
        return self.deadline is not None and any(self.team.gather(time.time() >= self.deadline))


def train_alone(
    prepared: Prepared,
    config: Config,
    on_event: Callable[[Event], None],
    device: torch.device,
    deadline: float | None = None,
) -> Trained:
    """In this process, as a team of one."""
    loop = TrainingLoop(prepared, config, Team(device=device), deadline)
    history = []
    weights: Weights = {}
    for event in loop:
        if isinstance(event, EpochEnd):
            history.append(event)
            weights = loop.weights() if event.is_best else weights
        on_event(event)
    return Trained(config, history, weights)
