"""Waits for a large language model's drafts. Whatever goes wrong, the local headline comes back."""

import asyncio
import time
from collections.abc import Sequence
from functools import cache
from typing import TypeVar

from anyio.from_thread import start_blocking_portal

from jobmtl.config.llm import LlmSettings, llm_settings
from jobmtl.errors import LlmError
from jobmtl.inference.drafts import PendingDraft
from jobmtl.llm.chat import Chat, ChatServer, Spend
from jobmtl.llm.prompt import read_answer
from jobmtl.llm.tokens import TokenBudget
from jobmtl.schema import Prediction

Other = TypeVar("Other")

_TIMEOUT, _ATTEMPTS = 20.0, 3
# If the filter refuses every draft, the model is asked once more, with the reasons.
_ROUNDS = 2
_ALL_REFUSED = "The large language model wrote no headline that passes the filter."

_budget = TokenBudget()


class Drafter:
    def __init__(self, settings: LlmSettings, spend: Spend) -> None:
        self.settings = settings
        self._server, self._spend = ChatServer(settings), spend
        self._timeout = settings.timeout or _TIMEOUT

    def is_asked_for(self, pending: PendingDraft) -> bool:
        """A model with no `quality` never flags `needs_editing`, so none of its rows is spared."""
        local = pending.local
        is_ready = local.quality is not None and "needs_editing" not in local.flags
        return not (self.settings.only_flagged and is_ready)

    async def draft(
        self, outcomes: Sequence[PendingDraft | Other], share_timeout: bool = False
    ) -> list[Prediction | Other]:
        """Each posting's time starts with its turn, or with `share_timeout`, now."""
        turns, started = asyncio.Semaphore(self.settings.concurrency), time.monotonic()

        async def finished(outcome: PendingDraft | Other) -> Prediction | Other:
            if not isinstance(outcome, PendingDraft):
                return outcome
            if not self.is_asked_for(outcome):
                return outcome.local
            async with turns:
                deadline = (started if share_timeout else time.monotonic()) + self._timeout
                return await _drafted(chat, outcome, deadline)

        async with self._server.connect(self._timeout, _ATTEMPTS, self._spend) as chat:
            return await asyncio.gather(*map(finished, outcomes))


def draft_in_this_process(outcomes: Sequence[PendingDraft | Other]) -> list[Prediction | Other]:
    """On an event loop of its own, since the caller may be running one, as a notebook does."""
    with start_blocking_portal() as portal:
        return portal.call(_drafter(llm_settings()).draft, outcomes)


async def _drafted(chat: Chat, pending: PendingDraft, deadline: float) -> Prediction:
    question, refused = pending.question, list[tuple[str, str]]()
    for _ in range(_ROUNDS):
        try:
            answer = read_answer(await chat.ask(question.prompt(refused), deadline))
        except LlmError as error:
            return pending.failed(str(error))
        # Off the event loop, since the filter may have a long posting to read.
        refused = await asyncio.to_thread(pending.add, answer.headlines[: question.headlines])
        if pending.usable:
            return await asyncio.to_thread(pending.drafted)
    return pending.failed(_ALL_REFUSED)


@cache
def _drafter(settings: LlmSettings) -> Drafter:
    async def spend(tokens: int, cap: int | None) -> bool:
        return _budget.spend(tokens, cap)

    return Drafter(settings, spend)
