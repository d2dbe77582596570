"""One module for each kind of file, which reads it as numbered rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]
NumberedRows = Iterator[tuple[int, Row | str]]
"""A row or why it can't be read, under the number that a person would find it by."""


@dataclass(frozen=True)
class Source:
    rows: Callable[[], NumberedRows]
    """Reads the file anew each time."""
    notes: list[str] = field(default_factory=list)
    """What of the file is passed over, for the user to hear of."""
    types: dict[str, Any] = field(default_factory=dict)
    """The columns' Arrow types, if the file has any."""
