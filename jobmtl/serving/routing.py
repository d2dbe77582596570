"""Serve's router, made to keep its queue bounded when a batch frees many places at once.

Left alone, it then sends every waiting request before it has counted the first. The replica turns
most of them back, and while they travel they count as neither queued nor running, so more are let
in. Under overload that grows until the time goes on nothing else.
"""

import asyncio
from typing import Any

from ray.serve._private.request_router.pow_2_router import PowerOfTwoChoicesRequestRouter


class CountingRouter(PowerOfTwoChoicesRequestRouter):
    async def choose_replicas(self, *arguments: Any, **named: Any) -> Any:
        # The request that was routed last is sent, and counted, in this pause.
        await asyncio.sleep(0)
        return await super().choose_replicas(*arguments, **named)

    def on_new_queue_len_info(self, replica_id: Any, num_ongoing_requests: int) -> None:
        """A replica's own count lacks the requests that are still on their way to it."""
        counted = self.replica_queue_len_cache.get(replica_id) or 0
        super().on_new_queue_len_info(replica_id, max(counted, num_ongoing_requests))
