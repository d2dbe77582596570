"""Writes settings.md from the config classes: `make docs`. A test fails while it is stale."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from jobmtl.config import load_config
from jobmtl.config.loading import flatten
from jobmtl.config.search import SearchSettings
from jobmtl.config.serving import ServeSettings
from jobmtl.config.tree import Config

PAGE = Path(__file__).with_suffix(".md")
_FILES: dict[str, type[BaseModel]] = {
    "tune/search.yaml": SearchSettings,
    "serve/app.py": ServeSettings,
}
_TABLES = "<!-- docs/settings.py writes all that follows. -->\n"


def page() -> str:
    default, paper = (
        dict(flatten(load_config(name).model_dump())) for name in ("default", "paper")
    )
    lines = ["## Runs\n", "The `paper` column is empty where it equals `default`.\n"]
    lines += ["| Setting | `default` | `paper` | |", "|---|---|---|---|"]
    for key, meaning in _meanings(Config):
        differs = _shown(paper[key]) if paper[key] != default[key] else ""
        lines.append(f"| `{key}` | {_shown(default[key])} | {differs} | {meaning} |")
    for title, kind in _FILES.items():
        lines += [f"\n## In `{title}`\n", "| Setting | Default | |", "|---|---|---|"]
        for key, meaning in _meanings(kind):
            value = "see the file" if key == "space" else _shown(getattr(kind(), key))
            lines.append(f"| `{key}` | {value} | {meaning} |")
    written = PAGE.read_text(encoding="utf-8").partition(_TABLES)[0]
    return written + _TABLES + "\n" + "\n".join(lines) + "\n"


def _meanings(kind: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, field in kind.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _meanings(type(field.default), f"{prefix}{name}.")
        else:
            assert field.description, f"{prefix}{name} needs a docstring"
            yield f"{prefix}{name}", field.description


def _shown(value: object) -> str:
    if value is None or value == {}:
        return "unset"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
