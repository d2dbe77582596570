"""Which of a file's columns plays which role."""

import shlex
from collections.abc import Collection, Iterable
from typing import get_args

from jobmtl.config.tree import ColumnRole, Columns
from jobmtl.data.column_names import TIERS, name_key
from jobmtl.data.tables import Table
from jobmtl.errors import DataError, SettingsError, suggest
from jobmtl.text.words import key_of

ROLES: tuple[ColumnRole, ...] = get_args(ColumnRole)


def parse_columns(options: Iterable[str]) -> Columns:
    """From `--column ROLE=NAME` options. Naming `body` again joins the columns in order."""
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
    table: Table, named: Columns, remembered: Columns, roles: Collection[ColumnRole] = ROLES
) -> Columns:
    """For each role: the column named now, else the model's, else one with a usual name."""
    chosen: Columns = {}
    for role in roles:
        earlier = remembered.get(role, [role])
        if role in named:
            chosen[role] = [_require(table, name) for name in named[role]]
        elif not earlier or any(_find(table, name) for name in earlier if name != role):
            # Reading only some of the columns that the model learnt from would be silently worse.
            chosen[role] = [_require(table, name) for name in earlier]
    taken = {name for names in chosen.values() for name in names}
    free = [name for name in table.columns if name not in taken]
    for role in roles:
        if role not in chosen and (column := _usual(table, role, free)):
            chosen[role] = [column]
    if not chosen.get("body"):
        wanted = " and ".join(remembered.get("body", ["body"]))
        raise DataError(
            f"{table.path} has no column {wanted}; it has {_listing(table)}. "
            "Add --column body=NAME for the one that holds the posting's text."
        )
    return {role: chosen[role] for role in ROLES if role in chosen}


def _usual(table: Table, role: ColumnRole, free: list[str]) -> str | None:
    if role in free and f"{role} (2)" not in free:
        return role
    for tier in TIERS[role]:
        alike = [name for name in free if name_key(name) in tier]
        if len(alike) > 1 and role != "id":
            first, *others = (f"--column {shlex.quote(f'{role}={name}')}" for name in alike)
            joined = " Naming several joins them." * (role == "body")
            raise DataError(
                f"In {table.path}, the {role} could be {' or '.join(alike)}. "
                f"Add {first} or {' or '.join(others)}.{joined}"
            )
        if alike:
            return alike[0]
    return None


def _find(table: Table, name: str) -> str | None:
    if name in table.columns:
        return name
    alike = [column for column in table.columns if key_of(column) == key_of(name)]
    if len(alike) > 1:
        raise DataError(f"{table.path} has both {' and '.join(alike)}. Choose one with --column.")
    return alike[0] if alike else None


def _require(table: Table, name: str) -> str:
    if column := _find(table, name):
        return column
    raise DataError(
        f"{table.path} has no column {name}; it has {_listing(table)}. Name one with --column."
    )


def _listing(table: Table) -> str:
    # A file without a header has a posting's text for column names.
    return ", ".join(name[:40] for name in list(table.columns)[:60]) or "none"
