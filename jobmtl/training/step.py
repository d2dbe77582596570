"""One data-parallel training step: the weighted loss, Adam, and an EMA of the weights."""

from __future__ import annotations

import copy
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from jobmtl.model.batch import Batch
from jobmtl.model.network import Network, Weights
from jobmtl.model.runtime import autocast_to, choose_precision
from jobmtl.training.schedule import learning_rates, loss_weight, planned_epochs, steps_in_epoch

if TYPE_CHECKING:
    from jobmtl.config import Config
    from jobmtl.schema import Head

Value = TypeVar("Value")


@dataclass(frozen=True)
class ProcessGroup:
    """A worker's place among those that train a model. A lone one needs no `torch.distributed`."""

    rank: int = 0
    size: int = 1
    device: torch.device = torch.device("cpu")  # noqa: RUF009 - immutable

    def gather(self, value: Value) -> list[Value]:
        """Every worker's value, by rank. All workers must call this together."""
        if self.size == 1:
            return [value]
        values: list[Any] = [None] * self.size
        dist.all_gather_object(values, value)
        return values


@dataclass(frozen=True)
class Shard:
    """One worker's part of a global batch."""

    batch: Batch
    scales: dict[Head, float]
    """1 / the global batch's target words or labels, so that workers' losses sum to its mean."""
    weights: dict[Head, Tensor] = field(default_factory=dict)
    """The batch's part of `Examples.weights`."""


class Learner:
    def __init__(self, network: Network, config: Config, group: ProcessGroup, rows: int) -> None:
        self.config = config
        self.group = group
        self.steps_per_epoch = steps_in_epoch(config.train, rows, group.size)
        self.epochs = planned_epochs(config, rows, group.size)
        self.precision = group.gather(choose_precision(config.train.precision, group.device))[0]
        # `averaged`, the EMA of the weights, is validated and saved. It shares the frozen ones.
        frozen = {id(p): p for p in network.parameters() if not p.requires_grad}
        self.averaged = copy.deepcopy(network, frozen) if config.train.average_epochs else network
        self.averaged.to(group.device)
        self.network = network.to(group.device)
        self._ddp_network: nn.Module = network
        if group.size > 1:
            self._ddp_network = DistributedDataParallel(
                network,
                forward_sync_buffers=False,
                gradient_as_bucket_view=True,
                # A pretrained model may have parts, such as BERT's pooler, that no head reads.
                find_unused_parameters=network.transformer is not None,
            )
        pretrained = set(network.transformer.parameters() if network.transformer else ())
        trainable = [p for p in network.parameters() if p.requires_grad]
        param_groups = [
            {"params": [p for p in trainable if p not in pretrained]},
            {"params": [p for p in trainable if p in pretrained]},
        ]
        self._optimizer = torch.optim.Adam(
            param_groups,
            betas=(0.9, config.train.beta2),
            weight_decay=config.train.l2 or config.train.weight_decay,
            decoupled_weight_decay=not config.train.l2,
            fused=True,
        )

    def step(self, shard: Shard, number: int) -> Tensor:
        """Train on a shard, and return its part of each task's mean loss, with no GPU sync."""
        train, group = self.config.train, self.group
        torch.manual_seed(random.Random(f"{train.seed} {number} {group.rank}").getrandbits(63))
        if not self.network.training:
            self.network.train()
        with autocast_to(self.precision, group.device):
            losses = self._ddp_network(shard.batch.to(group.device))

        for task, weights_B in shard.weights.items():
            losses[task] = losses[task] * weights_B.to(group.device, non_blocking=True)
        means = {task: losses[task].sum() * scale for task, scale in shard.scales.items()}
        progress = number / self.steps_per_epoch
        weighted = [loss_weight(self.config.schedule, t, progress) * m for t, m in means.items()]
        self._optimizer.zero_grad()
        # Eq. 10. DDP averages the workers' gradients, and their sum is wanted.
        (torch.stack(weighted).sum() * group.size).backward()
        if train.clip_norm is not None:
            nn.utils.clip_grad_norm_(self.network.parameters(), train.clip_norm, foreach=True)
        transformer = self.network.transformer
        default_rate = transformer.learning_rate if transformer else None
        rates = learning_rates(self.config, default_rate, progress, self.epochs)
        for param_group, rate in zip(self._optimizer.param_groups, rates, strict=True):
            param_group["lr"] = rate
        self._optimizer.step()
        if self.averaged is not self.network:
            self._update_ema(number)
        return torch.stack(list(means.values())).detach()

    def validated_weights(self) -> Weights:
        """CPU copies of the trainable weights that validation scores: the EMA, if there is one."""
        return {name: p.detach().to("cpu", copy=True) for name, p in _trainable(self.averaged)}

    def state(self) -> Weights:
        """The weights, their EMA and Adam's state: with the step number, enough to resume."""
        state = dict(self._named_weights())
        for name, parameter in _trainable(self.network):
            moments = self._optimizer.state.get(parameter, {})
            state |= {f"adam/{key}/{name}": value for key, value in moments.items()}
        return {name: tensor.detach().cpu() for name, tensor in state.items()}

    @torch.no_grad()
    def restore(self, state: Weights) -> None:
        for name, tensor in self._named_weights():
            tensor.copy_(state[name])
        parameters = dict(_trainable(self.network))
        for entry, value in state.items():
            if entry.startswith("adam/"):
                _, key, name = entry.split("/")
                moments = self._optimizer.state[parameters[name]]
                moments[key] = value.to(self.group.device, copy=True)

    def is_finite(self) -> bool:
        return all(tensor.isfinite().all() for _, tensor in self._named_weights())

    def _named_weights(self) -> Iterator[tuple[str, Tensor]]:
        yield from ((f"network/{name}", p) for name, p in _trainable(self.network))
        if self.averaged is not self.network:
            yield from ((f"average/{name}", p) for name, p in _trainable(self.averaged))

    @torch.no_grad()
    def _update_ema(self, number: int) -> None:
        # Early on, the average spans only the last tenth of the steps, to forget the random start.
        span = min(self.config.train.average_epochs * self.steps_per_epoch, number / 10)
        for ema, weight in zip(self.averaged.parameters(), self.network.parameters(), strict=True):
            if ema is not weight:
                ema.lerp_(weight, 1 / max(span, 1))


def _trainable(network: Network) -> Iterator[tuple[str, nn.Parameter]]:
    return ((name, p) for name, p in network.named_parameters() if p.requires_grad)
