"""The model behind an HTTP endpoint, on Ray Serve."""

from jobmtl.serving.deployment import build

__all__ = ["build"]
