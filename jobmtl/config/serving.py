"""The endpoint's settings: the `args` of `serve/app.py`."""

from pydantic import Field

from jobmtl.config.tree import Section


class ServeSettings(Section):
    model: str | None = None
    """A model folder or a name in the store. Unset means the store's current model."""
    min_replicas: int = Field(default=1, ge=0)
    max_replicas: int = Field(default=4, ge=1)
    target_ongoing_requests: int = Field(default=8, ge=1)
    """Replicas are added while each has more requests than this, and removed while fewer."""
    cpus: int = Field(default=1, ge=1)
    """For each replica."""
    gpus: float = Field(default=0, ge=0, le=1)
    """For each replica; a fraction shares a GPU."""
