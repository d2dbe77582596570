"""Sends many rows to the teacher side by side, and adds up what came of them."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from statistics import fmean

from anyio.from_thread import start_blocking_portal

from jobmtl.config.llm import LlmSettings
from jobmtl.errors import LlmError
from jobmtl.labelling.journal import Journal
from jobmtl.labelling.teacher import Labels, Taught, Teacher
from jobmtl.llm.chat import Chat, ChatServer, Usage
from jobmtl.llm.prompt import shortened
from jobmtl.llm.tokens import estimate_tokens
from jobmtl.schema import Label, Posting

_TIMEOUT, _ATTEMPTS = 120.0, 6
_PROMPTS_MEASURED = 20
# A model whose answers are useless for this many rows in a row isn't paid for the rest.
_MAX_USELESS_ROWS = 20

Rows = Mapping[str, Posting]
"""Each under its `Teacher.key`."""


@dataclass
class Labelled:
    """What `jobmtl.label` did."""

    filled: Counter[Label] = field(default_factory=Counter)
    left_empty: Counter[Label] = field(default_factory=Counter)
    """These were asked for twice, and failed the guards or couldn't be read."""
    unreadable: Counter[str] = field(default_factory=Counter)
    """Why answers couldn't be read, each with its number of rows."""
    unanswered: Counter[str] = field(default_factory=Counter)
    """Why the server gave no answer, likewise. `resume` asks for these rows again."""
    usage: Usage = field(default_factory=Usage)
    labels: dict[str, Labels] = field(default_factory=dict, repr=False)
    useless_in_a_row: int = field(default=0, repr=False)

    @property
    def is_nonsense(self) -> bool:
        """Whether the latest answers, or all there were, gave nothing of use."""
        return self.useless_in_a_row >= min(len(self.labels), _MAX_USELESS_ROWS) > 0

    def add(self, key: str, taught: Taught) -> None:
        self.labels[key] = taught.labels
        self.filled.update(taught.labels.keys())
        self.left_empty.update(taught.lacking)
        self.useless_in_a_row = self.useless_in_a_row + 1 if taught.is_useless else 0
        if taught.unreadable:
            self.unreadable[taught.unreadable] += 1


def tokens_to_send(rows: Rows, teacher: Teacher) -> int:
    """An estimate for the first round. Building every prompt would take too long."""
    bodies = [estimate_tokens(shortened(row.body)) for row in rows.values()]
    prompts = [teacher.question(row).prompt() for row in islice(rows.values(), _PROMPTS_MEASURED)]
    extra = [prompt.tokens - body for prompt, body in zip(prompts, bodies, strict=False)]
    return round(sum(bodies) + len(bodies) * fmean(extra or [0]))


def label_rows(
    rows: Rows, teacher: Teacher, journal: Journal, settings: LlmSettings, done: Callable[[], None]
) -> Labelled:
    """Stops early if the server is down, or answers only nonsense. `done` is told of each row."""
    result, waiting = Labelled(), iter(rows.items())

    async def work(chat: Chat) -> None:
        for key, posting in waiting:
            try:
                result.add(key, await teacher.label(posting, chat, journal))
            except LlmError as error:
                result.unanswered[str(error)] += 1
            done()
            if chat.outage or result.useless_in_a_row >= _MAX_USELESS_ROWS:
                return
            # A row that the journal answers awaits nothing, and Ctrl-C would have to wait.
            await asyncio.sleep(0)

    async def run() -> None:
        async with ChatServer(settings).connect(settings.timeout or _TIMEOUT, _ATTEMPTS) as chat:
            result.usage = chat.usage
            await asyncio.gather(*(work(chat) for _ in range(settings.concurrency)))

    # On an event loop of its own, since the caller may be running one, as a notebook does.
    with start_blocking_portal() as portal:
        portal.call(run)
    return result
