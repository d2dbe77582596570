"""The training loop: epochs, validation, early stopping, checkpoints. It knows nothing of Ray."""

import math
import time
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from jobmtl.config import Config
from jobmtl.errors import TrainingError
from jobmtl.evaluation.metrics import overall, score
from jobmtl.evaluation.row_scores import Scores
from jobmtl.inference.predictor import Predictor
from jobmtl.model.network import Weights
from jobmtl.training.batching import epoch_batches, shares_ahead
from jobmtl.training.checkpoints import Shelf
from jobmtl.training.events import Diverged, EpochEnd, Event, Progress, Resumed, Trained, best_of
from jobmtl.training.learner import Learner
from jobmtl.training.prepare import Prepared
from jobmtl.training.schedule import all_switched_on, loss_weight
from jobmtl.training.standing import Checkpoint, Standing
from jobmtl.training.tagging import with_tags
from jobmtl.training.team import Team

_STEPS_PER_PROGRESS = 10


class TrainingLoop:
    """Iterate over it to train. Every worker of a team gets the same events in the same order."""

    def __init__(
        self,
        prepared: Prepared,
        config: Config,
        team: Team,
        deadline: float | None = None,
        shelf: Shelf | None = None,
    ) -> None:
        """At `deadline`, a Unix time, the epoch under way is cut short, validated, and the last.

        If the `shelf` has a checkpoint, training goes on from there.
        """
        self.prepared = prepared
        self.examples = with_tags(prepared.examples, prepared.lexicon, config.tags)
        self.config = config
        self.team = team
        self.deadline = deadline
        self.shelf = shelf
        steps_per_epoch = -(-len(prepared.examples) // (config.train.batch_size * team.size))
        self.learner = Learner(prepared.new_network(config), config, team, steps_per_epoch)
        self.standing = Standing(precision=self.learner.precision)
        self.best: Weights = {}
        if shelf is not None and (checkpoint := Checkpoint.latest(shelf)):
            self.standing, self.best = checkpoint.standing, checkpoint.best
            self.learner.precision = self.standing.precision
            if not self.standing.is_over:
                self.learner.restore(checkpoint.learner)
        self._started = time.monotonic() - self.standing.seconds

    @property
    def epochs_done(self) -> float:
        return len(self.standing.history) + self.standing.steps / self.learner.steps_per_epoch

    def __iter__(self) -> Iterator[Event]:
        if self.epochs_done:
            yield Resumed(self.epochs_done, list(self.standing.history))
        while not self.standing.is_over:
            yield from self._steps()
            ending = self._end_epoch() if self._is_sound() else self._give_up()
            self._save()
            yield ending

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

    def _steps(self) -> Iterator[Progress]:
        """What is left of the epoch."""
        train, standing, epoch = self.config.train, self.standing, len(self.standing.history)
        size = train.batch_size * self.team.size
        batches = epoch_batches(self.examples, size, train.seed, epoch)
        losses = torch.zeros(len(self.examples.targets), device=self.team.device)
        for share in shares_ahead(self.examples, batches[standing.steps :], self.team):
            losses += self.learner.step(share, epoch * len(batches) + standing.steps)
            standing.steps += 1
            if standing.steps % train.checkpoint_steps == 0 and standing.steps < len(batches):
                self._add_up(losses)
                if not self._is_sound():
                    break
                self._save()
            if standing.steps % _STEPS_PER_PROGRESS == 0:
                yield Progress(self.epochs_done, time.monotonic() - self._started)
                if self._out_of_time():
                    break
        self._add_up(losses)

    def _add_up(self, losses: Tensor) -> None:
        """Moves every worker's sums into the standing. Only this waits for a GPU."""
        totals = zip(*self.team.gather(losses.tolist()), strict=True)
        for task, parts in zip(self.examples.targets, totals, strict=True):
            self.standing.losses[task] = self.standing.losses.get(task, 0) + sum(parts)
        losses.zero_()

    def _is_sound(self) -> bool:
        return math.isfinite(sum(self.standing.losses.values())) and self.learner.is_finite()

    def _end_epoch(self) -> EpochEnd:
        standing, history, schedule = self.standing, self.standing.history, self.config.schedule
        scores = self.validate()
        value = overall(scores, self.config.score)
        epoch = EpochEnd(
            epoch=len(history) + 1,
            seconds=time.monotonic() - self._started,
            losses={task: total / standing.steps for task, total in standing.losses.items()},
            loss_weights={t: loss_weight(schedule, t, self.epochs_done) for t in standing.losses},
            all_switched_on=all_switched_on(schedule, standing.losses, len(history)),
            scores=scores,
            overall=value,
            is_best=not history or value > best_of(history).overall,
            precision=standing.precision,
        )
        if epoch.is_best:
            self.best = self.learner.kept_weights()
        history.append(epoch)
        stale = sum(later.all_switched_on for later in history[best_of(history).epoch :])
        is_done = len(history) >= self.config.train.epochs or stale >= self.config.train.patience
        standing.steps, standing.losses, standing.is_over = 0, {}, is_done or self._out_of_time()
        return epoch

    def _give_up(self) -> Diverged:
        """An earlier epoch is a model only if every task had its turn in it."""
        standing, history = self.standing, self.standing.history
        if not (history and best_of(history).all_switched_on):
            raise TrainingError(
                f"Training diverged in epoch {len(history) + 1}. Lower train.learning_rate."
            )
        standing.steps, standing.losses, standing.is_over = 0, {}, True
        return Diverged(len(history) + 1)

    def _save(self) -> None:
        if self.shelf is not None and self.team.rank == 0:
            self.standing.seconds = time.monotonic() - self._started
            learner = {} if self.standing.is_over else self.learner.state()
            Checkpoint(self.standing, self.best, learner).save(self.shelf)

    def _out_of_time(self) -> bool:
        return self.deadline is not None and any(self.team.gather(time.time() >= self.deadline))


def train_alone(
    prepared: Prepared,
    config: Config,
    on_event: Callable[[Event], None],
    device: torch.device,
    deadline: float | None = None,
    shelf: Shelf | None = None,
) -> Trained:
    """In this process, as a team of one."""
    loop = TrainingLoop(prepared, config, Team(device=device), deadline, shelf)
    for event in loop:
        on_event(event)
    return Trained(config, loop.standing.history, loop.best)
