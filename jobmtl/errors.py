"""Errors that a user can act on. Each message names the cause, then the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class JobmtlError(Exception):
    """The command line prints these without a traceback."""


class SettingsError(JobmtlError):
    """A setting or an option is unknown, out of range, or can't be met."""


class DataError(JobmtlError):
    """A file, a posting or an option can't be used."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
        """The part of the request that is at fault, such as `body` or `max_chars`."""


class ModelError(JobmtlError):
    """A model is missing or damaged."""


class TrainingError(JobmtlError):
    """A run ended without a model."""


class EndpointError(JobmtlError):
    """The endpoint can't be started or reached, or it refused a request."""


class AccessError(EndpointError):
    """The API key is missing or wrong."""


class BusyError(EndpointError):
    """The endpoint has more than it can take, for now."""


class LlmError(JobmtlError):
    """The large language model gave no answer."""


class LlmRequestError(LlmError):
    """Its server refused one request, perhaps as too long, and may take others."""


class LlmAnswerError(LlmError):
    """The large language model answered, and was paid, but with nothing that can be read."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The remedy for a name that isn't one of `choices`."""
    names = list(choices)
    if close := get_close_matches(wrong, names, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(names)}."
