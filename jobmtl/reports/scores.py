"""Scores side by side, as a table for the terminal."""

from collections.abc import Mapping

from rich import box
from rich.table import Table

from jobmtl.evaluation.evaluate import Evaluation
from jobmtl.schema import TEXT_TASKS

_TEXT_METRICS = {
    "rouge_l": "ROUGE-L F",
    "rouge_l_precision": "  precision",
    "rouge_l_recall": "  recall",
    "content_rouge_l": "  content words",
}
_NAMES = {"accuracy": "Category accuracy", "macro_f1": "  macro-F1"} | {
    f"{task}_{metric}": f"{task.capitalize()} {name}" if metric == "rouge_l" else name
    for task in TEXT_TASKS
    for metric, name in _TEXT_METRICS.items()
}


def evaluation_table(evaluation: Evaluation, rows: str = "rows") -> Table:
    columns = {"model": evaluation.scores} | evaluation.baselines
    return scores_table(f"Model {evaluation.model} on {evaluation.rows:,} {rows}", columns)


def scores_table(title: str, columns: Mapping[str, Mapping[str, float]]) -> Table:
    """The best of each line is bold."""
    table = Table("", title=title, title_justify="left", box=box.SIMPLE_HEAD, min_width=len(title))
    for name in columns:
        table.add_column(name.replace("_", "\n").capitalize(), justify="right")
    for metric, name in _NAMES.items():
        values = [scores.get(metric) for scores in columns.values()]
        if known := [value for value in values if value is not None]:
            table.add_row(name, *(_cell(value, max(known)) for value in values))
    return table


def _cell(value: float | None, best: float) -> str:
    if value is None:
        return ""
    return f"[bold]{value:.3f}[/]" if value == best else f"{value:.3f}"
