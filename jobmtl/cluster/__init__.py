"""Training, search and prediction on Ray. This file reads what the environment says of Ray."""

import math
import os

from jobmtl.errors import SettingsError


def cluster_address() -> str | None:
    """A cluster is joined only when named, as it is for a job. Otherwise Ray starts here."""
    address = os.environ.get("RAY_ADDRESS")
    return None if address in (None, "", "local") else address


def declared(name: str, default: int, most: float = math.inf) -> int:
    """A whole number from the environment."""
    if not (value := os.environ.get(name, "").strip()):
        return default
    if not value.isdecimal() or int(value) > most:
        wanted = "a whole number" if most > 1 else "0 or 1"
        raise SettingsError(f"{name} can't be {value}. Set it to {wanted}.")
    return int(value)


def chosen_workers(workers: int | None) -> dict[str, int]:
    """The option `workers`, if the caller or `JOBMTL_WORKERS` chose one."""
    if workers is not None and workers < 1:
        raise SettingsError(f"workers can't be {workers}. Give 1 or more.")
    workers = workers or declared("JOBMTL_WORKERS", 0)
    return {"workers": workers} if workers else {}
