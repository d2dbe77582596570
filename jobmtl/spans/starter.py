"""The weights that every Japanese board starts from. `make starter` rebuilds them."""

from functools import cache
from pathlib import Path

from pydantic import BaseModel

from jobmtl.spans.composer import SpanModel
from jobmtl.spans.quality import Quality
from jobmtl.text.tokenizer import Language

STARTER_PATH = Path(__file__).with_name("starter.json")


class Starter(BaseModel, extra="forbid"):
    jobs: SpanModel
    articles: SpanModel
    candidates: dict[Language, Quality]
    """Weighs what a trained model thinks of a headline: see `inference/quality.py`."""


@cache
def starter() -> Starter:
    return Starter.model_validate_json(STARTER_PATH.read_bytes())
