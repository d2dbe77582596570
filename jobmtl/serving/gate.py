"""What is checked before a request is parsed: its key, and its size."""

import hashlib
import hmac
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jobmtl.schema import MAX_REQUEST_BYTES
from jobmtl.serving.refusals import refusal

DOCS_FILES = "/docs/files"
# These show nothing of a model or a posting. Any route that is added is closed.
_OPEN = ("/", "/healthz", "/docs", "/openapi.json")
_TOO_LARGE = f"The request has over {MAX_REQUEST_BYTES:,} bytes. Send fewer postings at once"
_NO_KEY = "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`."


@dataclass(frozen=True, repr=False)
class Gate:
    app: ASGIApp
    key: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            size = headers.get("Content-Length", "")
            if not self._admits(scope, headers):
                answer = refusal(401, _NO_KEY, headers={"WWW-Authenticate": "Bearer"})
            elif size.isdecimal() and int(size) > MAX_REQUEST_BYTES:
                answer = refusal(413, f"{_TOO_LARGE}.")
        await answer(scope, _limited(receive), send)

    def _admits(self, scope: Scope, headers: Headers) -> bool:
        path = scope["path"].removeprefix(scope.get("root_path", "")) or "/"
        if self.key is None or path in _OPEN or path.startswith(f"{DOCS_FILES}/"):
            return True
        scheme, _, offered = headers.get("Authorization", "").partition(" ")
        # As digests, so that the time doesn't tell the key's length either.
        ours, theirs = (hashlib.sha256(k.encode()).digest() for k in (self.key, offered.strip()))
        return hmac.compare_digest(ours, theirs) and scheme.lower() == "bearer"


def _limited(receive: Receive) -> Receive:
    """For a request that comes in chunks, and doesn't say its size."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > MAX_REQUEST_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counting
