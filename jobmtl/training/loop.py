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
from jobmtl.training.batching import epoch_batches, prefetched_shards
from jobmtl.training.checkpoint import Checkpoint, CheckpointStore, TrainState
from jobmtl.training.events import Diverged, EpochEnd, Event, Progress, Resumed, Trained, best_of
from jobmtl.training.prepare import Prepared
from jobmtl.training.row_weights import with_row_weights
from jobmtl.training.schedule import all_switched_on, loss_weight
from jobmtl.training.step import Learner, ProcessGroup
from jobmtl.training.subtask import with_tags

_STEPS_PER_PROGRESS = 10
# An annealed run's later weights are nearly always the better, even if they score this much less.
_NOISE = 0.02


class TrainingLoop:
    """Iterate over it to train. Every worker gets the same events in the same order."""

    def __init__(
        self,
        prepared: Prepared,
        config: Config,
        group: ProcessGroup,
        deadline: float | None = None,
        checkpoints: CheckpointStore | None = None,
    ) -> None:
        """At `deadline`, a Unix time, the epoch under way is cut short, validated, and the last.

        Training goes on from the latest of `checkpoints`, if there is one.
        """
        self.prepared = prepared
        tagged, top_phrases = with_tags(prepared.examples, prepared.lexicon, config.tags)
        weight = config.train.model_labelled_weight
        self.examples = with_row_weights(tagged, prepared.model_labelled, weight)
        self.config = config
        self.group = group
        self.deadline = deadline
        self.checkpoints = checkpoints
        self.learner = Learner(prepared.new_network(config), config, group, len(prepared.examples))
        self.state = TrainState(precision=self.learner.precision, top_phrases=top_phrases)
        self.best: Weights = {}
        if checkpoints is not None and (checkpoint := Checkpoint.latest(checkpoints)):
            self.state, self.best = checkpoint.state, checkpoint.best
            self.learner.precision = self.state.precision
            if not self.state.is_over:
                self.learner.restore(checkpoint.learner)
        self._started = time.monotonic() - self.state.seconds

    @property
    def epochs_done(self) -> float:
        return len(self.state.history) + self.state.steps / self.learner.steps_per_epoch

    def __iter__(self) -> Iterator[Event]:
        if self.epochs_done:
            yield Resumed(self.epochs_done, list(self.state.history))
        while not self.state.is_over:
            yield from self._steps()
            ending = self._end_epoch() if self._is_finite() else self._end_diverged()
            self._save()
            yield ending

    def validate(self) -> Scores:
        """Each row is predicted by one worker, and every worker scores them all."""
        valid, group = self.prepared.valid, self.group
        bodies = (
            self.prepared.valid_bodies[row] for row in range(group.rank, len(valid), group.size)
        )
        predictor = Predictor(
            self.learner.averaged, self.prepared.lexicon, self.config, self.prepared.salience
        )
        shards = group.gather(predictor.predict_tokenized(bodies))
        return score(
            valid, [shards[row % group.size][row // group.size] for row in range(len(valid))]
        )

    def _steps(self) -> Iterator[Progress]:
        """Takes the steps that are left of the current epoch."""
        train, state, epoch = self.config.train, self.state, len(self.state.history)
        size = train.batch_size * self.group.size
        batches = epoch_batches(self.examples, size, train.seed, epoch)
        losses = torch.zeros(len(self.examples.targets), device=self.group.device)
        for shard in prefetched_shards(self.examples, batches[state.steps :], self.group):
            losses += self.learner.step(shard, epoch * len(batches) + state.steps)
            state.steps += 1
            if state.steps % train.checkpoint_steps == 0 and state.steps < len(batches):
                self._record_losses(losses)
                if not self._is_finite():
                    break
                self._save()
            if state.steps % _STEPS_PER_PROGRESS == 0:
                yield Progress(self.epochs_done, time.monotonic() - self._started)
                if self._out_of_time():
                    break
        self._record_losses(losses)

    def _record_losses(self, losses: Tensor) -> None:
        """Adds every worker's summed losses to the state. Only this waits for a GPU."""
        totals = zip(*self.group.gather(losses.tolist()), strict=True)
        for task, parts in zip(self.examples.targets, totals, strict=True):
            self.state.losses[task] = self.state.losses.get(task, 0) + sum(parts)
        losses.zero_()

    def _is_finite(self) -> bool:
        return math.isfinite(sum(self.state.losses.values())) and self.learner.is_finite()

    def _end_epoch(self) -> EpochEnd:
        state, history, schedule = self.state, self.state.history, self.config.schedule
        scores = self.validate()
        value = overall(scores, self.config.score)
        epoch = EpochEnd(
            epoch=len(history) + 1,
            seconds=time.monotonic() - self._started,
            losses={task: total / state.steps for task, total in state.losses.items()},
            loss_weights={t: loss_weight(schedule, t, self.epochs_done) for t in state.losses},
            all_switched_on=all_switched_on(schedule, state.losses, len(history)),
            scores=scores,
            overall=value,
            is_best=self._is_best(value),
            precision=state.precision,
        )
        if epoch.is_best:
            self.best = self.learner.validated_weights()
        history.append(epoch)
        stale = sum(later.all_switched_on for later in history[best_of(history).epoch :])
        is_done = len(history) >= self.learner.epochs or stale >= self.config.train.patience
        state.steps, state.losses, state.is_over = 0, {}, is_done or self._out_of_time()
        return epoch

    def _is_best(self, value: float) -> bool:
        margin = _NOISE if self.config.train.anneal else 0
        return all(value > earlier.overall - margin for earlier in self.state.history)

    def _end_diverged(self) -> Diverged:
        """After a NaN. An earlier epoch is worth keeping only if every task was on in it."""
        state, history = self.state, self.state.history
        if not (history and best_of(history).all_switched_on):
            raise TrainingError(
                f"Training diverged in epoch {len(history) + 1}. Lower train.learning_rate."
            )
        state.steps, state.losses, state.is_over = 0, {}, True
        return Diverged(len(history) + 1)

    def _save(self) -> None:
        if self.checkpoints is not None and self.group.rank == 0:
            self.state.seconds = time.monotonic() - self._started
            learner = {} if self.state.is_over else self.learner.state()
            Checkpoint(self.state, self.best, learner).save(self.checkpoints)

    def _out_of_time(self) -> bool:
        return self.deadline is not None and any(self.group.gather(time.time() >= self.deadline))


def train_alone(
    prepared: Prepared,
    config: Config,
    on_event: Callable[[Event], None],
    device: torch.device,
    deadline: float | None = None,
    checkpoints: CheckpointStore | None = None,
) -> Trained:
    """Trains in this process, with no Ray."""
    loop = TrainingLoop(prepared, config, ProcessGroup(device=device), deadline, checkpoints)
    for event in loop:
        on_event(event)
    return Trained(config, loop.state.history, loop.best, loop.state.top_phrases)
