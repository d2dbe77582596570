"""Terminal tables of scores, for an evaluation, a search and an ablation."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from jobmtl.evaluation.bootstrap import Interval, Intervals
from jobmtl.evaluation.breakdowns import LABELLERS, Subset
from jobmtl.evaluation.evaluate import Evaluation, RivalAudit
from jobmtl.evaluation.rates import Rates
from jobmtl.evaluation.row_scores import Counts, Scores
from jobmtl.reports.names import (
    GAIN_METRICS,
    MAIN_METRICS,
    METRICS,
    as_rows,
    measures_any,
    name_of,
    short_name_of,
)
from jobmtl.runs.ablation import Comparison
from jobmtl.schema import Task

_EXPOSURES = ("trained_on", "not_trained_on", "validated_on", "unseen")
_SUBSET_TABLES = {"what it has seen": _EXPOSURES, "whose answers it is scored against": LABELLERS}


def evaluation_table(evaluation: Evaluation, rows: str | None = None) -> Group:
    columns = {"model": evaluation.scores} | evaluation.baselines
    title = f"Model {evaluation.model} on {rows or as_rows(evaluation.rows)}"
    table = scores_table(title, columns, evaluation.counts, evaluation.model_labelled)
    subsets = []
    for by, names in _SUBSET_TABLES.items():
        found = {name: evaluation.subsets[name] for name in names if name in evaluation.subsets}
        if len(found) > 1:
            subsets.append(_subsets_table(by, found))
    return Group(table, *subsets, Text("".join(f"{note}\n" for note in _notes(evaluation))))


def scores_table(
    title: str, columns: Mapping[str, Scores], counts: Counts, by_model: Collection[Task] = ()
) -> Table:
    """One column per system and one row per metric, with each row's best score in bold."""
    table = _table(title, ["Rows", *(name.replace("_", "\n").capitalize() for name in columns)])
    for metric, name in METRICS.items():
        values = [scores.get(metric) for scores in columns.values()]
        if known := [value for value in values if value is not None]:
            label = name if metric in MAIN_METRICS else f"  {name.partition(' ')[-1]}"
            cells = (_cell(value, max(known)) for value in values)
            _add_row(table, label, metric, by_model, f"{counts[metric]:,}", *cells)
    return table


def finalists_table(
    calibrated: Mapping[int, Scores], counts: Counts, by_model: Collection[Task] = ()
) -> Table:
    title = "The finalists after calibration, on the validation rows"
    table = _table(title, ["Rows", *(f"Trial {number}" for number in calibrated)])
    for metric in GAIN_METRICS:
        if metric in counts:
            values = [scores[metric] for scores in calibrated.values()]
            cells = (_cell(value, max(values)) for value in values)
            _add_row(table, name_of(metric), metric, by_model, f"{counts[metric]:,}", *cells)
    return table


def gain_table(title: str, gain: Intervals, by_model: Collection[Task] = ()) -> Table:
    table = _table(title, ["Rows", "First\ntrial", "Best\ntrial", "Gain (95%)"])
    (first,), (differences,) = gain.baselines.values(), gain.differences.values()
    for metric in GAIN_METRICS:
        if metric in gain.model:
            scores = (f"{trial[metric].value:.3f}" for trial in (first, gain.model))
            rows = f"{gain.model[metric].rows:,}"
            _add_row(
                table,
                name_of(metric),
                metric,
                by_model,
                rows,
                *scores,
                _difference(differences[metric]),
            )
    return table


def comparison_table(comparison: Comparison, folds: int) -> Table:
    """Shows only the first metric, to fit a terminal. The HTML report has the others."""
    main = comparison.metrics[0]
    title = f"Table {comparison.number}: {comparison.title}, {as_rows(comparison.counts[main])}"
    table = _table(title, [short_name_of(main), "Gain (95%)", "Folds\nahead"])
    best = max(line.scores[main] for line in comparison.lines)
    for line in comparison.lines:
        gain = [_difference(line.gain), f"{line.folds_ahead}/{folds}"] if line.gain else []
        table.add_row(line.name, _cell(line.scores[main], best), *gain)
    return table


def _subsets_table(by: str, subsets: Mapping[str, Subset]) -> Table:
    metrics = [m for m in MAIN_METRICS if any(m in subset.scores for subset in subsets.values())]
    title = f"The model by {by}, with each score's rows"
    table = _table(title, (METRICS[metric].replace(" ", "\n", 1) for metric in metrics))
    for name, subset in subsets.items():
        cells = {m: f"{value:.3f} ({subset.counts[m]:,})" for m, value in subset.scores.items()}
        table.add_row(name_of(name), *(cells.get(metric, "") for metric in metrics))
    return table


def _table(title: str, columns: Iterable[str]) -> Table:
    table = Table(
        "",
        title=title,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        min_width=len(title),
        collapse_padding=True,
    )
    for name in columns:
        table.add_column(name, justify="right")
    return table


def _add_row(
    table: Table, label: str, metric: str, by_model: Collection[Task], *cells: str
) -> None:
    """`by_model` are the tasks whose references are model-labelled."""
    if measures_any(metric, by_model):
        label += "*"
        table.caption, table.caption_justify = "* Against model-labelled answers", "left"
    table.add_row(label, *cells)


def _difference(difference: Interval) -> str:
    bounds = f"{difference.low:+z.3f} to {difference.high:+z.3f}"
    return f"{difference.value:+z.3f} ({bounds if difference.is_estimated else 'too few rows'})"


def _cell(value: float | None, best: float) -> str:
    if value is None:
        return ""
    return f"[bold]{value:z.3f}[/]" if value == best else f"{value:z.3f}"


def _notes(evaluation: Evaluation) -> Iterator[str]:
    if calibration := evaluation.calibration:
        kind = "model-labelled" if "category" in evaluation.model_labelled else ""
        yield f"Calibration error: {calibration.error:.3f} on {as_rows(calibration.rows, kind)}"
    yield from _audit_notes(evaluation, evaluation.model_labelled)
    for name, rival in evaluation.rivals.items():
        if notes := list(_audit_notes(rival, evaluation.model_labelled)):
            yield f"\n{name}:"
            yield from (f"  {note}" for note in notes)


def _audit_notes(audit: Evaluation | RivalAudit, by_model: Collection[Task]) -> Iterator[str]:
    if audit.agreement:
        yield _rate("Outputs name the same job", audit.agreement, "all", bool(by_model))
    if audit.unsupported_claims:
        yield _rate("Unsupported claims", audit.unsupported_claims, "any", "headline" in by_model)
    if form := audit.form.get("headline"):
        yield _rate("Headlines with a fault of form", form, "any", "headline" in by_model)


def _rate(name: str, measured: Rates, key: str, is_model_labelled: bool) -> str:
    rate = measured.rates[key]
    whose = "model-labelled references" if is_model_labelled else "references"
    beside = "" if rate.reference is None else f" ({whose} {rate.reference:.1%})"
    return f"{name}: {rate.model:.1%} of {as_rows(measured.rows)}{beside}"
