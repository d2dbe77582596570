"""One OpenAI-compatible chat server: retries, its quirks, and what each answer cost.

No error quotes the server's reply, which may repeat the key or the posting.
"""

import asyncio
import math
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import BaseModel, ValidationError

from jobmtl.config.access import is_loopback
from jobmtl.config.llm import LlmSettings
from jobmtl.errors import LlmAnswerError, LlmError, LlmRequestError
from jobmtl.llm.prompt import Prompt

Spend = Callable[[int, int | None], Awaitable[bool]]
"""`TokenBudget.spend`, wherever that budget is kept."""

_FIRST_PAUSE, _LONGEST_WAIT = 0.5, 600
# An address that has never answered is likelier wrong than restarting.
_ATTEMPTS_IF_NEVER_REACHED = 2
_FAILURES_UNTIL_DOWN = 3
# The client would add those of OPENAI_ORG_ID and OPENAI_CUSTOM_HEADERS, meant for another host.
_HEADERS_SENT = {
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
}
_BAD_REQUEST = (400, 413, 422)
_REMEDIES = {
    **dict.fromkeys(_BAD_REQUEST, "Check JOBMTL_LLM_MODEL, and that it takes 8,192 tokens."),
    401: "Check JOBMTL_LLM_KEY.",
    402: "Check the account's credit.",
    403: "Check JOBMTL_LLM_KEY, and that it may use this model.",
    404: "Check JOBMTL_LLM_MODEL, and that JOBMTL_LLM_URL ends as it should, often in /v1.",
    429: "Lower JOBMTL_LLM_CONCURRENCY, or check the account's limits.",
}
_TOLD_TO_WAIT = "The large language model's server has asked for a long pause. Try again later."
_NO_CHAT_API = "The large language model's server doesn't speak the chat API. Check JOBMTL_LLM_URL."
_CAP_REACHED = (
    "Today's tokens are spent. Wait for midnight UTC, or raise JOBMTL_LLM_TOKENS_PER_DAY."
)

_ssl_context = cache(httpx2.create_ssl_context)


@dataclass
class Usage:
    """Tokens as the server counted them, or as estimated where it didn't."""

    requests: int = 0
    sent: int = 0
    received: int = 0


class _Completion(BaseModel):
    """The parts that are read. The client itself checks none of them."""

    class Choice(BaseModel):
        class Message(BaseModel):
            content: str | None = None

        message: Message
        finish_reason: str | None = None

    choices: list[Choice]
    usage: dict[str, Any] | None = None

    def tokens(self, name: str, estimate: int) -> int:
        count = (self.usage or {}).get(name)
        return count if isinstance(count, int) and count > 0 else estimate

    @property
    def text(self) -> str:
        if self.choices and self.choices[0].finish_reason == "length":
            raise LlmAnswerError("The answer was cut off. Raise JOBMTL_LLM_ANSWER_TOKENS.")
        if not (self.choices and (text := self.choices[0].message.content)):
            raise LlmAnswerError("The large language model declined to answer.")
        return text


class ChatServer:
    """What is known of a server, kept from one connection to the next."""

    def __init__(self, settings: LlmSettings) -> None:
        self.settings = settings
        self.has_answered = False
        self.takes_schema = True
        self.limit_name = "max_tokens"
        self.not_before = 0.0
        """No request goes out before this `time.monotonic()`, if one met `Retry-After`."""

    @asynccontextmanager
    async def connect(
        self, timeout: float, attempts: int, spend: Spend | None = None
    ) -> AsyncIterator["Chat"]:
        """`timeout` is for one attempt. With `spend`, the day's cap applies."""
        http = httpx2.AsyncClient(
            verify=_ssl_context(),
            # A redirect would send the posting to a host that the user didn't name.
            follow_redirects=False,
            # A proxy can't reach this machine, and shouldn't see its postings.
            trust_env=not is_loopback(urlsplit(self.settings.url).hostname or ""),
            limits=httpx2.Limits(max_connections=None),
            event_hooks={"request": [self._set_headers]},
        )
        # Without a key of its own, the client would take OPENAI_API_KEY.
        async with openai.AsyncOpenAI(
            base_url=self.settings.url, api_key="-", timeout=None, max_retries=0, http_client=http
        ) as client:
            yield Chat(self, client, timeout, attempts, spend)

    async def _set_headers(self, request: httpx2.Request) -> None:
        for name in set(request.headers) - _HEADERS_SENT:
            del request.headers[name]
        if key := self.settings.key:
            request.headers["Authorization"] = f"Bearer {key.get_secret_value()}"


@dataclass
class Chat:
    """One connection, which requests may share."""

    server: ChatServer
    client: openai.AsyncOpenAI
    timeout: float
    attempts: int
    spend: Spend | None
    usage: Usage = field(default_factory=Usage)
    failures: list[LlmError] = field(default_factory=list)
    """Those since the last answer."""

    @property
    def outage(self) -> LlmError | None:
        """Why nothing more is sent, once several requests in a row have failed."""
        return self.failures[-1] if len(self.failures) >= _FAILURES_UNTIL_DOWN else None

    async def ask(self, prompt: Prompt, deadline: float = math.inf) -> str:
        """The answer's text, or an `LlmError` by `deadline`, which is a `time.monotonic()`."""
        if self.outage:
            raise LlmError(str(self.outage))
        most = prompt.tokens + self.server.settings.answer_tokens
        if time.monotonic() >= deadline:
            raise self._timed_out()
        if self.spend and not await self.spend(most, self.server.settings.tokens_per_day):
            raise LlmError(_CAP_REACHED)
        try:
            completion = await self._complete_with_retries(prompt, deadline)
        except TimeoutError:
            # The tokens stay spent, since the server may have gone on working.
            self.failures.append(self._timed_out())
            raise self.failures[-1] from None
        except LlmError as error:
            if not isinstance(error, LlmRequestError):
                self.failures.append(error)
            await self._correct_spending(-most)
            raise
        self.failures.clear()
        sent = completion.tokens("prompt_tokens", prompt.tokens)
        received = completion.tokens("completion_tokens", most - prompt.tokens)
        self.usage.requests += 1
        self.usage.sent += sent
        self.usage.received += received
        await self._correct_spending(sent + received - most)
        return completion.text

    async def _correct_spending(self, tokens: int) -> None:
        if self.spend:
            await self.spend(tokens, None)

    async def _complete_with_retries(self, prompt: Prompt, deadline: float) -> _Completion:
        server, error, retry_at = self.server, LlmError(_TOLD_TO_WAIT), 0.0
        for attempt in range(self.attempts):
            while (due := max(retry_at, server.not_before)) > (now := time.monotonic()):
                if due >= min(deadline, now + _LONGEST_WAIT):
                    raise error
                await asyncio.sleep(due - now)
            try:
                # The client's own timeout is for each read, which a trickle of bytes never meets.
                async with asyncio.timeout(min(self.timeout, deadline - now)):
                    return await self._complete_as_the_server_can(prompt)
            except openai.APIConnectionError:
                error = LlmError(
                    "Can't reach the large language model. Check JOBMTL_LLM_URL, and that it runs."
                )
                if not server.has_answered and attempt + 1 >= _ATTEMPTS_IF_NEVER_REACHED:
                    break
            except openai.APIStatusError as failure:
                error = _status_error(failure.status_code)
                if failure.status_code not in (408, 429) and failure.status_code < 500:
                    break
                if seconds := _retry_after(failure.response):
                    resume = time.monotonic() + min(seconds, 2 * _LONGEST_WAIT)
                    server.not_before = max(server.not_before, resume)
            retry_at = time.monotonic() + _FIRST_PAUSE * 2**attempt * random.uniform(1, 1.5)
        raise error

    async def _complete_as_the_server_can(self, prompt: Prompt) -> _Completion:
        """Servers differ in the name of the token limit, and some refuse a schema."""
        server = self.server
        takes_schema, limit_name = server.takes_schema, server.limit_name
        while True:
            try:
                completion = await self._complete(prompt, takes_schema, limit_name)
            except openai.APIStatusError as failure:
                status, said = failure.status_code, failure.message.lower()
                names_schema = "schema" in said or "response_format" in said
                if status == 400 and limit_name == "max_tokens" and "max_completion_tokens" in said:
                    limit_name = server.limit_name = "max_completion_tokens"
                elif takes_schema and (status in (400, 422) or (status >= 500 and names_schema)):
                    # Only for this request, unless the server says that the schema is at fault.
                    takes_schema, server.takes_schema = False, not names_schema
                else:
                    raise
            else:
                server.has_answered = True
                return completion

    async def _complete(self, prompt: Prompt, with_schema: bool, limit_name: str) -> _Completion:
        settings = self.server.settings
        request: dict[str, Any] = {limit_name: settings.answer_tokens}
        if with_schema:
            schema = {"name": "answer", "strict": True, "schema": prompt.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        request |= {"model": settings.model, "messages": prompt.messages}
        reply = await self.client.post("/chat/completions", body=request, cast_to=httpx2.Response)
        with suppress(ValidationError):
            return _Completion.model_validate_json(reply.content)
        raise LlmError(_NO_CHAT_API)

    def _timed_out(self) -> LlmError:
        return LlmError(
            f"The large language model didn't answer in {self.timeout:g} s. "
            "Check it, or raise JOBMTL_LLM_TIMEOUT."
        )


def _status_error(status: int) -> LlmError:
    remedy = _REMEDIES.get(status, "Try again later." if status >= 500 else "Check JOBMTL_LLM_URL.")
    kind = LlmRequestError if status in _BAD_REQUEST else LlmError
    return kind(f"The large language model's server answered {status}. {remedy}")


def _retry_after(response: httpx2.Response) -> float:
    """In seconds, from a number or a date. Zero without the header."""
    value = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return seconds if (seconds := float(value)) > 0 else 0
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return 0
