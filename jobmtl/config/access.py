"""The API key, and the rule that only loopback needs none. Shared by client and server."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address

from jobmtl.errors import AccessError


def api_key(given: str | None = None) -> str | None:
    """The key is kept out of the settings, so that printing them can't leak it."""
    key = (os.environ.get("JOBMTL_API_KEY", "") if given is None else given).strip()
    if not re.fullmatch("[!-~]*", key):
        raise AccessError(
            "The API key has a space or a character that an HTTP header can't carry. "
            "Set JOBMTL_API_KEY to a key such as the output of `openssl rand -hex 32`."
        )
    return key or None


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def check_access(host: str, has_key: bool) -> None:
    if not (has_key or is_loopback(host)):
        raise AccessError(
            f"Other machines could reach an endpoint on {host or 'every address'}, so it needs a "
            "key. Set JOBMTL_API_KEY (on a cluster, before `ray start`), or listen on 127.0.0.1."
        )
