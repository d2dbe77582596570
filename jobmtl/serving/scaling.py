"""How many replicas the load needs. Serve counts requests, and one may hold 256 postings."""

from typing import Any

from ray.serve.config import AutoscalingContext

FURTHER_POSTINGS = "further_postings"
"""What a replica reports: the postings that it holds, beyond one for each request."""


def by_postings(context: AutoscalingContext) -> tuple[float, dict[str, Any]]:
    """Serve applies the bounds and the delays."""
    assert context.config is not None
    further = (context.aggregated_metrics or {}).get(FURTHER_POSTINGS, {})
    postings = context.total_num_requests + sum(further.values())
    return postings / context.config.get_target_ongoing_requests(), {}
