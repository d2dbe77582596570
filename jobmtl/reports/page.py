"""An evaluation as one HTML page that loads nothing from outside."""

from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from jobmtl.evaluation.assessment import Evaluation
from jobmtl.evaluation.intervals import RESAMPLES
from jobmtl.reports.confusion import Matrix
from jobmtl.reports.names import METRICS, name_of
from jobmtl.schema import TASKS

_MINOR_METRICS = ("_precision", "_recall")
_FEW_ROWS = 30


def evaluation_page(
    evaluation: Evaluation,
    data_name: str,
    language: str = "en",
    phrases: Mapping[str, list[str]] | None = None,
) -> str:
    """`language` is the postings'. Without it, a browser may draw kanji in a Chinese font."""
    environment = Environment(
        loader=PackageLoader("jobmtl.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "name": name_of,
        "count": "{:,}".format,
        "score": lambda value: "–" if value is None else f"{value:z.3f}".replace("-", "−"),
        "signed": lambda value: f"{value:+z.3f}".replace("-", "−"),
        "percent": _percent,
        "clip": _clip,
    }
    metrics = [metric for metric in METRICS if metric in evaluation.scores]
    return environment.get_template("evaluation.html").render(
        e=evaluation,
        data_name=data_name,
        language=language,
        phrases=phrases,
        metrics=[metric for metric in metrics if not metric.endswith(_MINOR_METRICS)],
        minor_metrics=[metric for metric in metrics if metric.endswith(_MINOR_METRICS)],
        matrix=Matrix.of(evaluation.confusion),
        tasks=TASKS,
        few_rows=_FEW_ROWS,
        resamples=RESAMPLES,
    )


def _percent(share: float | None) -> str:
    """One row in 100,000 must not read as none."""
    if share is None:
        return "–"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def _clip(text: object, chars: int) -> str:
    whole = str(text)
    return whole if len(whole) <= chars else f"{whole[:chars]}…"
