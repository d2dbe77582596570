"""The option `llm` on a replica: one cap for all replicas, and a bound on waiting requests."""

from collections.abc import Sequence
from typing import Any, TypeVar

import ray

from jobmtl.config.llm import LlmSettings
from jobmtl.errors import LlmError
from jobmtl.inference.drafts import PendingDraft
from jobmtl.llm.tokens import TokenBudget
from jobmtl.schema import Prediction

Other = TypeVar("Other")

MAX_WAITING_REQUESTS = 64
"""A replica has this many places beside its usual ones, so that they hold up no other request."""

_BUSY = "Too many requests are waiting for the large language model. Try again in a moment."
_NO_BUDGET = "The count of today's tokens can't be reached, so none are spent. Try again."


class ReplicaDrafter:
    def __init__(self, settings: LlmSettings) -> None:
        # Its client takes a second to import, which only a replica that has a model to ask pays.
        from jobmtl.inference.drafter import Drafter

        self.model = settings.model
        self.waiting_requests = 0
        self._drafter = Drafter(settings, self._spend)
        self._budget = _shared_budget()

    async def draft(self, outcomes: Sequence[PendingDraft | Other]) -> list[Prediction | Other]:
        if self.waiting_requests >= MAX_WAITING_REQUESTS:
            return [self._refused(o) if isinstance(o, PendingDraft) else o for o in outcomes]
        self.waiting_requests += 1
        try:
            return await self._drafter.draft(outcomes, share_timeout=True)
        finally:
            self.waiting_requests -= 1

    def _refused(self, pending: PendingDraft) -> Prediction:
        return pending.failed(_BUSY) if self._drafter.is_asked_for(pending) else pending.local

    async def _spend(self, tokens: int, cap: int | None) -> bool:
        try:
            return bool(await self._budget.spend.remote(tokens, cap))
        except ray.exceptions.RayError:
            raise LlmError(_NO_BUDGET) from None


def _shared_budget() -> Any:
    """An actor that outlives the replicas, or scaling up and restarting would each lift the cap."""
    named = {"name": "llm-budget", "namespace": "jobmtl", "get_if_exists": True}
    actor = ray.remote(TokenBudget).options(
        num_cpus=0, max_restarts=-1, lifetime="detached", **named
    )
    budget = actor.remote()
    # Started now, so that no request's time goes on that.
    ray.get(budget.spend.remote(0, None))  # type: ignore[attr-defined]
    return budget
