"""Assigns a file's columns to roles, such as body and headline."""

import shlex
from collections.abc import Collection, Iterable
from typing import get_args

from jobmtl.config.tree import ColumnRole, Columns, DataConfig
from jobmtl.data.column_names import TIERS, name_key
from jobmtl.data.tables import Table
from jobmtl.errors import DataError, SettingsError, suggest
from jobmtl.text.words import key_of

ROLES: tuple[ColumnRole, ...] = get_args(ColumnRole)
# Exports often have several dates, so a date column is looked for only when it is needed.
USUAL_ROLES = tuple(role for role in ROLES if role != "date")


def training_roles(config: DataConfig) -> tuple[ColumnRole, ...]:
    return ROLES if config.hold_out == "date" else USUAL_ROLES


def parse_columns(options: Iterable[str]) -> Columns:
    """Parse `--column ROLE=NAME` options. Repeating `body` joins the columns in order."""
    columns: Columns = {}
    for option in options:
        name, equals, column = (part.strip() for part in option.partition("="))
        if not equals or (name == "body" and not column):
            raise SettingsError(f"Can't read --column {option}. Write it like --column body=本文.")
        role = next((role for role in ROLES if role == name), None)
        if role is None:
            raise SettingsError(f"--column has no role {name}. {suggest(name, ROLES)}")
        if role in columns and role != "body":
            raise SettingsError(f"--column names {role} twice. Only body can join columns.")
        columns.setdefault(role, []).extend([column] if column else [])
    return columns


def choose_columns(
    table: Table, named: Columns, remembered: Columns, roles: Collection[ColumnRole] = USUAL_ROLES
) -> Columns:
    """For each role, prefer `named` columns, then those used in training, then a common name."""
    chosen: Columns = {}
    for role in roles:
        trained_on = remembered.get(role, [role])
        if role in named:
            chosen[role] = [_require(table, name) for name in named[role]]
        elif not trained_on or any(_find(table, name) for name in trained_on if name != role):
            # Reading only some of the columns that the model learnt from would be silently worse.
            chosen[role] = [_require(table, name) for name in trained_on]
    taken = {name for names in chosen.values() for name in names}
    unassigned = [name for name in table.columns if name not in taken]
    for role in roles:
        if role not in chosen and (column := _guess(table, role, unassigned)):
            chosen[role] = [column]
    if not chosen.get("body"):
        wanted = " and ".join(remembered.get("body", ["body"]))
        raise DataError(
            f"{table.path} has no column {wanted}; it has {_listing(table)}. "
            "Add --column body=NAME for the one that holds the posting's text."
        )
    return {role: chosen[role] for role in ROLES if role in chosen}


def _guess(table: Table, role: ColumnRole, unassigned: list[str]) -> str | None:
    if role in unassigned and f"{role} (2)" not in unassigned:
        return role
    for tier in TIERS[role]:
        matches = [name for name in unassigned if name_key(name) in tier]
        if len(matches) > 1 and role != "id":
            first, *others = (f"--column {shlex.quote(f'{role}={name}')}" for name in matches)
            hint = " Naming several joins them." if role == "body" else ""
            raise DataError(
                f"In {table.path}, the {role} could be {' or '.join(matches)}. "
                f"Add {first} or {' or '.join(others)}.{hint}"
            )
        if matches:
            return matches[0]
    return None


def _find(table: Table, name: str) -> str | None:
    if name in table.columns:
        return name
    matches = [column for column in table.columns if key_of(column) == key_of(name)]
    if len(matches) > 1:
        raise DataError(f"{table.path} has both {' and '.join(matches)}. Choose one with --column.")
    return matches[0] if matches else None


def _require(table: Table, name: str) -> str:
    if column := _find(table, name):
        return column
    raise DataError(
        f"{table.path} has no column {name}; it has {_listing(table)}. Name one with --column."
    )


def _listing(table: Table) -> str:
    # Truncated, since in a file without a header the names are a posting's text.
    return ", ".join(name[:40] for name in list(table.columns)[:60]) or "none"
