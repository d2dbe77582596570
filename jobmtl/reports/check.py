"""The text of `jobmtl check`: facts about a data file, each with advice if it needs action."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jobmtl.config import Config
from jobmtl.data.check import Survey
from jobmtl.data.hold_out import HeldOut
from jobmtl.data.splits import HOW_TO_LABEL, MIN_ROWS
from jobmtl.errors import DataError
from jobmtl.reports.console import as_ranges

# A category with fewer rows is seldom predicted, and may be missing from the held-out splits.
_MIN_CATEGORY_ROWS = 20
_FEW_ROWS = 2000
_MIN_SHARE_IN_BODY = 0.5
_NAMES_SHOWN, _RUNS_SHOWN = 8, 10


class ReportLine(NamedTuple):
    topic: str
    fact: str
    advice: str = ""


def report_lines(survey: Survey, config: Config) -> Iterator[ReportLine]:
    for reason, numbers in survey.left_out.items():
        yield ReportLine("Left out", f"Row {as_ranges(numbers)}", reason)
    if not survey.usable:
        advice = f"Name a target column: --column headline=NAME. {HOW_TO_LABEL}"
        yield ReportLine("Rows", "None is usable", advice)
        return
    language = "Japanese" if survey.language == "ja" else "English"
    answers = ", ".join(f"{task} ({count:,} rows)" for task, count in survey.answers.items())
    yield ReportLine("Tasks", f"{answers}, in {language}")
    if marks := survey.model_labelled:
        each = (f"{task} {marks[task]:,} of {count:,}" for task, count in survey.answers.items())
        yield ReportLine("", f"Model-labelled: {', '.join(each)}")
    yield _size(survey)
    yield from _unlabelled(survey, config)
    yield from _held_out(survey)
    yield from _lengths(survey, config)
    yield from _categories(survey)
    yield from _duplicates(survey)
    if survey.garbled:
        advice = "An earlier conversion used the wrong encoding. Export these rows again."
        yield ReportLine("Garbled", f"Row {as_ranges(survey.garbled, _RUNS_SHOWN)}", advice)
    else:
        yield ReportLine("Garbled", "None")


def can_train(survey: Survey) -> bool:
    return isinstance(survey.held_out, HeldOut)


def _size(survey: Survey) -> ReportLine:
    fact = f"{survey.usable:,} usable, {survey.distinct:,} of them distinct"
    if survey.usable < MIN_ROWS:
        advice = f"Training needs {MIN_ROWS} rows; thousands to do well. {HOW_TO_LABEL}"
        return ReportLine("Rows", fact, advice)
    if isinstance(held := survey.held_out, HeldOut) and held.test:
        test_rows = len(held.test) * survey.distinct / survey.usable
        margin = min(0.98 / math.sqrt(test_rows), 1)  # at 95% confidence, for an accuracy of 0.5
        fact += f". Test accuracy would have a margin of error of about ±{margin:.2f}"
    advice = "That is few rows for the network to learn from. More would help every output."
    if survey.language == "ja" and survey.answers["headline"]:
        advice = (
            "With so few rows, headlines are composed from each posting's own words. In our "
            "model-labelled rating, about half of them were ready to publish, so have an editor "
            "check them. More rows would help the category and the phrase most."
        )
    return ReportLine(
        "Rows", fact, f"{advice} {HOW_TO_LABEL}" if survey.distinct < _FEW_ROWS else ""
    )


def _unlabelled(survey: Survey, config: Config) -> Iterator[ReportLine]:
    if count := survey.unlabelled:
        limit = config.data.unlabelled_rows
        used = f"A sample of {limit:,} (data.unlabelled_rows)" if count > limit else "They"
        yield ReportLine(
            "Body only",
            f"{count:,} more, with nothing to learn. {used} will add to the vocabulary, word "
            "vectors and idf, except near-duplicates and any that would reveal held-out rows",
        )


def _held_out(survey: Survey) -> Iterator[ReportLine]:
    if isinstance(held := survey.held_out, DataError):
        yield ReportLine("Held out", "Nothing", str(held))
    elif held is not None:
        fact = f"{len(held.valid):,} rows to validate and {len(held.test):,} to test, {held.how}"
        yield ReportLine("Held out", fact)


def _lengths(survey: Survey, config: Config) -> Iterator[ReportLine]:
    body_limit = config.text.body_words
    cut = np.mean(np.array(survey.body_words) > body_limit)
    fact = f"{cut:.0%} of bodies are longer than the {body_limit} words that the network reads"
    yield ReportLine("Body", _spread(survey.body_words))
    yield ReportLine("", fact)
    for task, facts in survey.texts.items():
        limit = config.text.max_words(task)
        cut = np.mean(np.array(facts.words) > limit)
        advice = f"{cut:.0%} of {task}s would be cut at {limit} words. Raise text.{task}_words."
        yield ReportLine(task.capitalize(), _spread(facts.words), advice if cut > 0.02 else "")
        fact = (
            f"{facts.overlap:.0%} of a {task}'s content words are in the body, and "
            f"{facts.early_overlap:.0%} are in the body's first {body_limit} words"
        )
        advice = (
            "Outputs can use only words from the body, or words that your board often uses. "
            "If other columns have the missing words, add each with another --column body=NAME."
        )
        yield ReportLine("", fact, advice if facts.overlap < _MIN_SHARE_IN_BODY else "")
    if "headline" in survey.texts and not survey.with_company:
        advice = "Add --column company=NAME to keep one company's words out of another's headlines."
        yield ReportLine("Company", "No row names a company", advice)


def _categories(survey: Survey) -> Iterator[ReportLine]:
    if not (labels := survey.labels):
        return
    ((commonest, count),) = labels.most_common(1)
    share = count / survey.answers["category"]
    fact = f"{len(labels):,} labels; the commonest, {commonest}, is on {share:.0%} of labelled rows"
    advice = "A classifier needs at least two labels. Drop the task with --column category=."
    yield ReportLine("Category", fact, advice if len(labels) < 2 else "")
    if rare := [f"{label} ({n})" for label, n in labels.most_common() if n < _MIN_CATEGORY_ROWS]:
        fact = (
            f"{len(rare):,} of the labels have under {_MIN_CATEGORY_ROWS} rows: {_first_few(rare)}"
        )
        advice = "These labels will seldom be predicted. Merge or retire them with data.labels."
        yield ReportLine("", fact, advice)
    if survey.respelled:
        pairs = [f"{old} as {new}" for old, new in survey.respelled.items()]
        yield ReportLine("", f"Spelling variants are merged, reading {_first_few(pairs)}")


def _duplicates(survey: Survey) -> Iterator[ReportLine]:
    fact = "None"
    if rows := sum(map(len, survey.copies)):
        fact = f"{rows:,} rows in {len(survey.copies):,} groups. Each group stays in one split"
    yield ReportLine("Duplicates", fact)
    if conflicts := survey.conflicts:
        examples = "; ".join(as_ranges(group, 4) for group in conflicts[:3])
        fact = f"Categories differ within {len(conflicts):,} of the groups, such as rows {examples}"
        yield ReportLine("", fact, "No model can get all these rows right. Correct any mistakes.")


def _spread(lengths: Sequence[int]) -> str:
    median, p95 = np.percentile(lengths, [50, 95])
    return f"Median length {median:,.0f} words; 95th percentile {p95:,.0f}"


def _first_few(names: Sequence[str]) -> str:
    listed = ", ".join(name[:60] for name in names[:_NAMES_SHOWN])
    return f"{listed}, …" if len(names) > _NAMES_SHOWN else listed
