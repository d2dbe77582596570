"""A survey of a file in words: each fact, and under it what to do if anything."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jobmtl.config import Config
from jobmtl.data.check import SKETCHED_ROWS, Survey
from jobmtl.data.splits import MIN_ROWS
from jobmtl.reports.console import in_runs

# With fewer rows a category is seldom predicted, and may be in no held-out row.
_RARE = 20
_FEW_ROWS = 2000
_LITTLE_HELD = 0.5
_NAMES_SHOWN, _RUNS_SHOWN = 8, 10


class ReportLine(NamedTuple):
    topic: str
    fact: str
    advice: str = ""


def report_lines(survey: Survey, config: Config) -> Iterator[ReportLine]:
    for reason, numbers in survey.left_out.items():
        yield ReportLine("Left out", f"Row {in_runs(numbers)}", reason)
    if not survey.usable:
        yield ReportLine("Rows", "None to learn from", "Name a column: --column headline=NAME.")
        return
    language = "Japanese" if survey.language == "ja" else "English"
    answers = ", ".join(f"{task} ({count:,} rows)" for task, count in survey.answers.items())
    yield ReportLine("Learns", f"{answers}, in {language}")
    yield _size(survey, config)
    yield from _lengths(survey, config)
    yield from _categories(survey)
    yield from _faults(survey)


def can_train(survey: Survey) -> bool:
    return survey.usable >= MIN_ROWS and survey.distinct >= 3


def _size(survey: Survey, config: Config) -> ReportLine:
    fact = f"{survey.usable:,} usable, {survey.distinct:,} of them different"
    if not can_train(survey):
        return ReportLine("Rows", fact, f"Training needs {MIN_ROWS}, and thousands to do well.")
    tested = max(survey.distinct * config.data.test_share, 1)
    fact += f". A test accuracy would be within about ±{min(0.98 / math.sqrt(tested), 1):.2f}"
    few = "Few for a network that starts from nothing. Export more, or try --config pretrained."
    return ReportLine("Rows", fact, few * (survey.distinct < _FEW_ROWS))


def _lengths(survey: Survey, config: Config) -> Iterator[ReportLine]:
    text = config.text
    longer = np.mean(np.array(survey.body_words) > text.body_words)
    yield ReportLine(
        "Body",
        f"{_spread(survey.body_words)}. Of {longer:.0%}, the network reads only {text.body_words}",
    )
    for task, facts in survey.texts.items():
        limit = text.max_words(task)
        cut = np.mean(np.array(facts.words) > limit)
        advice = f"{cut:.0%} would be cut at {limit} words. Raise text.{task}_words."
        yield ReportLine(task.capitalize(), _spread(facts.words), advice * bool(cut > 0.02))
        held = f"The body has {facts.held:.0%} of its words, {facts.held_early:.0%} in its first "
        advice = (
            "Outputs may say only what the body does, or what your board often says. "
            "If other columns hold the rest, join them with another --column body=NAME."
        )
        yield ReportLine("", f"{held}{text.body_words}", advice * (facts.held < _LITTLE_HELD))
    if "headline" in survey.texts and not survey.with_company:
        advice = "With --column company=NAME, one customer's words stay out of another's headlines."
        yield ReportLine("Company", "No column", advice)


def _categories(survey: Survey) -> Iterator[ReportLine]:
    if not (labels := survey.labels):
        return
    ((commonest, count),) = labels.most_common(1)
    share = count / survey.answers["category"]
    advice = "There is nothing to tell apart. Leave it out with --column category=."
    yield ReportLine(
        "Category",
        f"{len(labels):,} labels; {commonest} has {share:.0%}",
        advice * (len(labels) < 2),
    )
    if rare := [f"{label} ({count})" for label, count in labels.most_common() if count < _RARE]:
        advice = "These will seldom be predicted. Merge or retire them with data.labels."
        yield ReportLine("", f"{len(rare):,} have under {_RARE} rows: {_some(rare)}", advice)
    if survey.respelled:
        pairs = [f"{old} as {new}" for old, new in survey.respelled.items()]
        yield ReportLine("", f"Read {_some(pairs)}")


def _faults(survey: Survey) -> Iterator[ReportLine]:
    rows, among = sum(map(len, survey.copies)), survey.usable > SKETCHED_ROWS
    fact = (
        f"{rows:,} rows in {len(survey.copies):,} groups, each kept in one split"
        if rows
        else "None"
    )
    yield ReportLine("Duplicates", fact + f" (near ones among the first {SKETCHED_ROWS:,})" * among)
    if conflicts := survey.conflicts:
        shown = "; ".join(in_runs(group, 4) for group in conflicts[:3])
        advice = "No model can get all of them right. Correct any that are mistakes."
        yield ReportLine(
            "", f"Categories differ within {len(conflicts):,} of them, like rows {shown}", advice
        )
    if garbled := survey.garbled:
        advice = "They were converted with the wrong encoding before this file. Export them again."
        yield ReportLine("Garbled", f"Row {in_runs(garbled, _RUNS_SHOWN)}", advice)
    else:
        yield ReportLine("Garbled", "None")


def _spread(words: Sequence[int]) -> str:
    median, most = np.percentile(words, [50, 95])
    return f"Median {median:,.0f} words; 95% have at most {most:,.0f}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(name[:60] for name in names[:_NAMES_SHOWN]) + ", …" * (
        len(names) > _NAMES_SHOWN
    )
