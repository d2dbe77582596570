"""Estimating tokens without the model's own tokenizer, and capping a day's."""

import threading
from collections.abc import Callable
from datetime import UTC, date, datetime

_ASCII_CHARS_PER_TOKEN = 4


def estimate_tokens(text: str) -> int:
    """A token for each Japanese character, and for every four English ones."""
    ascii_chars = len(text.encode("ascii", errors="ignore"))
    return len(text) - ascii_chars + -(-ascii_chars // _ASCII_CHARS_PER_TOKEN)


def _today() -> date:
    return datetime.now(UTC).date()


class TokenBudget:
    """The tokens spent since midnight UTC."""

    def __init__(self, today: Callable[[], date] = _today) -> None:
        self._today, self._day, self._spent = today, today(), 0
        self._lock = threading.Lock()

    def spend(self, tokens: int, cap: int | None) -> bool:
        """Counts them, unless that would pass `cap`. A negative number returns unused ones."""
        with self._lock:
            if self._day != (day := self._today()):
                self._day, self._spent = day, 0
            if cap is not None and self._spent + tokens > cap:
                return False
            self._spent = max(self._spent + tokens, 0)
            return True
