"""Scores side by side, as a table for the terminal."""

from collections.abc import Iterator, Mapping

from rich import box
from rich.table import Table
from rich.text import Text

from jobmtl.evaluation.assessment import Evaluation
from jobmtl.evaluation.rates import Rate
from jobmtl.reports.names import MAIN_METRICS, METRICS


def evaluation_table(evaluation: Evaluation, rows: str = "rows") -> Table:
    columns = {"model": evaluation.scores} | evaluation.baselines
    table = scores_table(f"Model {evaluation.model} on {evaluation.rows:,} {rows}", columns)
    table.caption = Text("\n".join(_notes(evaluation)))
    table.caption_justify = "left"
    return table


def scores_table(title: str, columns: Mapping[str, Mapping[str, float]]) -> Table:
    """The best of each line is bold."""
    table = Table("", title=title, title_justify="left", box=box.SIMPLE_HEAD, min_width=len(title))
    for name in columns:
        table.add_column(name.replace("_", "\n").capitalize(), justify="right")
    for metric, name in METRICS.items():
        values = [scores.get(metric) for scores in columns.values()]
        if known := [value for value in values if value is not None]:
            label = name if metric in MAIN_METRICS else f"  {name.partition(' ')[-1]}"
            table.add_row(label, *(_cell(value, max(known)) for value in values))
    return table


def _cell(value: float | None, best: float) -> str:
    if value is None:
        return ""
    return f"[bold]{value:z.3f}[/]" if value == best else f"{value:z.3f}"


def _notes(evaluation: Evaluation) -> Iterator[str]:
    for metric in MAIN_METRICS:
        if rival := evaluation.best_baseline(metric):
            lead = evaluation.intervals.differences[rival][metric]
            yield (
                f"{METRICS[metric].split()[0]} against {rival.replace('_', ' ')}: "
                f"{lead.value:+z.3f} (95%: {lead.low:+z.3f} to {lead.high:+z.3f})"
            )
    if evaluation.calibration:
        yield f"Calibration error: {evaluation.calibration.error:.3f}"
    if evaluation.agreement:
        yield _rate("Outputs name the same job", evaluation.agreement.rates["all"])
    if evaluation.unsupported_claims:
        yield _rate("Unsupported claims", evaluation.unsupported_claims.rates["any"])
    if form := evaluation.form.get("headline"):
        yield _rate("Headlines with a fault of form", form.rates["any"])


def _rate(name: str, rate: Rate) -> str:
    beside = "" if rate.reference is None else f" (references {rate.reference:.1%})"
    return f"{name}: {rate.model:.1%}{beside}"
