"""The terminal tables of a tally of editors' ratings."""

from collections.abc import Iterator

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from jobmtl.evaluation.bootstrap import Interval
from jobmtl.rating.tally import SystemTally, Tally
from jobmtl.rating.words import FAULTS, VERDICTS
from jobmtl.reports.names import name_of

_FLAG_SHARES = {"flagged": "Flagged", "rejected_flagged": "Flagged, of the rejected"}
_SHARES = {name: name_of(name) for name in (*VERDICTS, *FAULTS)} | _FLAG_SHARES


def tally_tables(tally: Tally) -> Group:
    systems = tally.systems.values()
    table = _table("Editors' ratings, with 95% intervals", "", *tally.systems)
    table.add_row("Postings rated", *(f"{system.rows:,}" for system in systems))
    if any(system.missing for system in systems):
        table.add_row("  no headline, so rejected", *(f"{s.missing:,}" for s in systems))
    for share, name in _SHARES.items():
        if any(share in system.shares for system in systems):
            table.add_row(name, *(_percent(system.shares.get(share)) for system in systems))
    calibrations = [_calibration(name, s) for name, s in tally.systems.items() if s.calibration]
    return Group(table, *calibrations)


def tally_lines(tally: Tally) -> Iterator[str]:
    first = next(iter(tally.systems))
    for name, system in tally.systems.items():
        if lead := system.publish_difference:
            bounds = f"95%: {100 * lead.low:+z.0f} to {100 * lead.high:+z.0f}"
            yield (
                f"Publish, {name} minus {first}: {100 * lead.value:+z.0f} points "
                f"({bounds if lead.is_estimated else 'too few rows'}) on {lead.rows:,} postings"
            )
    yield f"Unrated: {tally.unrated:,} of {tally.headlines:,} headlines"
    if len(tally.unrated_by_sheet) > 1:
        yield from (f"  {name}: {count:,}" for name, count in tally.unrated_by_sheet.items())
    if tally.editor_agreement is not None:
        yield f"Two editors of a headline gave the same verdict: {tally.editor_agreement:.0%}"


def _calibration(name: str, system: SystemTally) -> Table:
    title = f"What the quality of {name} promised, and what editors would publish"
    table = _table(title, "Quality", "Postings", "Promised", "Observed")
    for b in system.calibration:
        cells = f"{b.rows:,}", f"{b.promised:.0%}", _percent(b.observed)
        table.add_row(f"{b.low:.1f} to {b.high:.1f}", *cells)
    return table


def _table(title: str, first: str, *columns: str) -> Table:
    """Names are `Text`, so that brackets in a model's path aren't taken for markup."""
    table = Table(
        first, title=Text(title), title_justify="left", box=box.SIMPLE_HEAD, min_width=len(title)
    )
    for name in columns:
        table.add_column(Text(name), justify="right")
    return table


def _percent(share: Interval | None) -> str:
    if share is None:
        return ""
    bounds = f"{100 * share.low:.0f} to {100 * share.high:.0f}"
    return f"{share.value:.0%} ({bounds if share.is_estimated else 'too few rows'})"
