"""Reports as single HTML pages that load nothing from outside."""

from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from jobmtl.evaluation.assessment import Evaluation
from jobmtl.evaluation.intervals import RESAMPLES
from jobmtl.reports.confusion import Matrix
from jobmtl.reports.names import GAIN_METRICS, METRICS, name_of, short_name_of
from jobmtl.reports.plots import shown
from jobmtl.reports.run import RunSections
from jobmtl.schema import TASKS
from jobmtl.training.ablation_tables import Tables

_MINOR_METRICS = ("_precision", "_recall")
_FEW_ROWS = 30


def evaluation_page(
    evaluation: Evaluation,
    data_name: str,
    language: str = "en",
    phrases: Mapping[str, list[str]] | None = None,
    run: RunSections | None = None,
) -> str:
    """`language` is the postings'. Without it, a browser may draw kanji in a Chinese font."""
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
        gain_metrics=GAIN_METRICS,
        matrix=Matrix.of(evaluation.confusion),
        tasks=TASKS,
        few_rows=_FEW_ROWS,
    )


def ablation_page(tables: Tables) -> str:
    return _render("ablation.html", tables=tables)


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
        "count": "{:,}".format,
        "score": lambda value: "–" if value is None else f"{value:z.3f}".replace("-", "−"),
        "signed": lambda value: f"{value:+z.3f}".replace("-", "−"),
        "percent": _percent,
        "clip": _clip,
    }
    return environment.get_template(template).render(values, resamples=RESAMPLES)


def _percent(share: float | None) -> str:
    """One row in 100,000 must not read as none."""
    if share is None:
        return "–"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def _clip(text: object, chars: int) -> str:
    whole = str(text)
    return whole if len(whole) <= chars else f"{whole[:chars]}…"
