"""Training, search and prediction on Ray."""

import os


def cluster_address() -> str | None:
    """A cluster is joined only when named, as it is for a job. Otherwise Ray starts here."""
    address = os.environ.get("RAY_ADDRESS")
    return None if address in (None, "", "local") else address
