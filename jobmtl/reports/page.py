"""The evaluation and ablation reports, each a self-contained HTML page."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from jobmtl.evaluation.bootstrap import RESAMPLES
from jobmtl.evaluation.breakdowns import LABELLERS
from jobmtl.evaluation.evaluate import Evaluation
from jobmtl.evaluation.verdicts import MIN_ROWS
from jobmtl.reports.names import (
    GAIN_METRICS,
    MAIN_METRICS,
    METRICS,
    as_rows,
    measures_any,
    name_of,
    short_name_of,
)
from jobmtl.reports.plots import shown
from jobmtl.reports.run import RunSections
from jobmtl.reports.verdicts import verdict_in_words, verdict_title
from jobmtl.runs.ablation import Tables
from jobmtl.schema import TASKS

_MINOR_METRICS = ("_precision", "_recall")
_MAX_LABELS = 16
_MISTAKES_SHOWN = 10


def evaluation_page(
    evaluation: Evaluation,
    data_name: str,
    language: str = "en",
    phrases: Mapping[str, list[str]] | None = None,
    run: RunSections | None = None,
) -> str:
    """`language` is that of the postings, so that browsers don't draw kanji in a Chinese font."""
    metrics = [metric for metric in METRICS if metric in evaluation.scores]
    return _render(
        "evaluation.html",
        e=evaluation,
        data_name=data_name,
        language=language,
        phrases=phrases,
        run=run,
        metrics=[metric for metric in metrics if not metric.endswith(_MINOR_METRICS)],
        minor_metrics=[metric for metric in metrics if metric.endswith(_MINOR_METRICS)],
        main_metrics=MAIN_METRICS,
        gain_metrics=GAIN_METRICS,
        matrix=ConfusionMatrix.of(evaluation.confusion),
        tasks=TASKS,
        labellers=LABELLERS,
        row_kinds={
            m: "model-labelled" for m in metrics if measures_any(m, evaluation.model_labelled)
        },
    )


def ablation_page(tables: Tables) -> str:
    return _render("ablation.html", tables=tables)


@dataclass(frozen=True)
class CategoryScore:
    label: str
    rows: int
    recall: float
    precision: float | None
    """None for a category that was never predicted."""


@dataclass(frozen=True)
class ConfusionMatrix:
    """A confusion matrix, cut down to the largest categories for display."""

    labels: list[str]
    counts: list[list[int]]
    """Indexed [true][predicted]. A last row and column pool any categories that were left out."""
    left_out: int
    mistakes: list[tuple[tuple[str, str], int]]
    """The commonest wrong (true, predicted) pairs among all categories, with their counts."""
    categories: list[CategoryScore]

    @classmethod
    def of(cls, confusion: Mapping[str, Mapping[str, int]]) -> "ConfusionMatrix":
        cells = Counter({(t, g): n for t, guesses in confusion.items() for g, n in guesses.items()})
        true, guessed = Counter[str](), Counter[str]()
        for (truth, guess), count in cells.items():
            true[truth] += count
            guessed[guess] += count
        ranked = sorted({*true, *guessed}, key=lambda label: (-true[label], label))
        labels = ranked[:_MAX_LABELS]
        index_of = {label: min(rank, _MAX_LABELS) for rank, label in enumerate(ranked)}
        size = min(len(ranked), _MAX_LABELS + 1)
        counts = [[0] * size for _ in range(size)]
        for (truth, guess), count in cells.items():
            counts[index_of[truth]][index_of[guess]] += count
        mistakes = [(pair, count) for pair, count in cells.most_common() if pair[0] != pair[1]]
        categories = [
            CategoryScore(
                label,
                rows=true[label],
                recall=cells[label, label] / true[label],
                precision=cells[label, label] / guessed[label] if guessed[label] else None,
            )
            for label in ranked
            if true[label]
        ]
        left_out = len(ranked) - len(labels)
        return cls(labels, counts, left_out, mistakes[:_MISTAKES_SHOWN], categories)


def _render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("jobmtl.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "name": name_of,
        "short_name": short_name_of,
        "shown": shown,
        "rows": as_rows,
        "in_words": verdict_in_words,
        "verdict_title": verdict_title,
        "count": "{:,}".format,
        "score": lambda value: "–" if value is None else f"{value:z.3f}".replace("-", "−"),
        "signed": lambda value: f"{value:+z.3f}".replace("-", "−"),
        "percent": _percent,
        "clip": _clip,
    }
    environment.globals |= {"resamples": RESAMPLES, "few_rows": MIN_ROWS}
    return environment.get_template(template).render(values)


def _percent(share: float | None) -> str:
    """A tiny share shows as <0.1%, so that it isn't taken for zero."""
    if share is None:
        return "–"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def _clip(text: object, chars: int) -> str:
    whole = str(text)
    return whole if len(whole) <= chars else f"{whole[:chars]}…"
