"""Terminal tables of scores, for an evaluation, a search and an ablation."""

from collections.abc import Iterable, Iterator, Mapping

from rich import box
from rich.table import Table
from rich.text import Text

from jobmtl.evaluation.bootstrap import Interval, Intervals
from jobmtl.evaluation.evaluate import Evaluation
from jobmtl.evaluation.rates import Rate
from jobmtl.reports.names import GAIN_METRICS, MAIN_METRICS, METRICS, name_of, short_name_of
from jobmtl.runs.ablation import Comparison


def evaluation_table(evaluation: Evaluation, rows: str | None = None) -> Table:
    columns = {"model": evaluation.scores} | evaluation.baselines
    title = f"Model {evaluation.model} on {rows or f'{evaluation.rows:,} rows'}"
    table = scores_table(title, columns)
    table.caption = Text("\n".join(_notes(evaluation)))
    table.caption_justify = "left"
    return table


def scores_table(title: str, columns: Mapping[str, Mapping[str, float]]) -> Table:
    """One column per system and one row per metric, with each row's best score in bold."""
    table = _table(title, [name.replace("_", "\n").capitalize() for name in columns])
    for metric, name in METRICS.items():
        values = [scores.get(metric) for scores in columns.values()]
        if known := [value for value in values if value is not None]:
            label = name if metric in MAIN_METRICS else f"  {name.partition(' ')[-1]}"
            table.add_row(label, *(_cell(value, max(known)) for value in values))
    return table


def gain_table(title: str, gain: Intervals) -> Table:
    table = _table(title, ["First trial", "Best trial", "Gain (95%)"])
    (first,), (differences,) = gain.baselines.values(), gain.differences.values()
    for metric in GAIN_METRICS:
        if metric in gain.model:
            scores = (f"{trial[metric].value:.3f}" for trial in (first, gain.model))
            table.add_row(name_of(metric), *scores, _difference(differences[metric]))
    return table


def comparison_table(comparison: Comparison, folds: int) -> Table:
    """Shows only the first metric, to fit a terminal. The HTML report has the others."""
    main = comparison.metrics[0]
    title = f"Table {comparison.number}: {comparison.title}"
    table = _table(title, [short_name_of(main), "Gain (95%)", "Folds\nahead"])
    best = max(line.scores[main] for line in comparison.lines)
    for line in comparison.lines:
        gain = [_difference(line.gain), f"{line.folds_ahead}/{folds}"] if line.gain else []
        table.add_row(line.name, _cell(line.scores[main], best), *gain)
    return table


def _table(title: str, columns: Iterable[str]) -> Table:
    table = Table("", title=title, title_justify="left", box=box.SIMPLE_HEAD, min_width=len(title))
    for name in columns:
        table.add_column(name, justify="right")
    return table


def _difference(difference: Interval, label: str = "") -> str:
    return f"{difference.value:+z.3f} ({label}{difference.low:+z.3f} to {difference.high:+z.3f})"


def _cell(value: float | None, best: float) -> str:
    if value is None:
        return ""
    return f"[bold]{value:z.3f}[/]" if value == best else f"{value:z.3f}"


def _notes(evaluation: Evaluation) -> Iterator[str]:
    for metric in MAIN_METRICS:
        if baseline := evaluation.best_baseline(metric):
            difference = evaluation.intervals.differences[baseline][metric]
            task = METRICS[metric].split()[0]
            yield f"{task} against {baseline.replace('_', ' ')}: {_difference(difference, '95%: ')}"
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
