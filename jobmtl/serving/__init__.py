"""The model behind an HTTP endpoint, on Ray Serve."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ray.serve import Application


def build(args: Mapping[str, Any]) -> "Application":
    """What `serve/app.py` names."""
    # Not above: Serve's controller and proxies import `scaling` and `routing`, and need no torch.
    from jobmtl.config.loading import checked
    from jobmtl.config.serving import ServeSettings
    from jobmtl.serving.deployment import application

    return application(checked(ServeSettings, args))
