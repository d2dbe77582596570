"""The model behind an HTTP endpoint, on Ray Serve."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ray.serve import Application


def build(args: Mapping[str, Any]) -> "Application":
    """What `serve/app.py` names."""
    # Imported here, since Serve's controller and proxies import `load`, and need no torch.
    from jobmtl.artifacts.store import find_source
    from jobmtl.config.llm import names_an_llm
    from jobmtl.config.loading import checked
    from jobmtl.config.serving import ServeSettings
    from jobmtl.serving.deployment import application

    settings = checked(ServeSettings, args)
    return application(find_source(settings.model), settings, names_an_llm())
