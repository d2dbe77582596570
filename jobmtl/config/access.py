"""The API key, and the addresses that may go without one. Both ends of a call read these."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address

from jobmtl.errors import AccessError


def api_key(given: str | None = None) -> str | None:
    """It is no setting, so that nothing that prints settings can print it."""
    key = (os.environ.get("JOBMTL_API_KEY", "") if given is None else given).strip()
    if not re.fullmatch("[!-~]*", key):
        raise AccessError(
            "The API key has a space or a character that a header can't carry. "
            "Set JOBMTL_API_KEY to one like `openssl rand -hex 32` prints."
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
