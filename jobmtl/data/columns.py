"""Which of a file's columns plays which role."""

from collections.abc import Iterable
from typing import get_args

from jobmtl.config.tree import ColumnRole, Columns
from jobmtl.data.tables import Table
from jobmtl.errors import DataError, SettingsError, suggest
from jobmtl.text.words import key_of

ROLES: tuple[ColumnRole, ...] = get_args(ColumnRole)


def parse_columns(options: Iterable[str]) -> Columns:
    """From `--column ROLE=NAME` options. Naming `body` again joins the columns in order."""
    columns: Columns = {}
    for option in options:
        name, _, column = (part.strip() for part in option.partition("="))
        if not column:
            raise SettingsError(f"Can't read --column {option}. Write it like --column body=本文.")
        role = next((role for role in ROLES if role == name), None)
        if role is None:
            raise SettingsError(f"--column has no role {name}. {suggest(name, ROLES)}")
        if role in columns and role != "body":
            raise SettingsError(f"--column names {role} twice. Only body can join columns.")
        columns.setdefault(role, []).append(column)
    return columns


def choose_columns(table: Table, named: Columns, remembered: Columns) -> Columns:
    """For each role: the column named now, else the model's, else the one called like the role."""
    chosen: Columns = {}
    for role in ROLES:
        if role in named:
            chosen[role] = [_require(table, name) for name in named[role]]
        elif any(_find(table, name) for name in remembered.get(role, []) if name != role):
            # Reading only some of the columns that the model learnt from would be silently worse.
            chosen[role] = [_require(table, name) for name in remembered[role]]
        elif column := _find(table, role) or (role == "category" and _find(table, "categories")):
            chosen[role] = [column]
    if "body" not in chosen:
        wanted = " and ".join(remembered.get("body", ["body"]))
        raise DataError(
            f"{table.place} has no column {wanted}; it has {_listing(table)}. "
            "Add --column body=NAME for the one that holds the posting's text."
        )
    return chosen


def _find(table: Table, name: str) -> str | None:
    if name in table.columns:
        return name
    alike = [column for column in table.columns if key_of(column) == key_of(name)]
    if len(alike) > 1:
        raise DataError(f"{table.place} has both {' and '.join(alike)}. Choose one with --column.")
    return alike[0] if alike else None


def _require(table: Table, name: str) -> str:
    if column := _find(table, name):
        return column
    raise DataError(
        f"{table.place} has no column {name}; it has {_listing(table)}. Name one with --column."
    )


def _listing(table: Table) -> str:
    # A file without a header has a posting's text for column names.
    return ", ".join(name[:40] for name in table.columns[:30] if name) or "none"
