"""How DDP's workers find each other.

On a cluster, Ray Train joins them over TCP. That opens a port on every interface and makes DNS
look-ups, so on a private Ray they meet in a file instead.
"""

from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import ray.train
import torch.distributed as dist
from ray.train.backend import Backend
from ray.train.collective import broadcast_from_rank_zero
from ray.train.torch import TorchConfig, get_device

from jobmtl.training.team import Team


class _NoRendezvous(Backend):
    # NCCL must see the node's other GPUs in order to talk to them directly.
    share_cuda_visible_devices = True


@dataclass
class FileRendezvous(TorchConfig):
    """Leaves the process group to `join_team`."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _NoRendezvous


def join_team(folder: Path) -> Team:
    context = ray.train.get_context()
    team = Team(context.get_world_rank(), context.get_world_size(), get_device())
    if team.size > 1 and not dist.is_initialized():
        backend = "nccl" if team.device.type == "cuda" else "gloo"
        # A new file each time, as workers that were lost left theirs half used.
        meeting_file = folder / broadcast_from_rank_zero(uuid4().hex)
        store = dist.FileStore(str(meeting_file), team.size)  # type: ignore[attr-defined]
        dist.init_process_group(backend, store=store, rank=team.rank, world_size=team.size)
    return team
