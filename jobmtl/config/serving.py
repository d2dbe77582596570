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
    """Fewest replicas. With 0, the first request after an idle period waits for one to start."""
    max_replicas: int = Field(default=4, ge=1)
    """Most replicas. `jobmtl serve` starts no more than fit on its machine."""
    target_ongoing_requests: int = Field(default=8, ge=1)
    """Autoscaling aims for this many unanswered postings on each replica."""
    upscale_delay_s: float = Field(default=10, ge=0)
    """Seconds that the load must stay high before a replica is added."""
    downscale_delay_s: float = Field(default=300, ge=0)
    """Seconds that the load must stay low before a replica is removed."""
    cpus: int = Field(default=1, ge=1)
    """CPUs for each replica."""
    gpus: float = Field(default=0, ge=0, le=1)
    """GPUs for each replica; a fraction shares a GPU."""
    batch_size: int = Field(default=32, ge=1, le=256)
    """Most postings that a replica predicts together."""
    max_queued_requests: int = Field(default=128, ge=1)
    """Most requests that may wait for a free replica. Further requests get a 503."""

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
