"""The verdicts and faults, and the sheet's wording in each language."""

from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple, get_args

import yaml
from pydantic import BaseModel

Verdict = Literal["publish", "edit", "reject"]
Fault = Literal["false", "broken", "wrong_job", "bland"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
FAULTS: tuple[Fault, ...] = get_args(Fault)


class Term(NamedTuple):
    label: str
    meaning: str


class Words(BaseModel):
    font: str
    line_points: float
    """The height of a line of a body in that font."""
    tabs: tuple[str, str]
    columns: dict[str, str]
    tick: str
    steps: list[str]
    faults_title: str
    verdicts: dict[Verdict, Term]
    faults: dict[Fault, Term]

    @property
    def header(self) -> dict[str, str]:
        """Each column's title, from left to right."""
        first = {column: self.columns[column] for column in ("code", "text", "verdict")}
        faults: dict[str, str] = {fault: self.faults[fault].label for fault in FAULTS}
        return first | faults | {"note": self.columns["note"]}


@cache
def words_by_language() -> dict[str, Words]:
    text = files("jobmtl.rating").joinpath("words.yaml").read_text(encoding="utf-8")
    return {language: Words(**words) for language, words in yaml.safe_load(text).items()}
