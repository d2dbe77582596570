"""Which large language model may be asked, and within what limits. Only the environment says."""

import os
import re
from contextlib import suppress
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator

from jobmtl.config.tree import Section
from jobmtl.errors import SettingsError

_PREFIX = "JOBMTL_LLM_"
_NOT_NAMED = (
    "No large language model is named. Set JOBMTL_LLM_URL to an OpenAI-compatible base URL and "
    "JOBMTL_LLM_MODEL to the model's name, where jobmtl runs."
)


class LlmSettings(Section):
    """Each field is the variable `JOBMTL_LLM_` and its name in capitals."""

    url: str = Field(repr=False)
    model: str
    key: SecretStr | None = None
    timeout: float | None = Field(default=None, gt=0)
    """Seconds. Drafting and labelling each have a default of their own."""
    concurrency: int = Field(default=8, ge=1, le=256)
    answer_tokens: int = Field(default=1000, ge=1)
    only_flagged: bool = False
    tokens_per_day: int = Field(default=10_000_000, ge=0)

    @field_validator("url")
    @classmethod
    def _is_base_url(cls, url: str) -> str:
        with suppress(ValueError):
            parts = urlsplit(url)
            # Messages show the URL, so it may hold no secret.
            is_plain = re.fullmatch(r"[!-~]+", url) and not re.search("[@?#]", url)
            if (
                is_plain
                and parts.scheme in ("http", "https")
                and parts.hostname
                and parts.port != 0
            ):
                return url.rstrip("/").removesuffix("/chat/completions")
        raise ValueError("write it like http://127.0.0.1:11434/v1, with no key, user or query")

    @field_validator("key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr) -> SecretStr:
        if not re.fullmatch("[!-~]+", key.get_secret_value()):
            raise ValueError("it has a space or a character that an HTTP header can't carry")
        return key


def names_an_llm() -> bool:
    return bool(_variable("url"))


def llm_settings() -> LlmSettings:
    """Raises `SettingsError` unless a model is named. No error quotes a value."""
    given = {name: value for name in LlmSettings.model_fields if (value := _variable(name))}
    if not given.keys() >= {"url", "model"}:
        raise SettingsError(_NOT_NAMED)
    try:
        return LlmSettings.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
    cause = problem["msg"].removeprefix("Value error, ")
    raise SettingsError(f"Correct {_PREFIX}{str(problem['loc'][0]).upper()}: {cause}.")


def _variable(name: str) -> str:
    return os.environ.get(_PREFIX + name.upper(), "").strip()
