"""What a file would teach a model, found in one pass. Slow measures use a sample of the rows."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from jobmtl.config import Config
from jobmtl.config.tree import TextConfig
from jobmtl.data.duplicates import duplicate_groups, sketch
from jobmtl.data.labels import relabelled, spellings
from jobmtl.data.postings import BadRow, Entry
from jobmtl.data.splits import NOTHING_TO_LEARN
from jobmtl.schema import TASKS, TEXT_TASKS, Posting, Task, TextTask
from jobmtl.text.hashing import content_of
from jobmtl.text.tokenizer import Language, Tokenizer, detect_language
from jobmtl.text.words import key_of

SAMPLED_ROWS = 1000
# Near-duplicates are looked for among this many rows, and exact ones among all.
SKETCHED_ROWS = 10_000
# UTF-8 read as Latin-1 or as CP932, and what a lossy conversion leaves.
_GARBLED = re.compile("\ufffd|Ã[\xa0-\xbf]|â€|ã[ƒ‚]|[縺繧繝].{0,8}[縺繧繝]|[?]{4}")


@dataclass(frozen=True)
class TextFacts:
    words: list[int]
    held: float
    """The share of its content words that the body has."""
    held_early: float
    """And that the body's first `text.body_words` have."""


@dataclass
class Survey:
    usable: int = 0
    left_out: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """Row numbers, under each reason."""
    answers: Counter[Task] = field(default_factory=Counter)
    with_company: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    respelled: dict[str, str] = field(default_factory=dict)
    garbled: list[int] = field(default_factory=list)
    copies: list[list[int]] = field(default_factory=list)
    """The row numbers of each group of duplicates."""
    conflicts: list[list[int]] = field(default_factory=list)
    """Those groups whose categories differ."""
    language: Language = "en"
    body_words: list[int] = field(default_factory=list)
    texts: dict[TextTask, TextFacts] = field(default_factory=dict)

    @property
    def distinct(self) -> int:
        return self.usable - sum(len(group) - 1 for group in self.copies)


def survey(entries: Iterable[Entry], config: Config) -> Survey:
    found, sample, draw = Survey(), list[Posting](), random.Random(0)
    by_body: dict[int, list[int]] = defaultdict(list)
    sketches, categories = {}, dict[int, frozenset[str]]()
    label_map = config.data.labels
    for number, _, posting in entries:
        if label_map and isinstance(posting, Posting):
            (posting,) = relabelled([posting], label_map)
        if isinstance(posting, BadRow) or not any(map(posting.teaches, TASKS)):
            found.left_out[getattr(posting, "reason", NOTHING_TO_LEARN)].append(number)
            continue
        found.usable += 1
        found.answers.update(filter(posting.teaches, TASKS))
        found.with_company += bool(posting.company)
        found.labels.update(posting.categories)
        categories[number] = frozenset(map(key_of, posting.categories))
        if any(_GARBLED.search(text or "") for text in (posting.body, posting.headline)):
            found.garbled.append(number)
        by_body[body := hash(posting.body)].append(number)
        if body not in sketches and found.usable <= SKETCHED_ROWS:
            sketches[body] = sketch([posting.body])
        if len(sample) < SAMPLED_ROWS:
            sample.append(posting)
        elif (at := draw.randrange(found.usable)) < SAMPLED_ROWS:
            sample[at] = posting
    if not found.usable:
        return found

    groups: dict[int, list[int]] = defaultdict(list)
    near = dict(zip(sketches, duplicate_groups(np.concatenate([*sketches.values()])), strict=True))
    for body, numbers in by_body.items():
        groups[near.get(body, body)] += numbers
    found.copies = [sorted(numbers) for numbers in groups.values() if len(numbers) > 1]
    found.conflicts = [
        group for group in found.copies if len({categories[n] for n in group} - {frozenset()}) > 1
    ]
    _merge_spellings(found)
    _read_sample(found, sample, config.text)
    return found


def _merge_spellings(found: Survey) -> None:
    found.respelled = {old: new for old, new in spellings(found.labels).items() if old != new}
    for old, new in found.respelled.items():
        found.labels[new] += found.labels.pop(old)


def _read_sample(found: Survey, sample: list[Posting], config: TextConfig) -> None:
    found.language = detect_language([posting.body for posting in sample])
    split = Tokenizer(found.language, config.dictionary).split
    bodies = [split(posting.body).keys for posting in sample]
    found.body_words = list(map(len, bodies))
    for task in TEXT_TASKS:
        pairs = [
            (split(answer).keys, body)
            for posting, body in zip(sample, bodies, strict=True)
            if (answer := posting.answer(task))
        ]
        if pairs:
            lengths = [len(keys) for keys, _ in pairs]
            found.texts[task] = TextFacts(lengths, _held(pairs), _held(pairs, config.body_words))


def _held(pairs: list[tuple[list[str], list[str]]], limit: int | None = None) -> float:
    wanted = [(content_of(keys), body[:limit]) for keys, body in pairs]
    return fmean(len(own.intersection(body)) / max(len(own), 1) for own, body in wanted)
