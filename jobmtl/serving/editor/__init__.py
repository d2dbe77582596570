"""The editor's page: one document that holds its own style and script, and nothing of a model."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

import yaml
from fastapi.responses import HTMLResponse
from jinja2 import Environment, StrictUndefined

_ASKED = re.compile(r"\b(ja|en)\b[\w-]*(?:\s*;\s*q=([01](?:\.\d*)?))?", re.IGNORECASE)


def editor_page(accept_language: str) -> HTMLResponse:
    page, policy = _rendered(language_for(accept_language))
    headers = {"Content-Security-Policy": policy, "Vary": "Accept-Language"}
    return HTMLResponse(page, headers=headers | {"Cache-Control": "no-cache"})


def language_for(accept_language: str) -> str:
    asked = [(name.lower(), float(weight or 1)) for name, weight in _ASKED.findall(accept_language)]
    name, weight = max(asked, key=lambda pair: pair[1], default=("en", 1))
    return str(name) if weight else "en"


@cache
def _rendered(language: str) -> tuple[str, str]:
    def read(name: str) -> str:
        return Path(__file__).with_name(name).read_text(encoding="utf-8")

    style, script = read("page.css"), read("page.js")
    words = {key: both[language] for key, both in yaml.safe_load(read("words.yaml")).items()}
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        read("page.html")
    )
    # Were markup ever to get from a posting into the page, it could run and load nothing.
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )
    return template.render(language=language, words=words, style=style, script=script), policy


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
