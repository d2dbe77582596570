"""The statistics behind `jobmtl check`, gathered in one pass. Words are counted in a sample."""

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
from jobmtl.data.hold_out import HeldOut, RowFacts, grouped, hold_out
from jobmtl.data.labels import relabelled, spellings
from jobmtl.data.marks import marked_tasks
from jobmtl.data.postings import BadRow, Entry
from jobmtl.data.splits import MIN_ROWS, NOTHING_TO_LEARN
from jobmtl.errors import DataError
from jobmtl.schema import TASKS, TEXT_TASKS, Posting, Task, TextTask
from jobmtl.text.hashing import content_of
from jobmtl.text.tokenizer import Language, Tokenizer, detect_language

SAMPLED_ROWS = 1000
# Mojibake: UTF-8 read as Latin-1 or CP932, and the placeholders of a lossy conversion.
_GARBLED = re.compile("\ufffd|Ã[\xa0-\xbf]|â€|ã[ƒ‚]|[縺繧繝].{0,8}[縺繧繝]|[?]{4}")


@dataclass(frozen=True)
class TextFacts:
    words: list[int]
    overlap: float
    """The mean share of a target's content words that occur in its body."""
    early_overlap: float
    """The same, counting only the body's first `text.body_words` words."""


@dataclass
class Survey:
    usable: int = 0
    left_out: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """The numbers of the unusable rows, by reason."""
    unlabelled: int = 0
    """The rows with only a body, unless the settings leave them out."""
    answers: Counter[Task] = field(default_factory=Counter)
    model_labelled: Counter[Task] = field(default_factory=Counter)
    """How many of those answers a model gave."""
    with_company: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    respelled: dict[str, str] = field(default_factory=dict)
    garbled: list[int] = field(default_factory=list)
    copies: list[list[int]] = field(default_factory=list)
    """The row numbers of each group of duplicates."""
    conflicts: list[list[int]] = field(default_factory=list)
    """The groups of duplicates whose categories differ."""
    held_out: HeldOut | DataError | None = None
    """What training would hold out, or why it can't. None if there are too few rows."""
    language: Language = "en"
    body_words: list[int] = field(default_factory=list)
    texts: dict[TextTask, TextFacts] = field(default_factory=dict)

    @property
    def distinct(self) -> int:
        return self.usable - sum(len(group) - 1 for group in self.copies)


def survey(entries: Iterable[Entry], config: Config) -> Survey:
    stats, sample, rng = Survey(), list[Posting](), random.Random(0)
    numbers, rows, sketches = list[int](), list[RowFacts](), dict[bytes, bytes]()
    label_map = config.data.labels
    for number, _, posting in entries:
        if label_map and isinstance(posting, Posting):
            (posting,) = relabelled([posting], label_map)
        if isinstance(posting, BadRow):
            stats.left_out[posting.reason].append(number)
            continue
        if not any(map(posting.teaches, TASKS)):
            if config.data.unlabelled_rows:
                stats.unlabelled += 1
            else:
                stats.left_out[NOTHING_TO_LEARN].append(number)
            continue
        stats.usable += 1
        numbers.append(number)
        rows.append(facts := RowFacts.of(posting))
        stats.answers.update(facts.tasks)
        stats.model_labelled.update(marked_tasks(posting))
        stats.with_company += bool(posting.company)
        stats.labels.update(posting.categories)
        if any(_GARBLED.search(text or "") for text in (posting.body, posting.headline)):
            stats.garbled.append(number)
        if facts.body_digest not in sketches:
            sketches[facts.body_digest] = sketch([posting.body]).tobytes()
        if len(sample) < SAMPLED_ROWS:
            sample.append(posting)
        elif (slot := rng.randrange(stats.usable)) < SAMPLED_ROWS:
            sample[slot] = posting
    if not stats.usable:
        return stats

    joined = np.frombuffer(b"".join(sketches[row.body_digest] for row in rows), np.uint8)
    groups = grouped(duplicate_groups(joined.reshape(len(rows), -1)).tolist())
    for group in (group for group in groups if len(group) > 1):
        stats.copies.append([numbers[row] for row in group])
        if len({frozenset(rows[row].labels) for row in group} - {frozenset()}) > 1:
            stats.conflicts.append(stats.copies[-1])
    if stats.usable >= MIN_ROWS:
        try:
            stats.held_out = hold_out(rows, groups, config.data)
        except DataError as error:
            stats.held_out = error
    stats.respelled = {old: new for old, new in spellings(stats.labels).items() if old != new}
    for old, new in stats.respelled.items():
        stats.labels[new] += stats.labels.pop(old)
    _measure_sample(stats, sample, config.text)
    return stats


def _measure_sample(stats: Survey, sample: list[Posting], config: TextConfig) -> None:
    stats.language = detect_language([posting.body for posting in sample])
    split = Tokenizer(stats.language, config.dictionary).split
    bodies = [split(posting.body).keys for posting in sample]
    stats.body_words = list(map(len, bodies))
    for task in TEXT_TASKS:
        pairs = [
            (split(answer).keys, body)
            for posting, body in zip(sample, bodies, strict=True)
            if (answer := posting.answer(task))
        ]
        if pairs:
            lengths = [len(keys) for keys, _ in pairs]
            early = _overlap(pairs, config.body_words)
            stats.texts[task] = TextFacts(lengths, _overlap(pairs), early)


def _overlap(pairs: list[tuple[list[str], list[str]]], limit: int | None = None) -> float:
    contents = [(content_of(keys), body[:limit]) for keys, body in pairs]
    return fmean(len(words.intersection(body)) / max(len(words), 1) for words, body in contents)
