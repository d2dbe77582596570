"""The key: which system wrote each headline of a sheet. Editors never see it."""

import hashlib
import json
import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError, model_validator

from jobmtl.data.formats import opened
from jobmtl.data.marks import marked_tasks
from jobmtl.errors import DataError
from jobmtl.rating.systems import MODEL_LABELLED, REFERENCE, Answer
from jobmtl.schema import Posting
from jobmtl.storage import StoragePath

KEY_SUFFIX = ".key.json"
CODE = re.compile(r"(?P<tag>[A-Z]{4})-\d+(?P<headline>-\d+)?")
"""KTFW-007 is a posting, and KTFW-007-2 its second headline. No spreadsheet converts these."""
# No vowels, so that a tag is never a word or a month.
_TAG_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


class Item(BaseModel):
    """One posting of the sheet."""

    id: str | int
    code: str
    cluster: int
    headlines: dict[str, str]
    """The different texts by code, in the order shown."""
    answers: dict[str, Answer]
    """By system. The reference is left out where the posting has no headline."""


class Key(BaseModel):
    format: Literal[1] = 1
    tag: str
    """Starts every code, so that a renamed copy finds its key, and can't be read with another."""
    seed: int
    systems: dict[str, str]
    """Each system's model or file. The first is the one that the others are compared with."""
    items: list[Item]

    @property
    def headlines(self) -> dict[str, str]:
        return {code: text for item in self.items for code, text in item.headlines.items()}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for item in self.items:
            written = {answer.headline for answer in item.answers.values()} - {None}
            if item.cluster < 0 or written != set(item.headlines.values()):
                raise ValueError("An item doesn't match its answers.")
        return self


def make_key(
    postings: Sequence[Posting],
    clusters: Sequence[int],
    answers: Mapping[str, Sequence[Answer]],
    sources: Mapping[str, str],
    seed: int,
) -> Key:
    """`answers` has one for each posting from each system of `sources`."""
    by_row = [{name: rows[row] for name, rows in answers.items()} for row in range(len(postings))]
    for posting, given in zip(postings, by_row, strict=True):
        if posting.headline:
            whose = MODEL_LABELLED if "headline" in marked_tasks(posting) else REFERENCE
            given[whose] = Answer.of(posting.headline, {})
    # Sorted before the shuffle, so that the order owes nothing to the order of the systems.
    texts = [sorted({a.headline for a in given.values() if a.headline}) for given in by_row]
    digest = hashlib.blake2b(json.dumps([seed, [p.id for p in postings], texts]).encode()).digest()
    tag = "".join(_TAG_LETTERS[byte % len(_TAG_LETTERS)] for byte in digest[:4])
    rng, items = random.Random(digest), []
    for row, (posting, shown) in enumerate(zip(postings, texts, strict=True)):
        rng.shuffle(shown)
        code = f"{tag}-{row + 1:0{len(str(len(postings)))}}"
        headlines = {f"{code}-{place}": text for place, text in enumerate(shown, 1)}
        items.append(
            Item(
                id=posting.id,
                code=code,
                cluster=clusters[row],
                headlines=headlines,
                answers=by_row[row],
            )
        )
    own = {
        n: "the postings" for n in (REFERENCE, MODEL_LABELLED) if any(n in row for row in by_row)
    }
    return Key(tag=tag, seed=seed, systems={**sources, **own}, items=items)


def key_beside(sheet: StoragePath) -> StoragePath:
    return _sibling(sheet, Path(sheet.name).stem + KEY_SUFFIX)


def read_key(path: StoragePath) -> Key:
    with opened(path) as stream:
        content = stream.read()
    try:
        return Key.model_validate_json(content)
    except ValidationError:
        raise DataError(
            f"{path} isn't a key, or is damaged. Use the one that `jobmtl rating sheet` wrote."
        ) from None


def find_key(sheets: Sequence[StoragePath], tag: str) -> Key:
    """The key with this tag in a sheet's folder. Editors rename their copies, so any name does."""
    own = [path for path in map(key_beside, sheets) if path.exists()]
    for key in map(read_key, own):
        if key.tag == tag:
            return key
    found = {}
    for sheet in sheets:
        for name in _sibling(sheet, "").names():
            # macOS leaves a hidden ._ twin beside each file on a shared drive.
            if name.endswith(KEY_SUFFIX) and not name.startswith("."):
                key = read_key(_sibling(sheet, name))
                if key.tag == tag:
                    found[key.model_dump_json()] = key
    if len(found) != 1:
        count = "Several keys" if found else "No key"
        raise DataError(
            f"{count} beside {sheets[0]} {'fit' if found else 'fits'} its codes, {tag}-…. "
            f"Name the one that was written with the sheet, like --key sheet{KEY_SUFFIX}."
        )
    return found.popitem()[1]


def _sibling(path: StoragePath, name: str) -> StoragePath:
    fs_path, shown = (whole.removesuffix(path.name) + name for whole in (path.fs_path, path.shown))
    return StoragePath(path.filesystem, fs_path, shown)
