"""Settings: what they are, and how presets, files and `--set` combine."""

from jobmtl.config.loading import load_config, with_settings
from jobmtl.config.tree import Config

__all__ = ["Config", "load_config", "with_settings"]
