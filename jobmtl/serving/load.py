"""How Serve spreads load: the autoscaling policy, and a router that keeps its queue bounded."""

import asyncio
from typing import Any

from ray.serve.config import AutoscalingContext

from jobmtl.cluster.ray_compat import router_class

FURTHER_POSTINGS = "further_postings"
"""What a replica reports: the postings that it holds, beyond one for each request."""


def by_postings(context: AutoscalingContext) -> tuple[float, dict[str, Any]]:
    """Serve applies the bounds and the delays."""
    assert context.config is not None
    further = (context.aggregated_metrics or {}).get(FURTHER_POSTINGS, {})
    postings = context.total_num_requests + sum(further.values())
    return max(postings, 0) / context.config.get_target_ongoing_requests(), {}


class CountingRouter(router_class()):  # type: ignore[misc]
    """Serve's router, made to keep its queue bounded when a batch frees many places at once.

    Left alone, it then sends every waiting request before it has counted the first. The replica
    turns most of them back, and while they travel they count as neither queued nor running, so more
    are let in. Under overload that grows until the time goes on nothing else.
    """

    async def choose_replicas(self, *arguments: Any, **named: Any) -> Any:
        # The request that was routed last is sent, and counted, in this pause.
        await asyncio.sleep(0)
        return await super().choose_replicas(*arguments, **named)

    def on_new_queue_len_info(self, replica_id: Any, num_ongoing_requests: int) -> None:
        """A replica's own count lacks the requests that are still on their way to it."""
        counted = self.replica_queue_len_cache.get(replica_id) or 0
        super().on_new_queue_len_info(replica_id, max(counted, num_ongoing_requests))
