"""The endpoint's settings: the `args` of `serve/app.py`."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from jobmtl.config.loading import checked, read_yaml
from jobmtl.config.tree import Section
from jobmtl.errors import SettingsError

IMPORT_PATH = "jobmtl.serving:build"


class ServeSettings(Section):
    model: str | None = None
    """A model folder or a name in the store. Unset follows the store's current model."""
    min_replicas: int = Field(default=1, ge=0)
    """With 0, the first request after a quiet spell waits for a replica to start."""
    max_replicas: int = Field(default=4, ge=1)
    """`jobmtl serve` starts no more than its machine has room for."""
    target_ongoing_requests: int = Field(default=8, ge=1)
    """Replicas are added while each has more postings than this, and removed while fewer."""
    upscale_delay_s: float = Field(default=10, ge=0)
    """How long the load must stay high before a replica is added."""
    downscale_delay_s: float = Field(default=300, ge=0)
    """How long it must stay low before one is removed."""
    cpus: int = Field(default=1, ge=1)
    """CPUs for each replica."""
    gpus: float = Field(default=0, ge=0, le=1)
    """GPUs for each replica; a fraction shares a GPU."""
    batch_size: int = Field(default=32, ge=1, le=256)
    """Most postings that a replica predicts together."""
    max_queued_requests: int = Field(default=128, ge=1)
    """Requests that may wait for a replica with room. The next is refused with 503."""

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.min_replicas > self.max_replicas:
            raise SettingsError("min_replicas is above max_replicas. Lower it, or raise the other.")
        return self


def load_serving(path: Path) -> ServeSettings:
    """From the file that `serve run` takes, so that both commands deploy the same."""
    applications = read_yaml(path).get("applications")
    for application in applications if isinstance(applications, list) else ():
        if isinstance(application, dict) and application.get("import_path") == IMPORT_PATH:
            return checked(ServeSettings, application.get("args") or {})
    raise SettingsError(f"{path} has no application {IMPORT_PATH}. Start from serve/app.py.")
